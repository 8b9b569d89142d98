"""A researcher's own table of per-recording features."""

from pathlib import Path

import pandas as pd

from dysgrade.corpora.sheets.tables import numbers, read_table
from dysgrade.errors import UserError, some


def read_extra_features(path: Path, manifest: pd.DataFrame) -> pd.DataFrame:
    """One row per manifest row, matched on `recording`. An empty cell is undefined."""
    table = read_table(path, ["recording"])
    names = [name for name in table.columns if name not in ("recording", "speaker", "path")]
    if not names:
        raise UserError(f"{path} has no feature column beside `recording`.")
    if table.recording.duplicated().any():
        raise UserError(f"{path} repeats {some(table.recording[table.recording.duplicated()])}.")
    if len(missing := manifest.recording[~manifest.recording.isin(table.recording)]):
        raise UserError(
            f"{path} has no row for {some(missing)}. The run's recordings.csv lists every ID."
        )
    features = pd.DataFrame({name: numbers(table, name) for name in names})
    return features.set_index(table.recording).loc[manifest.recording].reset_index(drop=True)
