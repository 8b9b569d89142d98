"""Keys that say whether stored work is still current, and the provenance stored with it."""

import ast
import hashlib
import json
import platform
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

from dysgrade.archive.files import digest_of

PACKAGE = Path(__file__).parents[1]
RECORDED_LIBRARIES = (
    "dysgrade", "h5py", "lightgbm", "numpy", "onnxruntime", "opensmile", "pandas",
    "peft", "praat-parselmouth", "scikit-learn", "scipy", "silero-vad", "torch", "transformers",
)  # fmt: skip


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def code_key(sources: Iterable[str], libraries: Iterable[str] = ()) -> str:
    """Hash source files, such as "features/audio.py" or "models/*.py", and library versions."""
    return key_of(
        [_source_digests(pattern) for pattern in sources], [_version(name) for name in libraries]
    )


@cache
def installation_key() -> str:
    """All the code, as it was when this process first asked."""
    return code_key(["**/*.py", "stages/**/*.py"], RECORDED_LIBRARIES)


def predictions_key(results: Path) -> str:
    return key_of({path.name: digest_of(path) for path in results.glob("predictions/[!.]*.csv")})


def modules_used_by(module: str) -> list[str]:
    """A module's file and all that it imports from its own room, for `code_key`."""
    room = module.partition("/")[0]
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [path for path in _imported_files(name) if path.startswith(f"{room}/")]
    return sorted(found)


@cache
def provenance() -> dict[str, Any]:
    """The package's own commit, never that of a repository that it happens to be installed in."""
    checkout = PACKAGE.parents[1]
    commit, dirty = None, None
    if PACKAGE.parent.name == "lib" and (checkout / ".git").exists():
        commit = _git(checkout, "rev-parse", "HEAD") or None
        dirty = bool(_git(checkout, "status", "--porcelain", "lib", "stages"))
    elif origin := metadata.distribution("dysgrade").read_text("direct_url.json"):
        commit = json.loads(origin).get("vcs_info", {}).get("commit_id")
    versions = {name: _version(name) for name in RECORDED_LIBRARIES}
    return {
        "commit": commit,
        "dirty": dirty,
        "versions": {"python": platform.python_version(), **versions},
    }


@cache
def _imported_files(name: str) -> list[str]:
    modules = []
    for node in ast.walk(ast.parse((PACKAGE / name).read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    own = [module.removeprefix("dysgrade.") for module in modules if module.startswith("dysgrade.")]
    paths = [f"{module.replace('.', '/')}.py" for module in own]
    return [path for path in paths if (PACKAGE / path).is_file()]


@cache
def _source_digests(pattern: str) -> list[str]:
    folder = PACKAGE
    if pattern.startswith("stages/"):  # beside lib/ in a checkout, inside the package in a wheel
        spec = util.find_spec("dysgrade.stages")
        assert spec and spec.origin
        folder = Path(spec.origin).parents[1]
    files = sorted(folder.glob(pattern))
    assert files, f"no source matches {pattern}"
    return [digest_of(file) for file in files]


@cache
def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:  # xgboost has another name on each platform
        return None


def _git(folder: Path, *arguments: str) -> str:
    try:
        command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
