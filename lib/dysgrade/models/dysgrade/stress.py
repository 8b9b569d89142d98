"""How far held-out scores move under poor conditions, and the worst that a model tolerates."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dysgrade.audio.conditions.stress import STRESSES
from dysgrade.features.copies import Copies
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.studies.section import Section

# By family: the measure, which falls as things get worse, and the steps down and up that take
# a limit clear of the recordings made under a tested condition. Slurred speech decays slowly too,
# so the limit on echo never steps up.
MEASURES = {
    "noise": ("snr_db", 3, 3),
    "room": ("decay_db", 3, 0),
    "band": ("bandwidth_hz", 400, 1600),
}
NOISE_EXPLAINS_DB = 6  # a decay this near the signal-to-noise ratio says nothing of echo


class Moved(Section):
    """What one condition does to the scores of speakers whom the model has not seen."""

    condition: str
    title: str
    speakers: int
    shift: float  # the mean
    size: float  # the mean, without its sign
    grades_changed: float  # a share
    strain: float  # at most 1 where the condition is tolerated


class Tolerated(Section):
    """The lowest values at which a grade is given. None is not checked."""

    snr_db: float | None = None
    decay_db: float | None = None
    bandwidth_hz: float | None = None

    def fault(self, takes: pd.DataFrame) -> str:
        """Why these takes, with a column for each measure, are past the limits, or ""."""
        snr, decay, band = takes[["snr_db", "decay_db", "bandwidth_hz"]].median()
        if self.snr_db is not None and snr < self.snr_db:
            return (
                f"the speech is {snr:.0f} dB over the noise, and the model needs "
                f"{np.ceil(self.snr_db):.0f}; record in a quieter room, nearer the microphone"
            )
        if self.bandwidth_hz is not None and band < self.bandwidth_hz:
            return (
                f"the recordings hold nothing above {band / 1000:.1f} kHz, as over a telephone, "
                "which moves this model's score too far; record at 16 kHz or more"
            )
        if self.decay_db is not None and decay < self.decay_db and decay < snr - NOISE_EXPLAINS_DB:
            return (
                "the room echoes more than the model tolerates; record in a smaller, furnished "
                "room, nearer the microphone"
            )
        return ""


def stress_test(
    copies: Copies, graders: Mapping[str, Grader], held_out: pd.DataFrame
) -> list[Moved]:
    """A result for each condition. `graders` has, for each speaker, a fit that never saw them.

    A condition is tolerated if it moves a score by less than the model's own mean error in its
    `held_out` predictions, and all scores together by less than half of that.
    """
    rows, found = held_out[held_out.level == "speaker"], []
    error = (rows.score - rows.true_score).abs().mean()
    for name, stress in STRESSES.items():
        own = copies.under(name)
        speakers = sorted(set(own.speakers) & graders.keys())
        if not speakers:
            continue
        clean, degraded = (rows.groupby(own.speakers).mean() for rows in (own.clean, own.degraded))
        shifts, changed = [], []
        for speaker in speakers:
            grader = graders[speaker]
            scores = grader.score(pd.DataFrame([clean.loc[speaker], degraded.loc[speaker]]))
            shifts.append(scores[1] - scores[0])
            changed.append(np.ptp(grader.decide(scores)) > 0)
        shift, size = float(np.mean(shifts)), float(np.mean(np.abs(shifts)))
        found.append(
            Moved(
                condition=name,
                title=stress.title,
                speakers=len(speakers),
                shift=shift,
                size=size,
                grades_changed=float(np.mean(changed)),
                strain=max(size, 2 * abs(shift)) / max(error, 1e-9),
            )
        )
    return found


def tolerated(moved: Sequence[Moved], measured: pd.DataFrame, shows_echo: bool) -> Tolerated:
    """The limits. None refuses conditions that a training speaker was recorded in.

    `measured` is indexed by condition, which is "" for the recordings as they are, and speaker.
    """
    limits = {}
    for family, (measure, down, up) in MEASURES.items():
        own = [each for each in moved if STRESSES[each.condition].family == family]
        if own and (shows_echo or family != "room"):
            levels = [_level(each.condition, measure, measured) for each in own]
            limit = _limit(levels, [each.strain for each in own], down, up)
            limits[measure] = np.nanmin([limit, measured.loc["", measure].min(), np.inf])
    return Tolerated(**{name: limit for name, limit in limits.items() if np.isfinite(limit)})


def finding(moved: Sequence[Moved]) -> str:
    """The stress test in a sentence."""
    failed = [f"{each.title} ({each.size:.2f})" for each in moved if each.strain > 1]
    if failed:
        return f"dysgrade's score moves too far under {', '.join(failed)}."
    worst = max(moved, key=lambda each: each.size)
    return (
        "dysgrade tolerates each simulated noise, room and band. Its score moves most under "
        f"{worst.title} ({worst.size:.2f})."
    )


def _level(condition: str, measure: str, measured: pd.DataFrame) -> float:
    made = STRESSES[condition].degradation
    known = {"snr_db": made.snr_db, "bandwidth_hz": made.band_hz[1] if made.band_hz else np.nan}
    return known[measure] if measure in known else measured.loc[condition, measure].median()


def _limit(levels: Sequence[float], strains: Sequence[float], down: float, up: float) -> float:
    """Where the strain reaches 1, between the last condition that passes and the next."""
    failing = next((n for n, strain in enumerate(strains) if strain > 1), None)
    if failing is None:
        return levels[-1] - down
    if failing == 0:
        return levels[0] + up
    pair = slice(failing - 1, failing + 1)
    return float(np.interp(1, strains[pair], levels[pair]))
