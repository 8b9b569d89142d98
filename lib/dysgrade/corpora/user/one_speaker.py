"""A recording has one speaker."""

from collections.abc import Iterable
from math import inf, isnan
from os.path import normpath
from pathlib import Path

from dysgrade.corpora.records import Recording
from dysgrade.errors import UserError


def check_one_speaker_each(recordings: Iterable[Recording], source: Path) -> None:
    """Stop where a user's list gives one file, or one stretch of it, to two speakers."""
    owners: dict[tuple[str, float, float], str] = {}
    for r in recordings:
        stretch = normpath(r.path), 0 if isnan(r.start) else r.start, inf if isnan(r.end) else r.end
        if (owner := owners.setdefault(stretch, r.speaker)) != r.speaker:
            raise UserError(
                f"{source} gives {r.path} to both {owner} and {r.speaker}. "
                "Correct one, or give each their own start and end."
            )
