"""Whisper's pass against transformers' own, and its scores on real speech."""

import json
import shutil
from itertools import combinations_with_replacement, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.errors import UserError
from dysgrade.features.encoders.checkpoints import Checkpoint, revision_of
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.in_memory import Measurements
from dysgrade.features.kinds import KINDS
from dysgrade.features.prompted import teacher_forcing
from dysgrade.features.prompted.teacher_forcing import LEVEL, forced_pass, with_zeros
from dysgrade.features.recognisers.token_times import around_pauses, token_edges
from dysgrade.features.recognisers.whisper import recogniser
from dysgrade.features.recognisers.whisper_prompts import in_digits, vocabulary_of, written_words
from dysgrade.studies.loading import load_study
from tiny_encoder import BASE_ALONE, save_tiny_whisper


@pytest.fixture(scope="module")
def whisper_base():
    weights = try_to_load_from_cache("openai/whisper-base", "model.safetensors")
    if not isinstance(weights, str):
        pytest.skip("openai/whisper-base is not downloaded")
    return Path(weights).parent


def spoken(audio, text):
    return Clip(audio, text, known={"speech": {"tight_start": 0, "tight_end": len(audio)}})


def noise(seconds, text):
    rng = np.random.default_rng(len(text))
    return spoken(rng.normal(0, 0.1, round(seconds * SAMPLE_RATE)).astype(np.float32), text)


def scored(clips, folder, language="en"):
    rows = forced_pass(clips, folder, "", "float32", language)
    known = [Clip(c.audio, c.text, known={"e": row}) for c, row in zip(clips, rows, strict=True)]
    return [a | b for a, b in zip(rows, recogniser(known, folder, "", language), strict=True)]


def speech_of(study, folder, language="en"):
    study = load_study(study, [f"language={language}", BASE_ALONE])
    return KINDS[study.speech](study, {"base": Checkpoint("", folder, "")})


