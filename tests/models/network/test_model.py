import copy

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional as F

from dysgrade.features.encoders.kernels import Packing
from dysgrade.features.encoders.wav2vec2 import Encoder
from dysgrade.models.network.branches import Backbone, Block, LearnedBranch, TrackBranch
from dysgrade.models.network.inputs import Utterance, track_statistics
from dysgrade.models.network.model import GatedFusion, make_branches, surviving_branches
from dysgrade.models.network.trainer import Trainer
from dysgrade.studies.network import VARIANTS
from toy_fold import toy_fold, toy_utterance


def trainable(module):
    return sum(weight.numel() for weight in module.parameters() if weight.requires_grad)


def test_the_base_architecture_has_the_published_parameter_counts():
    variant, utterances = VARIANTS["gated_fusion"], [toy_utterance(np.random.default_rng(0), 9)]
    # The feed-forward layers are frozen and uncounted, so they can be narrow.
    base = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(intermediate_size=8))
    backbone = Backbone(Encoder(base, None).requires_grad_(False), Packing)
    model = GatedFusion(variant, make_branches(variant, backbone, utterances), torch.ones(4), 9)
    parts = [*model.branches.values(), model.gate, model.adversary]
    expected = [442_368 + 98_688, 113_088, 15_168, 8_323, 68_105]
    assert [trainable(part) for part in parts] == expected
    assert trainable(model) == sum(expected) + 259


@pytest.mark.parametrize("name", VARIANTS)
def test_an_utterance_gives_the_same_output_in_any_batch(backbone, name):
    trainer = Trainer(toy_fold(backbone, name, lora_rate=0.01))
    trainer.step()  # so that the adapters and the running statistics are not neutral
    model, rng = trainer.model.eval(), np.random.default_rng(1)
    utterances = [toy_utterance(rng, frames) for frames in (1, 2, 199, 7, 30)]
    together = model(utterances)
    for index, utterance in enumerate(utterances):
        alone = model([utterance])
        torch.testing.assert_close(alone.fused[0], together.fused[index], atol=1e-4, rtol=1e-4)
        torch.testing.assert_close(alone.logits[0], together.logits[index], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "width", "gates", "extra_losses"),
    [
        ("gated_fusion", 256, 3, {"redundancy_loss", "speaker_loss"}),
        ("ab1_wav2vec2_only", 128, 0, set()),
        ("ab2_acoustic_only", 128, 2, set()),
        ("ab3_wav2vec2_acoustic_concat", 256, 0, set()),
        ("ab4_wav2vec2_segmental", 192, 2, set()),
        ("ab5_wav2vec2_suprasegmental", 192, 2, set()),
        ("ab6_full_fusion", 256, 3, set()),
        ("ab7_full_complementarity", 256, 3, {"redundancy_loss"}),
        ("ab8_full_speaker_grl", 256, 3, {"speaker_loss"}),
    ],
)
def test_each_ablation_has_its_parts(backbone, name, width, gates, extra_losses):
    trainer = Trainer(toy_fold(backbone, name))
    loss = trainer.learn(trainer.fold.split.train[::4])
    assert loss.keys() == {"train_loss", "ordinal_loss"} | extra_losses
    extra = 0.05 * loss.get("redundancy_loss", 0) + 0.1 * loss.get("speaker_loss", 0)
    assert loss["train_loss"] == pytest.approx(loss["ordinal_loss"] + extra)
    outputs = trainer.predict(trainer.fold.split.test)
    assert outputs["fused"].shape == (4, width)
    assert outputs.get("gates", np.empty((4, 0))).shape == (4, gates)


def test_the_learned_branch_starts_as_transformers_on_the_unpadded_recording(
    backbone, tiny_checkpoint
):
    branch = LearnedBranch(backbone).eval()
    plain = transformers.Wav2Vec2Model.from_pretrained(tiny_checkpoint).eval()
    waveforms = [torch.randn(samples) for samples in (3_000, 11_000)]
    frames = [backbone.encoder.front_end(waveform).numpy() for waveform in waveforms]
    pooled = torch.cat([plain(each[None]).last_hidden_state.mean(1) for each in waveforms])
    torch.testing.assert_close(
        branch([Utterance(each, None, None) for each in frames]),
        F.gelu(branch.norm(branch.linear(pooled))),
        atol=1e-3,
        rtol=1e-3,
    )


def test_padding_reaches_no_batch_statistic():
    block, lengths = Block(3, 4, 5), torch.tensor([9, 2])
    plain, x = copy.deepcopy(block), torch.randn(2, 3, 12)
    convolved = torch.cat([plain.conv(x[0, :, :9]), plain.conv(x[1, :, :2])], dim=1)
    expected = F.relu(plain.norm(convolved[None]))[0]
    output = block(x, lengths)
    torch.testing.assert_close(torch.cat([output[0, :, :9], output[1, :, :2]], dim=1), expected)
    torch.testing.assert_close(block.norm.running_var, plain.norm.running_var)
    assert not output[1, :, 2:].any()


def test_a_track_branch_matches_plain_layers_and_hears_four_seconds():
    utterance = toy_utterance(np.random.default_rng(0), 300)
    branch = TrackBranch("segmental", [utterance]).eval()
    track = utterance.segmental[:401]
    standard = np.nan_to_num((track - np.nanmean(track, 0)) / np.nanstd(track, 0))
    x = torch.tensor(standard.T[None], dtype=torch.float32)
    for index, block in enumerate(branch.blocks):
        x = F.relu(block.norm(block.conv(F.max_pool1d(x, 2) if index else x)))
    torch.testing.assert_close(branch([utterance]), branch.linear(x.mean(2)))


def test_statistics_skip_unvoiced_pitch_and_leave_voicing_alone():
    track = np.array([[2, 1, 60], [6, 1, 60], [0, 0, np.nan], [np.nan, np.nan, 60]])
    mean, deviation = track_statistics([Utterance(None, None, track)], "suprasegmental")
    assert mean.tolist() == [4, 0, 60] and deviation.tolist() == [2, 1, 1]


def test_a_saturated_gate_keeps_its_floor(backbone):
    trainer = Trainer(toy_fold(backbone))
    trainer.model.gate[-1].bias.data = torch.tensor([100.0, 0, 0])
    outputs = trainer.predict(trainer.fold.split.test)
    np.testing.assert_allclose(outputs["gates"], [[0.8, 0.1, 0.1]] * 4, atol=1e-6)
    np.testing.assert_allclose(outputs["fused"][:, 128:192], 0.1 * outputs["segmental"], atol=1e-6)


def test_branch_dropout_always_leaves_one_branch():
    torch.manual_seed(0)
    survives = surviving_branches(20_000, 3)
    assert survives.any(1).all()
    assert (~survives).float().mean().item() == pytest.approx(0.15 * 2 / 3, abs=0.005)


def test_the_speaker_head_learns_speakers_while_the_branches_unlearn_them(backbone):
    fold = toy_fold(backbone)
    utterances = [fold.utterances[row] for row in fold.split.train[::4]]

    def change_of_loss_after_descending(part):
        model = Trainer(fold).model.eval()
        before = F.cross_entropy(model(utterances).speaker_logits, torch.arange(9))
        before.backward()
        torch.optim.SGD(getattr(model, part).parameters(), lr=0.01).step()
        return F.cross_entropy(model(utterances).speaker_logits, torch.arange(9)) - before

    assert change_of_loss_after_descending("adversary") < 0
    assert change_of_loss_after_descending("branches") > 0
