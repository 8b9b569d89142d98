"""What `assess` found, and what both the page and the terminal say of its model."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dysgrade.assess.records import AssessedSpeaker, Take
from dysgrade.assess.scale import Scale
from dysgrade.errors import some
from dysgrade.evaluation.titles import METRIC_TITLES

CAUTION = "This is a research measure and not a diagnosis."
CONTROLS = -1  # their `rank` among the ranges
SYNTHETIC_CONTROLS = "Synthetic controls"
# The report details this many speakers, and shares these spectrograms among them.
MOST_DETAILED, MOST_SPECTROGRAMS, MOST_SPECTROGRAMS_EACH = 60, 120, 12


@dataclass(frozen=True, eq=False)
class Assessment:
    speakers: pd.DataFrame
    recordings: pd.DataFrame = field(repr=False)
    words: pd.DataFrame = field(repr=False)
    sounds: pd.DataFrame = field(repr=False)
    changes: pd.DataFrame = field(repr=False)
    # Columns: group, rank, measure, speakers, low, mean, high and language.
    ranges: pd.DataFrame = field(repr=False)
    agreement: dict[str, Any] | None
    notes: tuple[str, ...]
    model: dict[str, Any] | None = field(repr=False)  # model.json, without its weights
    measures: dict[str, dict[str, Any]] = field(repr=False)  # name, unit and group, by column
    takes: tuple[Take, ...] = field(repr=False)  # one for each row of `recordings`
    people: tuple[AssessedSpeaker, ...] = field(repr=False)
    scale: Scale = field(repr=False)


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


def agreement_basis(agreement: dict[str, Any]) -> str:
    """A few sentences on which speakers the agreement rests on."""
    text = (
        "Speakers with a label or a score: {speakers}. Left out for lack of a grade: "
        "{without_grade}. Compared by class: {with_class}; with a score: {with_score}."
    ).format_map(agreement)
    if visits := agreement.get("visits"):
        text += f" All but the first of these count visits, of which there are {visits}."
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
