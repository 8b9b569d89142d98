"""The ranges of a model's classes and of the controls."""

from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from dysgrade.assess.records import SCORE, AssessedSpeaker
from dysgrade.assess.report.assessment import CONTROLS, SYNTHETIC_CONTROLS
from dysgrade.features.catalogue import band_in_units
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.models.dysgrade.ranges import FEWEST_SPEAKERS, Ranges, ranges_of


def group_ranges(
    speakers: Sequence[AssessedSpeaker], measures: Sequence[str], model: Model | None
) -> tuple[pd.DataFrame, list[str]]:
    """The table of ranges, and notes on it. The user's controls take the place of the model's."""
    own = _of_controls(speakers, measures)
    groups = [("Your controls", CONTROLS, language, ranges) for language, ranges in own.items()]
    if model:
        language = model.features.language
        named = enumerate(zip(model.labels.classes, model.class_ranges, strict=True))
        groups[:0] = [(name, rank, language, ranges) for rank, (name, ranges) in named]
        if not own.get(language):
            name = SYNTHETIC_CONTROLS if model.trained_on.synthetic else "Study's controls"
            groups.append((name, CONTROLS, language, model.control_ranges))
    rows = [
        (group, rank, key, spread.speakers, *band_in_units(key, spread.band()), language)
        for group, rank, language, ranges in groups
        for key, spread in ranges.items()
    ]
    columns = ["group", "rank", "measure", "speakers", "low", "mean", "high", "language"]
    note = f"A range for your controls needs {FEWEST_SPEAKERS} of them with usable recordings."
    return pd.DataFrame(rows, columns=columns), [] if all(own.values()) else [note]


def _of_controls(speakers: Sequence[AssessedSpeaker], measures: Sequence[str]) -> dict[str, Ranges]:
    """By language. A control counts once, however many visits they have."""
    rows = defaultdict(list)
    for each in (each for each in speakers if each.speaker.control):
        for visit in each.visits:
            known = {"speaker": each.speaker.speaker, SCORE: visit.verdict.grade.score}
            rows[visit.language].append({**visit.measures, **known})
    columns = ["speaker", *measures, SCORE]
    return {
        language: ranges_of(pd.DataFrame(own, columns=columns).groupby("speaker").mean())
        for language, own in rows.items()
    }
