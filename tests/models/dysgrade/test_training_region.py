from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from dysgrade.assess.refusals import strangeness
from dysgrade.models.dysgrade.ranges import ranges_of
from dysgrade.models.dysgrade.training_region import fit_regions


def speech(rng, speakers, each=10, width=40):
    speaker_of = np.repeat(np.arange(speakers), each)
    values = rng.normal(size=(speakers, width))[speaker_of] + rng.normal(
        size=(len(speaker_of), width)
    )
    return pd.DataFrame(5 + 3 * values).add_prefix("hidden:x."), speaker_of


@pytest.mark.parametrize("seed", range(5))
def test_new_speakers_of_the_same_kind_pass_and_a_far_group_does_not(seed):
    rng = np.random.default_rng(seed)
    model = SimpleNamespace(regions=fit_regions(*speech(rng, 12), ["hidden"]))
    new, _ = speech(rng, 30)
    assert strangeness(model, new).max() < 1
    assert strangeness(model, new + 15).min() > 1
    new.iloc[:, 0] = 1e9  # one wild column does not make the distance infinite
    assert strangeness(model, new).max() < 2


def test_the_distance_is_over_the_defined_values():
    features = pd.DataFrame({"b:x": [1.0, 1, 3, 3], "b:y": [0.0, 4, 0, 4], "other:z": 1.0})
    features["b:rare"] = [7, 8, np.nan, np.nan]  # its mean and scale would give two speakers away
    (region,) = fit_regions(features, np.arange(4), ["b"]).values()
    assert region.columns == ["b:x", "b:y"]
    rows = pd.DataFrame({"b:x": [5, 5, np.nan], "b:y": [10, np.nan, np.nan]})
    np.testing.assert_allclose(region.distances(rows), [np.sqrt(12.5), 3, np.nan])


def test_a_group_of_under_three_has_no_range():
    ranges = ranges_of(pd.DataFrame({"three": [1.0, 2, 3], "two": [1, 2, np.nan]}))
    assert {name: spread.band() for name, spread in ranges.items()} == {"three": (0, 2, 4)}
