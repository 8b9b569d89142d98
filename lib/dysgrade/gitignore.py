"""Hide files of patient data from git, in a folder that belongs to the user."""

from collections.abc import Sequence
from pathlib import Path


def ignore_in_git(out: Path, names: Sequence[str]) -> None:
    """By name, so that the folder's other files stay in sight. Existing rules are kept."""
    rules = out / ".gitignore"
    known = rules.read_bytes().splitlines() if rules.exists() else None
    lines = [f"/{name}".encode() for name in [*names, *[".gitignore"] * (known is None)]]
    if missing := [line for line in lines if line not in (known or ())]:
        out.mkdir(parents=True, exist_ok=True)
        with rules.open("ab") as file:
            file.write(
                b"\n".join([*[b""] * bool(known), b"# dysgrade: patient data", *missing, b""])
            )
