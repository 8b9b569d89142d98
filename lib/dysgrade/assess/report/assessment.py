"""What `assess` found, and the lines that say it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dysgrade.assess.records import AssessedSpeaker, Take
from dysgrade.errors import some
from dysgrade.evaluation.titles import METRIC_TITLES

CAUTION = "This is a research measure and not a diagnosis."
LONGEST_TAKE_S, SLOWEST_LETTER_S = 60.0, 0.3
MOST_PRINTED = 20
# The report details this many speakers, and shares these spectrograms among them.
MOST_DETAILED, MOST_SPECTROGRAMS, MOST_SPECTROGRAMS_EACH = 60, 120, 12


@dataclass(frozen=True, eq=False)
class Assessment:
    speakers: pd.DataFrame
    recordings: pd.DataFrame = field(repr=False)
    words: pd.DataFrame = field(repr=False)
    # Columns: group, rank (-1 for controls), measure, speakers, low, mean and high.
    ranges: pd.DataFrame = field(repr=False)
    agreement: dict[str, Any] | None
    notes: tuple[str, ...]
    model: dict[str, Any] | None = field(repr=False)  # model.json, without its weights
    measures: dict[str, dict[str, Any]] = field(repr=False)  # name, unit and group, by column
    takes: tuple[Take, ...] = field(repr=False)  # one for each row of `recordings`
    people: tuple[AssessedSpeaker, ...] = field(repr=False)


def trained_on(model: dict[str, Any] | None) -> str:
    """The sentence on the model's training that goes with every grade, or ""."""
    if model is None:
        return ""
    training = model["trained_on"]
    source = "SYNTHETIC speech: " * training["synthetic"]
    return (
        f"{source}{training['title']}, {training['speakers']} speakers: {training['population']}. "
        f"The label is {model['labels']['meaning']}."
    )


def spectrograms_for(position: int, speakers: int) -> int:
    """How many spectrograms the report has room for, for the speaker at this position."""
    share = MOST_SPECTROGRAMS // min(speakers, MOST_DETAILED)
    return min(share, MOST_SPECTROGRAMS_EACH) if position < MOST_DETAILED else 0


def summary(assessment: Assessment) -> list[str]:
    """The lines that the command prints."""
    speakers, recordings = assessment.speakers, assessment.recordings
    lines = [_speaker_line(row) for row in speakers.head(MOST_PRINTED).to_dict("records")]
    if (rest := len(speakers) - MOST_PRINTED) > 0:
        ungraded = (speakers["grade"].iloc[MOST_PRINTED:] == "").sum()
        lines.append(f"... and {rest} more in speakers.csv, {ungraded} of them without a grade")
    for column, state in (("reason", "Left out"), ("flags", "Flagged")):
        if len(causes := recordings.loc[recordings[column] != "", column]):
            count = f"{len(causes)} of {len(recordings)} recordings"
            lines.append(f"{state}: {count} ({some(causes.unique(), 3)}).")
    if visits := [t.recording.path.name for t in assessment.takes if _may_be_a_visit(t)]:
        lines.append(
            f"{some(dict.fromkeys(visits), 3)} may hold a whole visit. If so, give "
            "--protocol FILE, with one item to a line, and no text or task."
        )
    if agreement := assessment.agreement:
        lines.append(f"Agreement with the manifest, per speaker. {agreement_basis(agreement)}")
        lines += [f"  {name}: {value}" for name, value in metric_rows(agreement["metrics"])]
    source = [f"Model trained on {trained_on(assessment.model)}"] if assessment.model else []
    return [*lines, *assessment.notes, *source, CAUTION]


def _may_be_a_visit(take: Take) -> bool:
    longest_s = LONGEST_TAKE_S + SLOWEST_LETTER_S * len(take.recording.text)
    return take.duration_s > longest_s or take.reason.startswith(("no prompt", "too long"))


def agreement_basis(agreement: dict[str, Any]) -> str:
    """A few sentences on which speakers the agreement rests on."""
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
