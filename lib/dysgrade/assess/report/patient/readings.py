"""A patient's latest measures, each beside its range and its changes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf, nan

import pandas as pd

from dysgrade.assess.change.comparing import values_of
from dysgrade.assess.norms.references import norms_for
from dysgrade.assess.records import DOWN, SCORE, UP, AssessedSpeaker, Change
from dysgrade.assess.report.assessment import CONTROLS, SYNTHETIC_CONTROLS, Assessment
from dysgrade.assess.report.drawing import number
from dysgrade.assess.scale import Scale
from dysgrade.features.catalogue import SHOWN, main_keys, own_keys


@dataclass(frozen=True)
class Reference:
    low: float  # infinite on the side that a cut-off leaves open
    high: float
    source: str

    @property
    def cut_off(self) -> float | None:
        """Its one end, where it has no other."""
        return self.low if self.high == inf else self.high if self.low == -inf else None

    @property
    def in_words(self) -> str:
        if self.cut_off is not None:
            return f"cut-off {self.cut_off:g}"
        return f"range {number(self.low)} to {number(self.high)}"

    @property
    def short(self) -> str:
        """For a narrow column."""
        if self.cut_off is not None:
            return f"{'≥' if self.high == inf else '≤'} {self.cut_off:g}"
        return f"{number(self.low)}\N{EN DASH}{number(self.high)}"


@dataclass(frozen=True)
class Reading:
    key: str
    name: str
    unit: str
    subsystem: str
    better: int  # 1 where more is healthier, -1 where less is, and else 0
    series: tuple[float, ...]  # a value or NaN for each visit
    changes: tuple[Change, ...]  # between any of the visits
    reference: Reference | None = None
    scale: Scale = Scale()  # noqa: RUF009 (it is frozen)

    @property
    def value(self) -> float:
        return self.series[-1]

    @property
    def outside(self) -> str:
        """Where the latest value lies from its range: "below", "above" or ""."""
        if self.reference is None:
            return ""
        low, high = self.reference.low, self.reference.high
        return "below" if self.value < low else "above" if self.value > high else ""

    @property
    def worrying(self) -> bool:
        """Whether it lies outside its range, and not on the healthy side."""
        return bool(self.outside) and self.better != (1 if self.outside == "above" else -1)

    def change(self, earlier: int, later: int) -> Change | None:
        return next((c for c in self.changes if (c.earlier, c.later) == (earlier, later)), None)

    def since(self, earlier: int) -> Change | None:
        """The latest visit against an earlier one."""
        return self.change(earlier, len(self.series) - 1)

    def trend(self, change: Change) -> str:
        """Whether a change is for the "better" or the "worse"; "" if neither can be said."""
        way = {UP: 1, DOWN: -1}.get(change.verdict, 0) * self.better
        return ("", "better", "worse")[way]

    def text(self, value: float) -> str:
        return number(self.scale.shown(value))

    def amount(self, value: float) -> str:
        return f"{self.text(value)} {self.unit}".strip()


def compared_with(patient: AssessedSpeaker) -> list[int]:
    """The visits that the latest is set against: the one before, and the first."""
    latest = len(patient.visits) - 1
    return list(dict.fromkeys((latest - 1, 0))) if latest else []


def main_readings(patient: AssessedSpeaker, found: Assessment) -> list[Reading]:
    """The score, if there is one, and the main measures of the visits that are compared."""
    visits = [patient.visits[n] for n in (-1, *compared_with(patient))]
    keys = main_keys({key for visit in visits for key in own_keys(visit.values)})
    graded = any(visit.verdict.grade.name for visit in visits)
    return readings_of([SCORE] * graded + keys, patient, found)


def readings_of(keys: Sequence[str], patient: AssessedSpeaker, found: Assessment) -> list[Reading]:
    """Of the score or of any measures."""
    values = []
    for visit in patient.visits:
        own = {SCORE, *own_keys(visit.values)}
        values.append({key: value for key, value in values_of(visit).items() if key in own})
    references = _references(patient, found.ranges, keys)
    readings = []
    for key in keys:
        series = tuple(own.get(key, nan) for own in values)
        changes = tuple(change for change in patient.changes if change.measure == key)
        if key == SCORE:
            reading = Reading(key, "Model's score", "", "", 0, series, changes, None, found.scale)
        else:
            shown = SHOWN[key]
            about = title_of(key), shown.unit, shown.subsystem, shown.better
            reading = Reading(key, *about, series, changes, references.get(key))
        readings.append(reading)
    return readings


def title_of(key: str) -> str:
    """A measure's name, or the abbreviation that ends it, with its vowel or train."""
    shown = SHOWN[key]
    name = re.sub(r".* \(([A-Z]+)\)$", r"\1", shown.name)
    return f"{name} of {shown.group}" if shown.group.startswith("/") else name


def _references(
    patient: AssessedSpeaker, ranges: pd.DataFrame, keys: Collection[str]
) -> dict[str, Reference]:
    """Controls in the patient's language go before published values. Generated ones are no norm."""
    language = patient.visits[-1].language
    references = {
        key: Reference(norm.low, norm.high, f"{norm.source}: {norm.meaning}")
        for key, norm in norms_for(language).items()
    }
    usable = (ranges["rank"] == CONTROLS) & (ranges["group"] != SYNTHETIC_CONTROLS)
    for row in ranges[usable & (ranges["language"] == language)].to_dict("records"):
        source = f"{row['group']} ({row['speakers']}), mean ± 2 SD."
        references[row["measure"]] = Reference(row["low"], row["high"], source)
    return {key: reference for key, reference in references.items() if key in keys}
