"""What `assess` found, and the files and lines that it is written as."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.files import DIGITS, write_bytes, write_csv, write_json
from dysgrade.archive.safekeeping.outputs import private_outputs
from dysgrade.assess.report.textgrid import file_names, textgrid
from dysgrade.errors import some
from dysgrade.evaluation.titles import METRIC_TITLES

OUTPUTS = (
    "report.html", "speakers.csv", "recordings.csv", "pathbench.csv", "agreement.json",
    "assessment.txt", "textgrids",
)  # fmt: skip
CAUTION = "This is a research measure and not a diagnosis."
MOST_PRINTED = 20
# The report details this many speakers, and shares these spectrograms among them.
MOST_DETAILED, MOST_SKETCHES, MOST_SKETCHES_EACH = 60, 120, 12


@dataclass(frozen=True, eq=False)
class Assessment:
    speakers: pd.DataFrame
    recordings: pd.DataFrame = field(repr=False)
    # Columns: group, rank (-1 for controls), measure, speakers, low, mean and high.
    ranges: pd.DataFrame = field(repr=False)
    agreement: dict[str, Any] | None
    notes: tuple[str, ...]
    model: dict[str, Any] | None = field(repr=False)  # model.json, without its weights
    measures: dict[str, dict[str, Any]] = field(repr=False)  # name, unit and group, by column
    details: list[dict[str, Any]] = field(repr=False)  # each recording's tiers, letters and sketch


def trained_on(model: dict[str, Any] | None) -> str:
    if model is None:
        return ""
    training = model["trained_on"]
    source = "SYNTHETIC speech: " * training["synthetic"]
    return (
        f"{source}{training['title']}, {training['speakers']} speakers: {training['population']}. "
        f"The label is {model['labels']['meaning']}."
    )


def sketches_for(position: int, speakers: int) -> int:
    """How many spectrograms the report has room for, for the speaker at this position."""
    share = MOST_SKETCHES // min(speakers, MOST_DETAILED)
    return min(share, MOST_SKETCHES_EACH) if position < MOST_DETAILED else 0


def write_assessment(assessment: Assessment, out: str | Path) -> None:
    """Write the report, the tables and the TextGrids, where git ignores them."""
    from dysgrade.assess.report.page import page

    speakers, recordings = assessment.speakers, assessment.recordings
    measured = np.flatnonzero(recordings["reason"] == "").tolist()
    names = dict(zip(measured, file_names(recordings["recording"].iloc[measured]), strict=True))
    with private_outputs(Path(out).expanduser(), OUTPUTS) as draft:
        for index, name in names.items():
            row = assessment.details[index]
            text = textgrid(row["tiers"], float(np.nan_to_num(row["start"])), row["duration_s"])
            write_bytes(draft / "textgrids" / name, text.encode())
        write_csv(draft / "speakers.csv", speakers)
        write_csv(
            draft / "recordings.csv", recordings.assign(textgrid=pd.Series(names, dtype=object))
        )
        if assessment.model:
            write_csv(draft / "pathbench.csv", _pathbench(speakers))
        if assessment.agreement:
            source = {"trained_on": trained_on(assessment.model)}
            write_json(draft / "agreement.json", assessment.agreement | source, DIGITS)
        write_bytes(draft / "assessment.txt", "\n".join([*summary(assessment), ""]).encode())
        write_bytes(draft / "report.html", page(assessment).encode())


def _pathbench(speakers: pd.DataFrame) -> pd.DataFrame:
    """PathBench needs every speaker. "nan" reads as a number, where an empty cell does not."""
    scores = ["nan" if np.isnan(x) else float(f"{x:.{DIGITS}g}") for x in speakers["score"]]
    return pd.DataFrame({"speaker_id": speakers["speaker"], "score": scores})


def summary(assessment: Assessment) -> list[str]:
    speakers, recordings = assessment.speakers, assessment.recordings
    lines = [_speaker_line(row) for row in speakers.head(MOST_PRINTED).to_dict("records")]
    if (rest := len(speakers) - MOST_PRINTED) > 0:
        ungraded = (speakers["grade"].iloc[MOST_PRINTED:] == "").sum()
        lines.append(f"... and {rest} more in speakers.csv, {ungraded} of them without a grade")
    for column, state in (("reason", "Left out"), ("flags", "Flagged")):
        if len(causes := recordings.loc[recordings[column] != "", column]):
            count = f"{len(causes)} of {len(recordings)} recordings"
            lines.append(f"{state}: {count} ({some(causes.unique(), 3)}).")
    if agreement := assessment.agreement:
        lines.append(f"Agreement with the manifest, per speaker. {agreement_basis(agreement)}")
        lines += [f"  {name}: {value}" for name, value in metric_rows(agreement["metrics"])]
    source = [f"Model trained on {trained_on(assessment.model)}"] if assessment.model else []
    return [*lines, *assessment.notes, *source, CAUTION]


def agreement_basis(agreement: dict[str, Any]) -> str:
    text = (
        "Speakers with a label or a score: {speakers}. Left out for lack of a grade: "
        "{without_grade}. Compared by class: {with_class}; with a score: {with_score}."
    ).format_map(agreement)
    if unknown := agreement["unknown_labels"]:
        text += f" Not among the model's classes: {some(unknown)}."
    if reason := agreement["other_scale"]:
        text += f" Scores give only a correlation, and no class: {reason}."
    return text


def metric_rows(metrics: dict[str, Any]) -> list[tuple[str, str]]:
    """Each metric's name, and its value with its 95 % interval."""
    rows = []
    for key, name in METRIC_TITLES.items():
        if estimate := metrics.get(key):
            bounds = (
                " ({:.2f} to {:.2f})".format(*estimate["interval"]) if estimate["interval"] else ""
            )
            rows.append((name, f"{estimate['value']:.2f}{bounds}"))
    return rows


def _speaker_line(row: dict[Any, Any]) -> str:
    if not row["grade"]:
        return f"{row['speaker']}: no grade: {row['reason']}"
    line = "{speaker}: {grade}, score {score:.2f} ({score_low:.2f} to {score_high:.2f}). {notes}"
    return line.format_map(row).strip()
