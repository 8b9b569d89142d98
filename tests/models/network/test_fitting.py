import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from dysgrade.models.network.branches import LearnedBranch
from dysgrade.models.network.fitting import Budget, FoldFailed, fit_fold
from dysgrade.models.network.trainer import Trainer
from dysgrade.pipeline.network.fold_folder import FoldFolder
from toy_fold import toy_fold


@pytest.fixture(scope="module")
def fold(backbone):
    return toy_fold(backbone, plateau_rounds=0)  # 4 rounds of 2 steps, with falling rates


@pytest.fixture(scope="module")
def uninterrupted(fold, tmp_path_factory):
    with FoldFolder(tmp_path_factory.mktemp("fold")) as journal:
        return fit_fold(fold, journal, Budget()), journal


@pytest.fixture
def journal(tmp_path):
    with FoldFolder(tmp_path) as folder:
        yield folder


def assert_same_fit(outputs, journal, uninterrupted):
    np.testing.assert_equal(outputs, uninterrupted[0])
    ours, theirs = journal.load(), uninterrupted[1].load()
    assert journal.progress() == uninterrupted[1].progress()
    assert ours["scheduler"] == theirs["scheduler"]
    torch.testing.assert_close(ours["weights"], theirs["weights"], atol=0, rtol=0)


def inject(monkeypatch, speaker_of, method, fault):
    """Call `fault` with a method's arguments before the method itself."""
    original = getattr(speaker_of, method)
    monkeypatch.setattr(speaker_of, method, lambda *given: (fault(*given), original(*given))[1])


def test_the_best_round_is_the_one_tested(fold, uninterrupted):
    outputs, journal = uninterrupted
    state, trainer = journal.load(), Trainer(fold)
    trainer.model.load_learned_state(state["progress"]["best_weights"])
    np.testing.assert_equal(trainer.predict(fold.split.test), outputs)
    best = state["progress"]["rounds"][state["progress"]["best_round"] - 1]
    assert trainer.validation_error() == best["validation_mae"]


def test_a_killed_fold_resumes_to_the_same_result(fold, journal, uninterrupted, monkeypatch):
    def kill(trainer):
        if trainer.progress.step == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), journal:
        inject(patch, Trainer, "step", kill)
        fit_fold(fold, journal, Budget())
    budget = Budget(steps=100)
    assert_same_fit(fit_fold(fold, journal, budget), journal, uninterrupted)
    assert budget.steps == 100 - 4
    logged = EventAccumulator(str(journal.path / "tensorboard")).Reload().Scalars("train_loss")
    assert [event.step for event in logged] == [2, 4, 6, 8]


def test_a_cap_stops_within_a_round_and_loses_nothing(fold, journal, uninterrupted):
    assert fit_fold(fold, journal, Budget(steps=3)) is None
    assert fit_fold(fold, journal, Budget(deadline=0)) is None
    assert journal.progress()["step"] == 3
    assert_same_fit(fit_fold(fold, journal, Budget(steps=5)), journal, uninterrupted)


def limit_memory(monkeypatch, most_utterances, error=torch.OutOfMemoryError):
    def overflow(branch, packed, packing):
        if len(packing.lengths) > most_utterances:
            raise error

    inject(monkeypatch, LearnedBranch, "_pool", overflow)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, MemoryError])
def test_running_out_of_memory_halves_the_batch(fold, journal, monkeypatch, error):
    fit_fold(fold, journal, Budget(steps=5))
    limit_memory(monkeypatch, 2, error)
    assert fit_fold(fold, journal, Budget(steps=3)) is not None
    assert [retry["remedy"] for retry in journal.retries()] == [
        "resumed with batches of 4, accumulated 2 times",
        "resumed with batches of 2, accumulated 4 times",
    ]


def test_a_third_fault_fails_the_fold_and_a_later_call_goes_on(fold, journal, monkeypatch):
    limit_memory(monkeypatch, 1)
    with pytest.raises(FoldFailed, match="out of memory"):
        fit_fold(fold, journal, Budget())
    assert len(journal.retries()) == 2
    fit_fold(fold, journal, Budget(steps=1))
    assert (len(journal.retries()), journal.progress()["step"]) == (3, 1)


def poison(monkeypatch, method, when):
    def overflow(trainer, *_):
        if when(trainer):
            trainer.model.thresholds.data[0] = torch.nan

    inject(monkeypatch, Trainer, method, overflow)


@pytest.mark.parametrize("method", ["learn", "predict"])
def test_divergence_restarts_in_float32(fold, journal, uninterrupted, monkeypatch, method):
    poison(monkeypatch, method, lambda trainer: trainer.mixed and trainer.progress.step > 2)
    assert_same_fit(fit_fold(fold, journal, Budget(), mixed=True), journal, uninterrupted)
    assert journal.retries() == [{"cause": "diverged", "remedy": "restarted in float32"}]


def test_divergence_in_float32_fails_the_fold(fold, journal, monkeypatch):
    poison(monkeypatch, "learn", lambda trainer: True)
    with pytest.raises(FoldFailed, match="diverged"):
        fit_fold(fold, journal, Budget())
    assert journal.retries() == []


def test_a_fold_begun_in_one_precision_resumes_in_the_other(fold, journal):
    for mixed in (False, True, False):
        fit_fold(fold, journal, Budget(steps=1), mixed)
    assert (journal.progress()["step"], journal.retries()) == (3, [])
