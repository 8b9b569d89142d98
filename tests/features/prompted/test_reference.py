import librosa
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dysgrade.features.prompted.reference import distances_from_controls, referenced


def test_z_scores_on_a_worked_case():
    x = np.array([[1, 0], [3, 0], [11, 0], [13, 0], [5, 0], [9, np.nan]])
    prompts, control = np.array(list("aabbac")), np.arange(6) < 4
    z = referenced(x, prompts, control)
    np.testing.assert_allclose(z[4], [3, 0, np.sqrt(4.5)], rtol=1e-6)
    np.testing.assert_allclose(z[5], [2, np.nan, 2])  # an unseen prompt: the overall mean of 7


def test_other_speakers_do_not_move_the_reference():
    rng = np.random.default_rng(0)
    x, prompts, control = rng.normal(size=(12, 3)), np.tile(["a", "b"], 6), np.arange(12) < 8
    changed = np.vstack([x[:-1], [[50, 50, 50]]])
    np.testing.assert_array_equal(*(referenced(v, prompts, control)[:-1] for v in (x, changed)))


@pytest.mark.parametrize("seed", range(3))
def test_warping_equals_librosas_and_skips_the_speakers_own_recordings(seed):
    rng = np.random.default_rng(seed)
    frames = [rng.normal(size=(rng.integers(1, 25), 8)) for _ in range(4)]
    speakers, control = np.array(["c1", "c1", "c2", "p"]), np.array([True, True, True, False])

    def plain(a, b):
        total = librosa.sequence.dtw(C=cdist(frames[a], frames[b], "cosine"), backtrack=False)
        return total[-1, -1] / sum(total.shape)

    expected = [
        plain(0, 2),
        plain(1, 2),
        np.mean([plain(2, 0), plain(2, 1)]),
        np.mean([plain(3, c) for c in range(3)]),
    ]
    np.testing.assert_allclose(
        distances_from_controls(frames, speakers, control), expected, rtol=1e-5
    )


def test_many_controls_are_sampled_evenly():
    # 39 controls whose one frame is by turns along x and along y: the sample of 20 is all x.
    frames = [np.eye(2)[[index % 2]] for index in range(41)]
    speakers = np.arange(41)
    distances = distances_from_controls(frames, speakers, speakers < 39)
    np.testing.assert_allclose(distances[39:], [0.5, 0])
