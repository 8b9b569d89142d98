import numpy as np
import pandas as pd
import pytest

from dysgrade.audio.conditions.stress import STRESSES
from dysgrade.features.copies import Copies
from dysgrade.models.dysgrade.grader import Grader
from dysgrade.models.dysgrade.stress import Tolerated, finding, stress_test, tolerated

PLAIN = Grader("", ["a:b.c"], [0], [1], [1], 0, None, 1, [5], 1, 1, 0, {"b": 0})
HELD_OUT = pd.DataFrame({"level": "speaker", "score": [5.4, 4.6], "true_score": 5})


def moved_by(**shifts):
    """Two speakers who score 5.1 and 7, under a model whose mean error is 0.4."""
    clean = pd.DataFrame({"a:b.c": [5.1, 7.0] * len(STRESSES)})
    by = np.repeat([shifts.get(name, 0) for name in STRESSES], 2)[:, None]
    speakers, names = np.tile(["x", "y"], len(STRESSES)), np.repeat(list(STRESSES), 2)
    return stress_test(
        Copies(speakers, names, clean, clean + by), {"x": PLAIN, "y": PLAIN}, HELD_OUT
    )


def limits(moved, least_snr_db=40):
    index = pd.MultiIndex.from_product([["", "room", "hall"], ["x"]])
    values = {"snr_db": least_snr_db, "decay_db": [45, 30, 20], "bandwidth_hz": 8000}
    return tolerated(moved, pd.DataFrame(values, index), shows_echo=True)


def test_limits_lie_where_the_shift_reaches_half_of_the_models_error():
    moved = moved_by(noise_15=-0.1, noise_5=-0.3, hall=-0.8, telephone=0.25)
    assert (moved[2].shift, moved[2].size, moved[2].grades_changed) == pytest.approx(
        (-0.3, 0.3, 0.5)
    )
    assert limits(moved).model_dump() == pytest.approx(
        {"snr_db": 10, "decay_db": 27.5, "bandwidth_hz": 5000}
    )
    assert "noise at 5 dB" in finding(moved) and "15 dB" not in finding(moved)


def test_limits_end_with_what_was_tested_and_never_refuse_a_training_speaker():
    assert limits(moved_by()) == Tolerated(snr_db=2, decay_db=17, bandwidth_hz=3000)
    assert limits(moved_by(noise_30=1)).snr_db == 33
    assert limits(moved_by(noise_30=1), least_snr_db=12).snr_db == 12


@pytest.mark.parametrize(
    ("measured", "cause"),
    [
        ((30, 28, 8000), ""),
        ((np.nan, 5, 8000), ""),  # a trimmed clip shows neither noise nor echo
        ((12, 10, 8000), ""),  # the noise, which is tolerated, hides the decay
        ((8, 8, 8000), "8 dB over the noise"),
        ((40, 15, 8000), "echoes"),
        ((40, 40, 3700), "telephone"),
    ],
)
def test_a_fault_names_its_cause(measured, cause):
    takes = pd.DataFrame([measured], columns=["snr_db", "decay_db", "bandwidth_hz"])
    fault = Tolerated(snr_db=10, decay_db=25, bandwidth_hz=4200).fault(takes)
    assert cause in fault and bool(fault) == bool(cause)
