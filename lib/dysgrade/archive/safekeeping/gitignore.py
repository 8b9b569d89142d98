"""The one writer of .gitignore files: git ignores what dysgrade writes, and only that."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from dysgrade.errors import UserError

RULES = ".gitignore"
HEADING = "# dysgrade: patient data"
PARTIAL_FILES = ".*.????????.partial"  # what a killed `archive.files.replacing` leaves


def ignore_in_git(folder: Path, names: Sequence[str]) -> None:
    """Have git ignore these paths under `folder`. Call it before they are written.

    Existing rules are kept, and the line `!/name` is the owner's decision to publish `name`.
    """
    path = folder / RULES
    if path.is_symlink():
        raise UserError(f"git does not read {path}, which is a link. Make it a plain file.")
    is_new = not path.exists()
    known = [] if is_new else path.read_text("utf-8-sig", "replace").splitlines()
    wanted = {name: "/" + re.sub(r"([\\*?\[]| $)", r"\\\1", name) for name in names}
    wanted |= {PARTIAL_FILES: PARTIAL_FILES} | ({RULES: f"/{RULES}"} if is_new else {})
    if missing := [rule for name, rule in wanted.items() if not _is_settled(name, rule, known)]:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:  # one append, so two commands lose none of each other's
            file.write("\n".join([*[""] * bool(known), HEADING, *missing, ""]).encode())


def _is_settled(name: str, rule: str, known: Sequence[str]) -> bool:
    """In git the last rule that matches wins, so a later `!*.csv` undoes ours."""
    for line in map(str.rstrip, reversed(known)):
        if line in (rule, "/*", "*", f"!{rule}", f"!{rule}/"):
            return True
        pattern = line[1:].rstrip("/").rpartition("/")[2]
        if line.startswith("!") and any(fnmatchcase(part, pattern) for part in name.split("/")):
            return False
    return False
