"""The probability of each of a prompt's tokens in real speech, in float32, on all cores."""

import os
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
import transformers

from benchmarks.case import Case, clips_of, quiet, word_table
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features.encoders.checkpoints import locate
from dysgrade.features.encoders.devices import best_device
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.prompted.teacher_forcing import LEVEL, forced_pass
from dysgrade.features.recognisers.whisper_prompts import vocabulary_of, written_words

CHECKPOINT = os.environ.get("DYSGRADE_BENCH_WHISPER", "openai/whisper-small")
PEER_RECORDINGS = 2


def sentences(data):
    table = pd.read_csv(data / "languages/it.csv")[:12]
    return table.assign(path=[data / "languages" / path for path in table.path]), "it"


def words(data):
    return word_table(data, 2)[:12], "en"


def case(peer, speech_of, data, _):
    """The peers pad to 30 s, so their cost hardly depends on the sentence, and a few are timed."""
    folder = locate(CHECKPOINT)[1]
    table, language = speech_of(data)
    clips = clips_of(table.path)
    clips = [replace(clip, text=text) for clip, text in zip(clips, table.text, strict=True)]
    vocabulary = vocabulary_of(folder, "benchmark")
    extractor = transformers.WhisperFeatureExtractor.from_pretrained(folder)
    theirs = peer(folder, vocabulary.openings[language])

    def fit(clip):
        wave = LEVEL * standardise(clip.span())
        mel = extractor(wave, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
        tokens, _ = vocabulary.spell(written_words(clip.text, language))
        return np.mean(theirs(mel, tokens, len(wave) // extractor.hop_length))

    # The padding moves the fit a little. A peer that did other work would be far off.
    expected = np.exp(force_shard(clips[:1], folder, language)[0]["token_logs"]).mean()
    if speech_of is sentences:  # a lone word's one token is too unsteady to tell
        np.testing.assert_allclose(fit(clips[0]), expected, atol=0.15)
    count = Workers().local_count()

    def ours():
        jobs = [(clips[first::count], folder, language) for first in range(count)]
        with quiet():
            run_jobs(force_shard, jobs, Workers(), "", True)

    return Case(lambda: list(map(fit, clips[:PEER_RECORDINGS])), ours, len(clips) / PEER_RECORDINGS)


def force_shard(clips, folder, language):
    torch.set_num_threads(1)
    return forced_pass(clips, folder, "benchmark", "float32", language)


def with_transformers(folder, opening):
    device = best_device()
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder).to(device)

    @torch.inference_mode()
    def run(mel, tokens, _):
        given = torch.tensor([opening + tokens[:-1]], device=device)
        logits = model(torch.from_numpy(mel).to(device), decoder_input_ids=given).logits
        return logits[0, len(opening) - 1 :].softmax(-1)[range(len(tokens)), tokens].cpu().numpy()

    return run


def with_ctranslate2(folder, opening):
    import ctranslate2

    with TemporaryDirectory() as converted, quiet():
        ctranslate2.converters.TransformersConverter(str(folder)).convert(converted, force=True)
        model = ctranslate2.models.Whisper(
            converted, compute_type="float32", intra_threads=Workers().local_count()
        )

    def run(mel, tokens, frames):
        features = ctranslate2.StorageView.from_array(np.ascontiguousarray(mel))
        # It adds the last token of the opening itself.
        return model.align(features, opening[:-1], [tokens], frames)[0].text_token_probs

    return run
