import numpy as np
import pytest
import torch
import transformers

from dysgrade.errors import UserError
from dysgrade.features.encoders.states import pooled
from dysgrade.features.encoders.wav2vec2 import load_encoder, standardise
from tiny_encoder import LAYER_NORM, save_tiny_checkpoint

CPU = torch.device("cpu")
NO_ONEDNN = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")


@pytest.mark.parametrize("kernels", ["plain", "tuned", pytest.param("onednn", marks=NO_ONEDNN)])
@pytest.mark.parametrize(
    "options",
    [{}, LAYER_NORM, {"family": "Hubert"}, {"family": "WavLM"}],
    ids=["group-norm", "layer-norm", "hubert", "wavlm"],
)
@torch.no_grad()
def test_a_batch_agrees_with_transformers_on_each_recording_alone(tmp_path, options, kernels):
    folder = save_tiny_checkpoint(tmp_path, **options)
    reference = transformers.AutoModelForCTC.from_pretrained(folder).eval()
    encoder = load_encoder(folder, CPU)
    if kernels != "plain" and "family" not in options:
        encoder.tune_for_inference(onednn=kernels == "onednn")
    rng = np.random.default_rng(0)
    waves = [torch.tensor(standardise(rng.normal(size=n))) for n in (400, 9001, 3217, 50_000)]

    with torch.inference_mode(kernels != "plain"):  # attention then runs without padding
        states, lengths = encoder(waves)

    logits = encoder.head(states[-1]).split(lengths)
    for index, wave in enumerate(waves):
        expected = reference(wave[None], output_hidden_states=True)
        torch.testing.assert_close(logits[index], expected.logits[0], atol=2e-3, rtol=0)
        for ours, theirs in zip(states[:-1], expected.hidden_states[1:-1], strict=True):
            torch.testing.assert_close(ours.split(lengths)[index], theirs[0], atol=2e-3, rtol=1e-3)


def test_a_checkpoint_without_a_trained_head_has_none(tmp_path):
    assert load_encoder(save_tiny_checkpoint(tmp_path, head=False), CPU).head is None


def test_damaged_weights_are_a_clear_error(tmp_path):
    weights = save_tiny_checkpoint(tmp_path) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(UserError, match="not a usable speech checkpoint"):
        load_encoder(tmp_path, CPU)


def test_the_statistics_of_pieces_pool_to_those_of_the_whole():
    def statistics(states):
        return np.hstack([states.mean(1), states.std(1)])

    states = np.random.default_rng(0).normal(size=(3, 50, 4)).cumsum(axis=1)
    found = pooled([statistics(states[:, :12]), statistics(states[:, 12:])], [12, 38])
    np.testing.assert_allclose(found, statistics(states), rtol=1e-5)
