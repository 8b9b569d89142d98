"""The records of an assessment as tables whose columns are the same whatever could be given."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dysgrade.assess.records import AssessedSpeaker, Take
from dysgrade.corpora.records import speaker_row

Rows = Sequence[dict[str, Any]]
TEXT = (
    "recording", "speaker", "path", "text", "task", "heard", "flags", "grade", "label", "reason",
    "notes", "trained_on",
)  # fmt: skip


def speaker_table(
    speakers: Sequence[AssessedSpeaker],
    measures: Sequence[str],
    classes: Sequence[str],
    trained_on: str,
) -> pd.DataFrame:
    """The table of speakers.csv, with skewed measures still as logarithms."""
    return _table(
        [_assessed_row(speaker) | {"trained_on": trained_on} for speaker in speakers],
        ["speaker", "grade", "score", "score_low", "score_high", *measures],
        [f"p_{name}" for name in classes],
        ["recordings", "label", "given_score", "control", "reason", "notes", "trained_on"],
    )


def recording_table(
    takes: Sequence[Take], measures: Sequence[str], trained_on: str
) -> pd.DataFrame:
    """The table of recordings.csv."""
    return _table(
        [_take_row(take) | {"trained_on": trained_on} for take in takes],
        ["recording", "speaker", "path", "start", "end", "text", "task", "heard", "score"],
        ["rate_hz", "duration_s", "speech_start_s", "speech_end_s", "snr_db", *measures],
        ["distance", "flags", "reason", "trained_on"],
    )


def _assessed_row(assessed: AssessedSpeaker) -> dict[str, Any]:
    verdict, grade = assessed.verdict, assessed.verdict.grade
    return {
        **speaker_row(assessed.speaker),
        **assessed.measures,
        **{f"p_{name}": p for name, p in grade.probabilities.items()},
        "given_score": assessed.speaker.visit.score,
        "grade": grade.name,
        "score": grade.score,
        "score_low": grade.low,
        "score_high": grade.high,
        "recordings": sum(not take.reason for take in assessed.takes),
        "reason": verdict.reason,
        "notes": " ".join(verdict.notes),
    }


def _take_row(take: Take) -> dict[str, Any]:
    return {
        **vars(take),
        **vars(take.recording),
        **take.measures,
        "score": take.score,  # the model's, and not a listener's
        "heard": take.transcript.heard if take.transcript else "",
        "flags": "; ".join(take.flags),
    }


def _table(rows: Rows, *groups: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[column for group in groups for column in group])
    text = {
        name: table[name].astype(object).fillna("").astype(str) for name in TEXT if name in table
    }
    return table.assign(**text)
