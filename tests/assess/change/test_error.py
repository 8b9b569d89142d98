import numpy as np
import pytest
from scipy import stats

from dysgrade.assess.change.error import own_error, sample_of


def sample(values, first=0):
    return sample_of((f"prompt {first + n}", value) for n, value in enumerate(values))


def half_width(test):
    low, high = test.confidence_interval()
    return (high - low) / 2


@pytest.mark.parametrize("count", [2, 3, 5, 30])
def test_shared_prompts_give_the_paired_interval_and_others_the_two_sample_one(count):
    a, b = np.random.default_rng(count).normal(size=(2, count))
    paired = own_error(sample(a), sample(a + b), floored=False)
    assert paired == pytest.approx(half_width(stats.ttest_rel(a, a + b)))
    apart = own_error(sample(a), sample(b, count), floored=False)
    assert apart == pytest.approx(half_width(stats.ttest_ind(a, b)))


@pytest.mark.parametrize("shared", [0, 2, 4, 7, 8])
def test_a_steady_speaker_passes_the_error_at_most_about_once_in_twenty(shared):
    rng, passed = np.random.default_rng(shared), []
    for _ in range(1000):
        prompts = rng.normal(0, 3, 16)
        a, b = prompts[:8] + rng.normal(size=8), prompts[8 - shared :][:8] + rng.normal(size=8)
        passed.append(abs(b.mean() - a.mean()) > own_error(sample(a), sample(b, 8 - shared)))
    assert 0.01 < np.mean(passed) < 0.075


def test_repeats_are_paired_in_turn_and_undefined_values_are_dropped():
    takes = [("a", 1.0), ("a", np.nan), ("b", 2.0), ("a", 3.0)]
    assert sample_of(takes) == {("a", 0): 1, ("b", 0): 2, ("a", 1): 3}


def test_takes_that_cannot_tell_give_no_error():
    assert own_error(sample([1]), sample([2])) == own_error(sample([5] * 4), sample([5] * 4)) == 0
    assert own_error({}, sample([1, 2])) == 0
