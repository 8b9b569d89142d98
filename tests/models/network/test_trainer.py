from dataclasses import replace

import numpy as np
import pytest
import torch

from dysgrade.models.network.trainer import Trainer
from tiny_encoder import save_tiny_checkpoint
from toy_fold import load_backbone, toy_fold, toy_utterance


@pytest.fixture(scope="module")
def steady_backbone(tmp_path_factory):
    dropouts = ("hidden_dropout", "attention_dropout", "activation_dropout", "layerdrop")
    folder = tmp_path_factory.mktemp("steady")
    return load_backbone(save_tiny_checkpoint(folder, **dict.fromkeys(dropouts, 0.0)))


@pytest.fixture
def steady_trainer(steady_backbone, monkeypatch):
    """Makes trainers with no dropout of any kind."""
    monkeypatch.setattr("dysgrade.models.network.model.BRANCH_DROPOUT", 0)

    def make(accumulation=1, mixed=False, **settings):
        trainer = Trainer(toy_fold(steady_backbone, **settings), mixed, accumulation)
        for module in trainer.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0
        return trainer

    return make


def test_only_the_adapters_and_the_new_layers_change(backbone):
    untouched = {name: x.clone() for name, x in backbone.encoder.state_dict().items()}
    trainer = Trainer(toy_fold(backbone, weight_decay=0))
    before = {name: x.clone() for name, x in trainer.model.named_parameters()}
    for _ in range(4):
        trainer.step()
    changed = {name for name, x in trainer.model.named_parameters() if not x.equal(before[name])}
    in_encoder = {name for name in before if ".encoder." in name}
    adapters = {name for name in in_encoder if "lora_" in name}
    assert len(adapters) == 6 * 3 * 2
    assert changed == before.keys() - in_encoder | adapters
    assert trainer.state()["weights"].keys() & before.keys() == changed
    torch.testing.assert_close(backbone.encoder.state_dict(), untouched, atol=0, rtol=0)
    assert [group["lr"] for group in trainer.optimiser.param_groups] == [1e-4, 3e-4]


def test_the_model_overfits_one_batch_of_noise_with_all_classes(steady_trainer):
    trainer = steady_trainer(signal=0)
    rows = trainer.fold.split.train[::4]
    truth = trainer.fold.truth(rows)
    losses = [trainer.learn(rows)["ordinal_loss"] for _ in range(60)]
    assert set(truth) == {0, 1, 2, 3}
    assert np.mean(losses[-10:]) < 0.5 * losses[0]
    assert list(trainer.predict(rows)["decision"]) == list(truth)


def test_other_speakers_recordings_reach_no_weight(backbone):
    fold, rng = toy_fold(backbone), np.random.default_rng(1)
    others = {row: toy_utterance(rng, 20, 50) for row in (*fold.split.validation, *fold.split.test)}
    trainers = Trainer(fold), Trainer(replace(fold, utterances=fold.utterances | others))
    for trainer in trainers:
        trainer.step()
    torch.testing.assert_close(*(each.state()["weights"] for each in trainers), atol=0, rtol=0)


def test_accumulation_changes_no_gradient_or_batch_statistic(steady_trainer):
    seen = []
    for accumulation in (1, 4):
        trainer = steady_trainer(accumulation)
        trainer.step()
        gradients = [x.grad for x in trainer.model.parameters() if x.requires_grad]
        seen.append((trainer.progress.losses, gradients, list(trainer.model.buffers())))
    torch.testing.assert_close(*seen, atol=1e-5, rtol=1e-3)


def test_a_recomputed_piece_keeps_its_dropout(backbone):
    fold, seen = toy_fold(backbone), []
    for accumulation in (1, 2):  # one utterance is one piece either way
        branch = Trainer(fold, accumulation=accumulation).model.branches["learned"].train()
        torch.manual_seed(0)
        branch([fold.utterances[0]]).sum().backward()
        seen.append([x.grad for x in branch.parameters() if x.grad is not None])
    torch.testing.assert_close(*seen)


def run_rounds(backbone, errors):
    trainer = Trainer(toy_fold(backbone, "ab2_acoustic_only", epochs=12, first_eligible_round=6))
    trainer.validation_error, rates = iter(errors).__next__, []
    while not trainer.progress.finished(trainer.fold.settings):
        trainer.progress.losses = [{"train_loss": 1.0}]
        trainer.model.thresholds.data[0] = len(rates) + 1
        trainer.end_round()
        rates.append(trainer.optimiser.param_groups[1]["lr"])
    return trainer.progress, rates


def test_stopping_smooths_ignores_early_rounds_and_waits_ten(backbone):
    # Round 6 is the best alone, but the mean of two is lowest at 9, and only tied at 10.
    errors = [0, 0, 1, 1, 1, 0.25, 1, 0.5, 0.5, 0.5, *[1] * 14]
    progress, rates = run_rounds(backbone, errors)
    assert (progress.best_round, len(progress.rounds)) == (9, 19)
    assert progress.best_weights["thresholds"][0] == 9
    assert rates[:13] == pytest.approx([3e-4] * 6 + [1.5e-4] * 6 + [0.75e-4])


def test_steady_improvement_runs_all_rounds(backbone):
    progress, rates = run_rounds(backbone, 1 / np.arange(1, 30))
    assert (progress.best_round, len(progress.rounds), rates[-1]) == (24, 24, 3e-4)


@pytest.mark.parametrize("name", ["gated_fusion", "ab2_acoustic_only"])
def test_mixed_precision_with_accumulation_learns_as_float32_does(steady_trainer, name):
    trainers = [steady_trainer(2, mixed, model=name) for mixed in (False, True)]
    for trainer in trainers * 4:
        trainer.step()
    exact, mixed = ([step["train_loss"] for step in each.progress.losses] for each in trainers)
    assert mixed != exact and mixed == pytest.approx(exact, rel=0.02)
