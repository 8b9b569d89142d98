"""The rows of an assessment as tables whose columns are the same whatever could be given."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

Rows = Sequence[dict[str, Any]]
TEXT = (
    "recording", "speaker", "path", "text", "task", "heard", "flags", "grade", "label", "reason",
    "notes", "trained_on",
)  # fmt: skip


def speaker_table(rows: Rows, measures: Sequence[str], classes: Sequence[str]) -> pd.DataFrame:
    return _table(
        rows,
        ["speaker", "grade", "score", "score_low", "score_high", *measures],
        [f"p_{name}" for name in classes],
        ["recordings", "label", "given_score", "control", "reason", "notes", "trained_on"],
    )


def recording_table(rows: Rows, measures: Sequence[str]) -> pd.DataFrame:
    return _table(
        [row | {"flags": "; ".join(row.get("flags", ()))} for row in rows],
        ["recording", "speaker", "path", "start", "end", "text", "task", "heard", "score"],
        ["rate_hz", "duration_s", "speech_start_s", "speech_end_s", "snr_db", *measures],
        ["distance", "flags", "reason", "trained_on"],
    )


def _table(rows: Rows, *groups: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[column for group in groups for column in group])
    text = {
        name: table[name].astype(object).fillna("").astype(str) for name in TEXT if name in table
    }
    return table.assign(**text)
