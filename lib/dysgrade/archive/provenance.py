"""Which code and libraries made a result. It is recorded, and enters no key."""

import json
import platform
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from dysgrade.archive.files import digest_of
from dysgrade.archive.keys import PACKAGE, STAGES, key_of, version_of

RECORDED_LIBRARIES = (
    "dysgrade", "h5py", "lightgbm", "numpy", "onnxruntime", "opensmile", "pandas",
    "peft", "praat-parselmouth", "scikit-learn", "scipy", "silero-vad", "torch", "transformers",
)  # fmt: skip


@cache
def provenance() -> dict[str, Any]:
    """The versions, and the package's own commit: never that of a repository around it."""
    checkout = PACKAGE.parents[1]
    commit, dirty = None, None
    if PACKAGE.parent.name == "lib" and (checkout / ".git").exists():
        commit = _git(checkout, "rev-parse", "HEAD") or None
        dirty = bool(_git(checkout, "status", "--porcelain", "lib", "stages"))
    elif origin := metadata.distribution("dysgrade").read_text("direct_url.json"):
        commit = json.loads(origin).get("vcs_info", {}).get("commit_id")
    versions = {name: version_of(name) for name in RECORDED_LIBRARIES}
    return {
        "commit": commit,
        "dirty": dirty,
        "versions": {"python": platform.python_version(), **versions},
    }


@cache
def installation_digest() -> str:
    """A digest of all the source and the libraries, as they were when this process first asked."""
    files = {*PACKAGE.rglob("*.py"), *STAGES.glob("*.py")}
    return key_of(sorted(map(digest_of, files)), list(map(version_of, RECORDED_LIBRARIES)))


def _git(folder: Path, *arguments: str) -> str:
    try:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
