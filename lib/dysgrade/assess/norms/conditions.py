"""How a visit was recorded, as far as its takes show it. Another room does not reliably show."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite, nan
from typing import Self

import numpy as np

from dysgrade.assess.records import Take

CLIPPED_SHARE = 0.01  # of a take's samples
NARROW_HZ = 5000
QUIET_SNR_DB = 40.0  # beyond this, less noise changes nothing
OTHER_NOISE_DB = 10.0


@dataclass(frozen=True)
class Conditions:
    snr_db: float  # the median; NaN where no take has a quiet stretch
    narrow: float  # the share of takes with no more than a telephone's band
    clipped: float  # the share of takes

    @classmethod
    def of(cls, takes: Sequence[Take]) -> Self:
        """Of at least one take."""
        known = [take.snr_db for take in takes if isfinite(take.snr_db)]
        return cls(
            min(float(np.median(known)), QUIET_SNR_DB) if known else nan,
            float(np.mean([take.band_hz < NARROW_HZ for take in takes])),
            float(np.mean([take.clipped > CLIPPED_SHARE for take in takes])),
        )


def described(before: Conditions, after: Conditions) -> dict[str, str]:
    """The words for a difference in each field."""
    return {
        "snr_db": "the background noise differs "
        f"(speech {before.snr_db:.0f} dB over it, then {after.snr_db:.0f} dB)",
        "narrow": "one visit has only a telephone's band",
        "clipped": "one visit is clipped",
    }


def differences(before: Sequence[Take], after: Sequence[Take]) -> list[str]:
    """The plain differences between two visits' recordings, whatever is measured."""
    if not before or not after:
        return []
    first, second = Conditions.of(before), Conditions.of(after)
    limits = {"snr_db": OTHER_NOISE_DB, "narrow": 0.5, "clipped": 0.5}
    return [
        words
        for name, words in described(first, second).items()
        if abs(getattr(first, name) - getattr(second, name)) >= limits[name]
    ]
