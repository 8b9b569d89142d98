import numpy as np
import pytest

from dysgrade.errors import UserError
from dysgrade.models.network.split import cap_recordings, length_batches, make_split
from dysgrade.studies.network import Network
from toy_fold import leave_one_out, toy_cohort


def speakers_of_split(cohort, fold, **settings):
    rows = np.arange(len(cohort.speaker_of))
    split = make_split(cohort, leave_one_out(cohort), fold, rows, Network(**settings), 42)
    sets = (split.train, split.validation, split.test)
    assert sorted(np.concatenate(sets)) == list(rows)
    return [np.unique(cohort.speaker_of[each]) for each in sets]


@pytest.mark.parametrize("fold", range(15))
def test_the_split_has_the_published_sizes_and_shares_no_speaker(fold):
    cohort = toy_cohort()
    train, validation, test = speakers_of_split(cohort, fold)
    assert list(test) == [fold]
    assert len({*train, *validation, *test}) == len(train) + len(validation) + 1
    # Four classes of 4, 3, 3 and 5 speakers; High has one to spare even when it is held out.
    assert len(validation) == (6 if cohort.truth[fold] == 3 else 5)
    assert np.bincount(cohort.truth[train]).min() == 2


def test_one_speaker_of_each_kind_puts_every_class_in_validation():
    cohort = toy_cohort()
    for fold in range(15):
        train, validation, _ = speakers_of_split(
            cohort, fold, validation_speakers=1, training_speakers=1
        )
        assert list(cohort.truth[validation]) == [0, 1, 2, 3]
        assert len(train) == 10


def test_too_few_speakers_are_refused():
    cohort = toy_cohort(truth=np.array([0, 0, 1, 1]), classes=("a", "b"))
    with pytest.raises(UserError, match="training_speakers"):
        speakers_of_split(cohort, 0)


def test_the_cap_takes_the_same_distinct_prompts_from_everyone():
    rng = np.random.default_rng(0)
    prompts = np.concatenate([rng.permutation(list("abcdefgh" * 2)) for _ in range(3)])
    speaker_of = np.repeat(range(3), 16)
    kept = cap_recordings(speaker_of, prompts, 5)
    chosen = {frozenset(prompts[kept][speaker_of[kept] == speaker]) for speaker in range(3)}
    assert len(kept) == 15 and [len(each) for each in chosen] == [5]
    assert list(cap_recordings(speaker_of, prompts, None)) == list(range(48))


@pytest.mark.parametrize("seed", range(5))
def test_batches_save_padding_yet_mix_speakers_whose_lengths_differ(seed):
    rng = np.random.default_rng(seed)
    speaker_of = np.repeat(range(9), 203)
    lengths = np.exp(3 + speaker_of / 4 + rng.normal(0, 0.4, len(speaker_of))).round()
    batches = length_batches(lengths, speaker_of, 32, rng)
    assert batches.shape == (57, 32) and len(np.unique(batches)) == batches.size
    assert all(len(set(speaker_of[batch])) == 9 for batch in batches)
    at_random = rng.permutation(batches.ravel()).reshape(batches.shape)
    assert lengths[batches].max(1).sum() < 0.85 * lengths[at_random].max(1).sum()


def test_fewer_recordings_than_a_batch_make_one_batch():
    batches = length_batches(np.arange(1, 6), np.arange(5), 32, np.random.default_rng(0))
    assert np.sort(batches).tolist() == [[0, 1, 2, 3, 4]]
