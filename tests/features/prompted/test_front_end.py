"""Stages 2 to 4's measures against Silero, Praat, torchaudio and transformers, used plainly."""

import numpy as np
import parselmouth
import pytest
import torch
import transformers
from parselmouth.praat import call

from benchmarks.plain_recipe import PlainRecipe
from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.audio.spans import describe_spans
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.encoders.states import pieces
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.in_memory import Measurements
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.tracks import functionals, segmental_track, suprasegmental_track
from dysgrade.studies.loading import load_study
from tiny_encoder import BASE_ALONE, LAYER_NORM, save_tiny_checkpoint


def measure(study, folder, clips):
    """Every value of stages 2 to 4, merged per clip."""
    study = study.model_copy(update={"encoders": study.encoders[:1]})
    checkpoints = {"base": Checkpoint("test", folder, str(folder))}
    measured = map(Measurements(clips), PromptedSpeech(study, checkpoints, True).feature_sets)
    return [{k: v for row in rows for k, v in row.items()} for rows in zip(*measured, strict=True)]


@pytest.fixture(scope="module")
def clips(real_words):
    return [Clip(read_sound(path).resampled(), text) for path, text in real_words]


@pytest.mark.parametrize("options", [{}, LAYER_NORM], ids=["group-norm", "layer-norm"])
def test_the_published_settings_give_the_plain_recipes_features(
    tmp_path, real_words, clips, options
):
    folder = save_tiny_checkpoint(tmp_path, **options)
    plain = PlainRecipe(folder)
    ours = measure(load_study("uaspeech-published"), folder, clips)
    for (path, text), row in zip(real_words, ours, strict=True):
        for name, expected in plain(path, text).items():
            np.testing.assert_allclose(row[name], expected, 2e-3, 5e-3, err_msg=name)


@torch.no_grad()
def test_real_posteriors_agree_with_transformers_alone_and_in_a_batch(base_checkpoint, clips):
    model = transformers.Wav2Vec2ForCTC.from_pretrained(base_checkpoint).eval()
    study = load_study("words")
    together = measure(study, base_checkpoint, clips)
    for clip, batched in zip(clips, together, strict=True):
        span = clip.audio[batched["tight_start"] : batched["tight_end"]]
        expected = model(torch.from_numpy(standardise(span))[None]).logits[0].softmax(-1)
        for row in (batched, measure(study, base_checkpoint, [clip])[0]):
            np.testing.assert_allclose(np.exp(row["log_posteriors"]), expected, atol=0.01)
    assert np.median([row["nll_char"] for row in together if row["exact"]]) < 0.3


def test_tracks_agree_with_praat_frame_by_frame_and_stay_undefined(clips):
    for clip in clips[:3]:
        sound = parselmouth.Sound(clip.audio.astype(float), 16_000)
        segmental, prosody = segmental_track(clip.audio), suprasegmental_track(clip.audio)
        times = 0.01 * np.arange(len(segmental))
        formant = call(sound, "To Formant (burg)", 0.01, 5, 5500, 0.025, 50)
        for number in (1, 2, 3):
            expected = [formant.get_value_at_time(number, time) for time in times]
            np.testing.assert_allclose(segmental[:, 38 + number], expected, rtol=1e-6)
        pitch = call(sound, "To Pitch", 0.01, 75, 600)
        hertz = np.array([pitch.get_value_at_time(time) for time in times])
        voiced = prosody[:, 1] == 1
        np.testing.assert_array_equal(voiced, np.isfinite(hertz))
        np.testing.assert_allclose(100 * 2 ** (prosody[voiced, 0] / 12), hertz[voiced])
        assert (prosody[prosody[:, 1] == 0, 0] == 0).all()
        assert np.isnan(prosody[0]).all()
        assert np.nanmin(segmental[:, 42]) > -20


def test_functionals_skip_undefined_frames():
    rng = np.random.default_rng(0)
    track = np.where(rng.random((37, 6)) < 0.3, np.nan, rng.normal(size=(37, 6)))
    expected = [
        np.nanmean(track, 0),
        np.nanstd(track, 0),
        *np.nanpercentile(track, [10, 50, 90], 0),
    ]
    np.testing.assert_allclose(functionals(track), np.transpose(expected))
    assert np.isnan(functionals(np.full((5, 1), np.nan))).all()


def test_a_very_quiet_recording_has_about_the_same_span(clips):
    speech = PromptedSpeech(load_study("words"), {}).spans
    (loud,), (quiet,) = (speech.measure([Clip(clips[0].audio * g, "a")]) for g in (1, 0.002))
    assert not quiet["fallback"]
    assert quiet["tight_start"] == pytest.approx(loud["tight_start"], abs=1600)


def test_noise_falls_back_to_the_whole_recording():
    noise = np.random.default_rng(0).normal(0, 0.01, 16_000).astype(np.float32)
    (row,) = PromptedSpeech(load_study("words"), {}).spans.measure([Clip(noise, "a")])
    assert (row["fallback"], row["tight_start"], row["wide_end"]) == (True, 0, 16_000)


def test_a_long_passage_is_cut_in_silence_and_keeps_every_frame(tiny_checkpoint):
    audio = np.random.default_rng(0).normal(size=70 * 16_000 + 123).astype(np.float32)
    audio[18 * 16_000 : 18 * 16_000 + 4000] = 0
    assert 18 < len(pieces(audio)[0]) / 16_000 < 18.25
    study = load_study("words", [BASE_ALONE])
    encoded = PromptedSpeech(study, {"base": Checkpoint("test", tiny_checkpoint, "tiny")}).states
    whole = {"speech": {"tight_start": 0, "tight_end": len(audio)}}
    (row,) = encoded.measure([Clip(audio, "a", known=whole)])
    assert len(row["log_posteriors"]) == (len(audio) - 400) // 320 + 1


def test_another_language_or_no_head_gives_no_scores_and_the_reason(tmp_path, clips):
    foreign = load_study("words", ["language=it"])
    (row,) = measure(foreign, save_tiny_checkpoint(tmp_path / "a"), clips[:1])
    assert np.isnan(row["cer"]) and "'it'" in row["reason"]
    headless = save_tiny_checkpoint(tmp_path / "b", head=False)
    (row,) = measure(load_study("words"), headless, clips[:1])
    assert np.isnan(row["cer"]) and "CTC head" in row["reason"]
    assert np.isfinite(row["all"]).all()


def test_speech_that_the_detector_missed_does_not_count_as_background():
    room = np.random.default_rng(0).normal(0, 0.001, 32_000)
    missed = room + np.pad(0.2 * np.sin(np.arange(12_000) / 5), (16_000, 4000))
    clean, leaky = (describe_spans(x, lambda margin: [(4000, 12_000)]) for x in (room, missed))
    assert leaky["noise_db"] == pytest.approx(clean["noise_db"], abs=0.3)
    np.testing.assert_allclose(leaky["nonspeech"], clean["nonspeech"], atol=1.5)
