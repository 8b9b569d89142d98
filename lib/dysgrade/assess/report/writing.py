"""Write an assessment's files."""

from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.archive.files import DIGITS, write_bytes, write_csv, write_json
from dysgrade.archive.safekeeping.outputs import private_outputs
from dysgrade.assess.report.assessment import Assessment, trained_on
from dysgrade.assess.report.page import page
from dysgrade.assess.report.terminal import summary
from dysgrade.assess.report.textgrid import file_names, textgrid

OUTPUTS = (
    "report.html", "speakers.csv", "recordings.csv", "words.csv", "sounds.csv", "changes.csv",
    "pathbench.csv", "agreement.json", "assessment.txt", "textgrids",
)  # fmt: skip


def write_assessment(assessment: Assessment, out: str | Path) -> None:
    """Write the report, the tables and the TextGrids, where git ignores them."""
    speakers, recordings = assessment.speakers, assessment.recordings
    measured = np.flatnonzero(recordings["reason"] == "").tolist()
    names = dict(zip(measured, file_names(recordings["recording"].iloc[measured]), strict=True))
    with private_outputs(Path(out).expanduser(), OUTPUTS) as draft:
        for index, name in names.items():
            take = assessment.takes[index]
            text = textgrid(take.tiers, take.offset_s, take.duration_s)
            write_bytes(draft / "textgrids" / name, text.encode())
        write_csv(draft / "speakers.csv", speakers)
        write_csv(
            draft / "recordings.csv", recordings.assign(textgrid=pd.Series(names, dtype=object))
        )
        write_csv(draft / "words.csv", assessment.words)
        write_csv(draft / "sounds.csv", assessment.sounds)
        write_csv(draft / "changes.csv", assessment.changes)
        if assessment.model:
            write_csv(draft / "pathbench.csv", _pathbench(speakers))
        if assessment.agreement:
            source = {"trained_on": trained_on(assessment.model)}
            write_json(draft / "agreement.json", assessment.agreement | source, DIGITS)
        write_bytes(draft / "assessment.txt", "\n".join([*summary(assessment), ""]).encode())
        write_bytes(draft / "report.html", page(assessment).encode())


def _pathbench(speakers: pd.DataFrame) -> pd.DataFrame:
    """PathBench needs every speaker once. "nan" reads as a number, where an empty cell does not."""
    means = speakers.groupby("speaker", sort=False)["score"].mean()
    scores = ["nan" if np.isnan(x) else float(f"{x:.{DIGITS}g}") for x in means]
    return pd.DataFrame({"speaker_id": means.index, "score": scores})
