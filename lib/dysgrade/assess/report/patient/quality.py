"""How good a visit's recordings are, how to better them, and what was not measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np
import pandas as pd

from dysgrade.assess.norms.conditions import CLIPPED_SHARE
from dysgrade.assess.records import AssessedVisit, Take
from dysgrade.assess.report.drawing import clipped
from dysgrade.models.dysgrade.stress import NOISE_EXPLAINS_DB

QUIET_DB, NOISY_DB = 30.0, 20.0  # of speech over the background
ECHOING_DB = 18.0  # the steepest fall in 150 ms; about 23 in a room of 0.4 s, and 13 in a hall
FULL_BAND_HZ = 7000.0
LONGEST_PROMPT = 32  # characters, where a prompt names its take


@dataclass(frozen=True)
class Check:
    name: str
    finding: str
    advice: str = ""  # empty where all is well


def checks_of(takes: Sequence[Take]) -> list[Check]:
    """Of the takes that count."""
    return [_noise(takes), *_echo(takes), _level(takes), _band(takes)] if takes else []


def remarks_on(visit: AssessedVisit) -> list[str]:
    """A line for each take that was left out, and then for each that was trimmed or flagged."""
    left_out = [f"Left out: {label_of(take)}: {take.reason}" for take in visit.takes if take.reason]
    kept = sorted((t for t in visit.takes if not t.reason), key=lambda t: not t.outcome.cuts)
    flagged = [
        f"{'Trimmed: ' * bool(take.outcome.cuts)}{label_of(take)}: {'; '.join(take.flags)}"
        for take in kept
        if take.flags
    ]
    return [*left_out, *flagged]


def tally(visits: Sequence[AssessedVisit]) -> str:
    """How many takes there are, and how many of them were left out, trimmed or unfinished."""
    takes = [take for visit in visits for take in visit.takes]
    parts = [f"{count} {state}" for state, count in _states(takes) if count]
    told = ", ".join(parts) or "none left out or trimmed"
    return f"{len(takes)} take{'s' * (len(takes) != 1)}, {told}"


def label_of(take: Take) -> str:
    """A take as the clinician knows it."""
    recording = take.recording
    if recording.text:
        return f"'{clipped(recording.text, LONGEST_PROMPT)}'"
    return f"/{recording.task}/" if recording.task else recording.path.name


def _states(takes: Sequence[Take]) -> Iterator[tuple[str, int]]:
    kept = [take.outcome for take in takes if not take.reason]
    yield "left out", len(takes) - len(kept)
    yield "trimmed", sum(bool(outcome.cuts) for outcome in kept)
    yield "unfinished", sum(outcome.attempted is not None for outcome in kept)


def _noise(takes: Sequence[Take]) -> Check:
    if not (known := [take.snr_db for take in takes if isfinite(take.snr_db)]):
        return Check("Background", "not known", "Leave a second of quiet around each item.")
    ratio = float(np.median(known))
    level = f"{ratio:.0f} dB under the speech" if ratio < 80 else "silent"
    if ratio >= QUIET_DB:
        return Check("Background", level)
    state = "noisy" if ratio < NOISY_DB else "some noise"
    return Check(
        "Background", f"{state}, {level}", "Move the microphone closer, or find a quieter room."
    )


def _echo(takes: Sequence[Take]) -> Iterator[Check]:
    """Slurred speech dies away slowly too, so this is a question, and no finding."""
    spoken = [(take.decay_db, take.snr_db) for take in takes if take.recording.text]
    rows = pd.DataFrame(spoken, columns=["decay", "snr"], dtype=float).dropna(subset="decay")
    if rows.decay.median() < min(ECHOING_DB, rows.snr.median() - NOISE_EXPLAINS_DB):
        yield Check("Room", "may echo", "If so, use a smaller, furnished one.")


def _level(takes: Sequence[Take]) -> Check:
    if count := sum(take.clipped > CLIPPED_SHARE for take in takes):
        finding = f"too loud in {count} of {len(takes)} takes"
        return Check("Level", finding, "Lower the gain, or move the microphone back.")
    return Check("Level", "not clipped")


def _band(takes: Sequence[Take]) -> Check:
    narrow = [take.band_hz for take in takes if take.band_hz < FULL_BAND_HZ]
    if not narrow:
        return Check("Bandwidth", "full")
    share = "" if len(narrow) == len(takes) else f" in {len(narrow)} of {len(takes)} takes"
    finding = f"ends at {np.median(narrow) / 1000:.1f} kHz{share}"
    return Check("Bandwidth", finding, "Use a recorder, not a call or a Bluetooth headset.")
