import hashlib
import json
import shutil

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from dysgrade.audio.clip import Clip
from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import locate, revision_of
from dysgrade.features.encoders.network_input import convolved
from dysgrade.features.encoders.states import encode

NAME, COMMIT = "lab/tiny", "c" * 40


@pytest.fixture
def copy(tiny_checkpoint, tmp_path):
    return shutil.copytree(tiny_checkpoint, tmp_path / "copy")


@pytest.fixture
def snapshot(copy, tmp_path, monkeypatch):
    """A whole checkpoint in the Hub's cache, on a machine that is offline."""
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(copy)
    (copy / "tokenizer_config.json").write_text("{}")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    cached = tmp_path / "hub/models--lab--tiny"
    (cached / "refs").mkdir(parents=True)
    (cached / "refs/main").write_text(COMMIT)
    return shutil.copytree(copy, cached / "snapshots" / COMMIT)


@pytest.mark.parametrize("file", ["vocab.json", "preprocessor_config.json"])
def test_a_file_that_the_cache_lacks_is_fetched_or_named(snapshot, copy, monkeypatch, file):
    (snapshot / file).unlink()
    with pytest.raises(UserError, match=f"lacks {file}, which cannot be fetched"):
        locate(NAME)
    asked = []

    def download(name, file, revision):
        asked.append((name, file, revision))
        shutil.copy(copy / file, snapshot)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert locate(NAME) == locate(NAME) == (NAME, snapshot)
    assert asked == [(NAME, file, COMMIT)]
    assert revision_of(snapshot) == revision_of(copy)


@pytest.mark.parametrize("name", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_a_timeout_that_means_never_is_one_that_a_socket_can_take(snapshot, monkeypatch, name):
    monkeypatch.setattr(huggingface_hub.constants, name, 10**12)
    locate(NAME)
    assert 3600 < getattr(huggingface_hub.constants, name) < 2**31 / 1000


def test_a_missing_part_of_the_weights_is_named(snapshot):
    (snapshot / "model.safetensors").rename(snapshot / "model-00001-of-00002.safetensors")
    with pytest.raises(UserError, match="lacks model-00002-of-00002"):
        locate(NAME)


def test_a_vocabulary_that_never_existed_is_not_asked_for(snapshot):
    (snapshot / "vocab.json").unlink()
    absent = snapshot.parents[1] / ".no_exist" / COMMIT
    absent.mkdir(parents=True)
    (absent / "vocab.json").touch()
    assert locate(NAME) == (NAME, snapshot)
    (absent / "vocab.json").unlink()
    (snapshot / "config.json").write_text(json.dumps({"architectures": ["Wav2Vec2Model"]}))
    assert locate(NAME) == (NAME, snapshot)


@pytest.mark.parametrize("normalise", [True, False])
@torch.no_grad()
def test_the_input_is_prepared_as_transformers_does(copy, normalise):
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=normalise)
    extractor.save_pretrained(copy)
    audio = np.random.default_rng(0).normal(0, 0.002, 8000).astype(np.float32)
    clip = Clip(audio, known={"speech": {"tight_start": 0, "tight_end": len(audio)}})
    model = transformers.AutoModelForCTC.from_pretrained(copy).eval()
    values = extractor(audio, sampling_rate=16_000, return_tensors="pt").input_values

    (row,) = encode([clip], copy, "", "float32", None, True, False)
    (front,) = convolved([clip], copy, "")

    expected = model(values).logits[0].log_softmax(-1)
    np.testing.assert_allclose(row["log_posteriors"], expected, atol=2e-3)
    expected = model.wav2vec2.feature_extractor(values)[0].T
    np.testing.assert_allclose(front["frames"], expected, atol=2e-3)


def test_only_turning_normalising_off_changes_the_revision(copy):
    files = ("config.json", "vocab.json", "model.safetensors")
    digests = b"".join(hashlib.sha256((copy / name).read_bytes()).digest() for name in files)
    recorded = hashlib.sha256(digests).hexdigest()[:32]  # what frozen files hold
    (copy / "preprocessor_config.json").write_text('{"do_normalize": true}')
    assert revision_of(copy) == recorded
    (copy / "processor_config.json").write_text('{"feature_extractor": {"do_normalize": false}}')
    assert revision_of(copy) != recorded