@torch.inference_mode()
def by_transformers(clip, folder, opening, written):
    """Its model demands as many frames as it has positions, so the table is cut."""
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    wave = with_zeros(LEVEL * standardise(clip.audio))
    mel = transformers.WhisperFeatureExtractor()(wave, sampling_rate=SAMPLE_RATE, padding=False)
    encoder, frames = model.model.encoder, len(wave) // 320
    model.config.max_source_positions = frames
    table = encoder.embed_positions.weight[:frames]
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(table)
    ids = torch.tensor(tokenizer.encode(opening + written, add_special_tokens=False))
    features = torch.as_tensor(np.array(mel.input_features))
    output = model(features, decoder_input_ids=ids[None], output_hidden_states=True)
    first = opening.count("<")
    chances = torch.distributions.Categorical(logits=output.logits[0, first - 1 : -1])
    logs, layers = chances.log_prob(ids[first:]), output.encoder_hidden_states[1:]
    states = torch.cat(layers[len(layers) // 2 :])[:, : len(clip.audio) // 320].numpy()
    codes = tokenizer.encode("<|it|><|en|><|de|>", add_special_tokens=False)
    languages = output.logits[0, 0, codes].softmax(0) if "<|it|>" in opening else torch.ones(1)
    return {
        "language_p": languages[0],
        "language_heard_p": languages.max(),
        "token_logs": logs,
        "prompt_fit": logs.exp().mean(),
        "prompt_nll": -logs.mean(),
        "top_share": (chances.mode == ids[first:]).float().mean(),
        "token_entropy": chances.entropy().mean(),
        "upper": np.hstack([states.mean(1), states.std(1)]).mean(0),
    }


def assert_agree(row, expected):
    for name, values in expected.items():
        np.testing.assert_allclose(row[name], values, atol=1e-3, err_msg=name)


ITALIAN = "<|startoftranscript|><|it|><|transcribe|><|notimestamps|>"


def test_it_agrees_with_transformers_alone_and_in_a_batch(tiny_whisper):
    clips = [noise(4.13, "Perché è già così"), noise(0.4, "No"), noise(1.7, "Buon giorno")]
    for clip, in_batch in zip(clips, scored(clips, tiny_whisper, "it"), strict=True):
        expected = by_transformers(clip, tiny_whisper, ITALIAN, f" {clip.text}")
        assert_agree(in_batch, expected)
        assert_agree(scored([clip], tiny_whisper, "it")[0], expected)


def test_sixteen_bits_give_nearly_the_same(tiny_whisper):
    exact, rounded = (
        forced_pass([noise(1, "Yes")], tiny_whisper, "", precision, "en")[0]["token_logs"]
        for precision in ("float32", "bfloat16")
    )
    assert 0 < np.abs(exact - rounded).max() < 0.3


def test_an_english_checkpoint_is_given_no_language_and_refuses_others(tmp_path):
    folder, clip = save_tiny_whisper(tmp_path, languages=()), noise(1, "Yes")
    expected = by_transformers(clip, folder, "<|startoftranscript|><|notimestamps|>", " Yes")
    assert_agree(scored([clip], folder)[0], expected)
    (refused,) = scored([clip], folder, "de")
    assert refused["reason"] == "the speech is in 'de' and the recogniser knows 'en'"
    assert np.isnan(refused["prompt_fit"])
    assert_agree(refused, {"upper": expected["upper"]})


def test_neither_typing_nor_gain_changes_a_score(tiny_whisper):
    clip = noise(2, "Well I don't know")
    texts = ["WELL, I DON\N{RIGHT SINGLE QUOTATION MARK}T KNOW!", ' "well - i don\'t  know..."']
    plain, *others = scored([clip, *(spoken(clip.audio / 9, t) for t in texts)], tiny_whisper)
    for row in others:
        assert row["prompt"] == clip.text
        assert_agree(row, {"token_logs": plain["token_logs"]})


def test_signs_that_are_spoken_stay_and_marks_are_only_text(tiny_whisper):
    assert written_words("¿pay $5.50 & 10%?", "en") == ["Pay", "$5.50", "&", "10%"]
    assert len(vocabulary_of(tiny_whisper, "").spell(["<|de|>"])[0]) == len(" <|de|>")
    assert scored([noise(1, "?!")], tiny_whisper)[0]["reason"] == "the prompt has no words"


@pytest.mark.parametrize(("seconds", "words"), [(0.01, 3), (1, 200), (30, 9), (47, 1), (65, 150)])
def test_every_word_has_a_score_and_a_place_whatever_the_lengths(tiny_whisper, seconds, words):
    (row,) = scored([noise(seconds, "word " * words)], tiny_whisper, "de")
    assert row["word_scores"].shape == (words,) and 0 < row["prompt_fit"] < 1
    edges = row["word_frames"].ravel()
    assert (np.diff(edges) >= 0).all() and edges[0] >= 0 and edges[-1] <= max(1, 50 * seconds)


def test_the_path_through_the_frames_is_the_best_of_all():
    for seed in range(20):
        affinity = np.random.default_rng(seed).normal(size=(3, 11))

        def gain(edges, affinity=affinity):
            return sum(affinity[n, a:b].sum() for n, (a, b) in enumerate(pairwise(edges)))

        inner = (c for n in range(3) for c in combinations_with_replacement(range(12), n))
        paths = [path for c in inner if min(np.diff(path := [0, *c, 11])) >= 2]
        assert token_edges(affinity, open_end=True).tolist() == max(paths, key=gain)
        assert token_edges(affinity).tolist() == max((p for p in paths if len(p) == 4), key=gain)


def test_a_pause_belongs_to_no_word():
    words = np.array([[0, 18], [18, 70], [70, 150]])
    moved = around_pauses(words, np.array([[20, 45], [100, 112]]))
    assert moved.tolist() == [[0, 20], [45, 70], [70, 150]]  # the second lies inside a word


def test_the_revision_covers_the_tokens_and_their_lack_is_explained(tiny_whisper, tmp_path):
    copy = shutil.copytree(tiny_whisper, tmp_path / "copy")
    assert revision_of(copy) == revision_of(tiny_whisper)
    (copy / "tokenizer.json").write_text(json.dumps({}))
    assert revision_of(copy) != revision_of(tiny_whisper)
    (copy / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=r"needs the tokenizer\.json"):
        scored([noise(1, "Yes")], copy)


def test_a_vowel_study_refuses_whisper(tiny_whisper):
    with pytest.raises(UserError, match="only prompted speech"):
        _ = speech_of("vowels", tiny_whisper).feature_sets


def sentences(real_data, language, count):
    table = pd.read_csv(real_data / "languages" / f"{language}.csv")[:count]
    audio = [read_sound(real_data / "languages" / path).resampled() for path in table.path]
    return list(zip(audio, table.text, strict=True))


@pytest.mark.parametrize("language", ["de", "es", "it"])
def test_the_fit_falls_with_simulated_impairment(real_data, whisper_base, language):
    speech, said = speech_of("words", whisper_base, language), sentences(real_data, language, 3)
    fits = []
    for severity in (0, 2 / 3, 1):  # a third is too slight for three sentences to show
        clips = [Clip(impair(x, severity, np.random.default_rng(0)), text) for x, text in said]
        fits.append(speech.recogniser_scores(Measurements(clips))["base"].prompt_fit.mean())
    assert (np.diff(fits) < 0).all() and fits[0] > 0.5, fits


def test_german_nouns_get_their_capitals_back(real_data, whisper_base):
    audio, text = sentences(real_data, "de", 1)[0]
    (row,) = scored([spoken(audio, text.upper())], whisper_base, "de")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teacher_forcing, "CAPITALISE_NOUNS", ())
        (without,) = scored([spoken(audio, text)], whisper_base, "de")
    assert row["prompt_fit"] > without["prompt_fit"] + 0.05


def test_a_passage_is_scored_and_timed_as_its_sentences_are(real_data, whisper_base):
    speech, said = speech_of("words", whisper_base, "de"), sentences(real_data, "de", 9)
    clips = [Clip(*each) for each in said]
    read, recognised = Measurements(clips), speech.recognisers["base"]
    spans = zip(clips, read(speech.spans), strict=True)
    parts = [np.pad(c.audio[s["tight_start"] : s["tight_end"]], (0, 8000)) for c, s in spans]
    passage = spoken(np.concatenate(parts), " ".join(clip.text for clip in clips))
    assert len(passage.audio) > 30 * SAMPLE_RATE
    (row,) = scored([passage], whisper_base, "de")
    alone = [each["word_scores"] for each in read(recognised)]
    assert row["word_scores"].mean() == pytest.approx(np.concatenate(alone).mean(), abs=0.08)
    firsts = np.cumsum([0, *map(len, alone)])[:-1]
    starts = np.cumsum([0, *map(len, parts)])[:-1] / SAMPLE_RATE
    np.testing.assert_allclose(row["word_frames"][firsts, 0] / 50, starts, atol=0.2)


def test_a_number_in_digits_fits_at_least_as_well_as_its_reading(tiny_whisper):
    audio = noise(2, "").audio
    pairs = [
        ("It is 2:00", "It is two o'clock"),
        ("21 cats", "Twenty one cats"),
        ("A 7", "A seven"),
    ]
    for texts in pairs:
        written, read = scored([spoken(audio, text) for text in texts], tiny_whisper)
        assert written["prompt_fit"] >= read["prompt_fit"] - 1e-6
        assert len(written["word_scores"]) == len(texts[0].split())


@pytest.mark.parametrize(
    ("read", "written"),
    [
        ("Born in nineteen eighty four", "Born in 1984"),
        ("Nineteen oh five was cold", "1905 was cold"),
        ("Twenty twelve, or nineteen ten", "2012 or 1910"),
        ("She is ninety-three now", "She is 93 now"),
        ("A hundred and twenty cats", "120 cats"),
    ],
)
def test_a_number_in_words_fits_at_least_as_well_as_its_digits(tiny_whisper, read, written):
    way = in_digits(written_words(read, "en"), "en")
    assert " ".join(filter(None, way)) == written and len(way) == len(read.split())
    audio = noise(2, "").audio
    in_words, in_figures = scored([spoken(audio, text) for text in (read, written)], tiny_whisper)
    assert in_words["prompt_fit"] >= in_figures["prompt_fit"] - 1e-6
    assert len(in_words["word_scores"]) == len(in_words["word_frames"]) == len(way)


def test_counting_and_round_numbers_stay_in_words():
    for text in ("One two three", "A thousand years", "He was twenty", "Thirteen fourteenth"):
        assert in_digits(text.split(), "en") == text.split()


def test_the_words_of_a_number_in_digits_share_its_score_and_divide_its_time(tiny_whisper):
    encoded = {
        "token_words": np.array([0, 1, 1]),
        "token_logs": np.log([0.9, 0.2, 0.4]),
        "token_top": np.array([True, True, False]),
        "token_entropies": np.zeros(3),
        "token_frames": np.array([[0, 10], [10, 20], [20, 40]]),
        "pause_frames": np.zeros((0, 2), int),
    }
    clip = Clip(np.zeros(0), "In nineteen eighty four", known={"e": encoded})
    (row,) = recogniser([clip], tiny_whisper, "", "en")
    np.testing.assert_allclose(row["word_scores"], [0.9, 0.3, 0.3, 0.3])
    assert row["word_frames"].tolist() == [[0, 10], [10, 20], [20, 30], [30, 40]]
