"""The attempt's checks where only Whisper knows the language."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.outcome import Outcome
from dysgrade.features.prompted.attempts.by_whisper.decoding import Decoding
from dysgrade.features.prompted.attempts.by_whisper.language import (
    HEARD_COLUMNS,
    UNNAMED,
    other_language,
)
from dysgrade.features.prompted.attempts.by_whisper.listener import Listener, Transcript
from dysgrade.features.prompted.attempts.by_whisper.rows import attempts
from dysgrade.features.prompted.attempts.mixups import check_prompts
from dysgrade.features.prompted.attempts.records import OTHER_PROMPT, OTHER_SPEECH, Attempt
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.teacher_forcing import LEVEL, forced_pass, with_zeros
from dysgrade.studies.loading import load_study
from spelled_takes import Said, take


def noise(seconds):
    return np.random.default_rng(0).normal(0, 0.1, round(seconds * SAMPLE_RATE)).astype(np.float32)


def test_prompts_put_to_one_encoding_fit_as_in_a_pass_of_their_own(tiny_whisper):
    wave, prompts = noise(1), [" ".join(["sì"] * n) for n in (3, 0, *range(20, 0, -1))]
    known = {"speech": {"tight_start": 0, "tight_end": len(wave)}}
    clips = [Clip(wave, text, known=known) for text in prompts]
    fits = Listener.of(tiny_whisper, "", "float32", "it").prompt_fits(wave, prompts)
    for fit, row in zip(fits, forced_pass(clips, tiny_whisper, "", "float32", "it"), strict=True):
        np.testing.assert_allclose(fit.token_logs, row["token_logs"], atol=1e-4)
        assert np.array_equal(fit.token_words, row["token_words"])
    assert Listener.of(tiny_whisper, "", "float32", "fi") is None


@pytest.mark.parametrize("digits", [False, True])
def test_a_batch_is_written_as_transformers_writes_each_wave(tiny_whisper, monkeypatch, digits):
    """The random model never comes to an end, so its tokens are taken as they are chosen."""
    waves, chosen, extend = [noise(0.3), noise(3)], [], Decoding.extend

    def watched(self, tokens):
        chosen.append(tokens[:, -1].tolist())
        return extend(self, tokens)

    monkeypatch.setattr(Decoding, "extend", watched)
    listener = Listener.of(tiny_whisper, "", "float32", "de")
    assert listener.transcripts(waves, digits) == [None, None]
    decoder = transformers.WhisperForConditionalGeneration.from_pretrained(
        tiny_whisper
    ).model.decoder
    opening, end = listener.vocabulary.openings["de"], listener.vocabulary.end
    numerals = [listener.vocabulary.tokenizer.token_to_id(str(n)) for n in range(10)]
    for wave, tokens in zip(waves, np.transpose(chosen[1:]).tolist(), strict=True):
        with torch.inference_mode():
            heard = listener.model.encode([with_zeros(LEVEL * standardise(wave))])[0][-1]
            given = torch.tensor([opening + tokens[:-1]])
            states = decoder(given, encoder_hidden_states=heard[None]).last_hidden_state
            logits = listener.model.head(states[0, len(opening) - 1 :])[:, : end + 1]
            logits[:, [] if digits else numerals] = -torch.inf
        assert len(tokens) > 3 and logits.argmax(1).tolist() == tokens


def heard_as(monkeypatch, prompt, *parts, fit=0.1, language="de"):
    """The attempt in a take of which Whisper writes each part's (text, certainty, seconds)."""
    voices = [Said("_" * round(seconds / 0.08)) for _, _, seconds in parts]
    clip = take(*voices)[0]
    clip = replace(clip, text=prompt, known=clip.known | {"recogniser": {"prompt_fit": fit}})
    written = [Transcript(text, certainty) for text, certainty, _ in parts]
    listener = SimpleNamespace(language=language, transcripts=lambda waves, digits: written)
    monkeypatch.setattr(Listener, "of", lambda *_: listener)
    return Attempt.from_row(attempts([clip], language, None, "", "")[0])


@pytest.mark.parametrize(
    ("prompt", "written", "cue"),
    [
        ("Esta usted ahora en modo mudo", "¿Está usted ahora en modo mudo?", "Siguiente frase."),
        ("Мальчик бежит домой", "Мальчик бежит домой.", "Дальше, пожалуйста."),
        ("今天天气很好我们去公园", "今天天气很好,我们去公园。", "请读下一句"),
    ],
)
def test_a_cue_and_a_first_attempt_are_cut_in_any_script(monkeypatch, prompt, written, cue):
    said = written, 0.9, 2
    for first in ((cue, 0.95, 1.2), said):
        found = heard_as(monkeypatch, prompt, first, said)
        assert found.before and not (found.after or found.reason or found.abandoned)
        assert found.start / SAMPLE_RATE == pytest.approx(0.9 + first[2], abs=0.1)


@pytest.mark.parametrize(
    ("certainty", "seconds", "abandoned"), [(0.9, 1.6, True), (0.5, 2.6, False), (0.9, 6, False)]
)
def test_words_that_whisper_drops_from_unclear_or_slow_speech_were_attempted(
    monkeypatch, certainty, seconds, abandoned
):
    part = "Der Junge läuft hinunter", certainty, seconds
    assert heard_as(monkeypatch, "Der Junge läuft hinunter zum See", part).abandoned == abandoned


def test_a_piece_for_which_whisper_writes_nothing_may_hold_the_rest(monkeypatch):
    prompt, opening = (
        "Der Junge läuft hinunter zum kalten Bergsee",
        ("Der Junge läuft hinunter", 0.9, 1.6),
    )
    assert heard_as(monkeypatch, prompt, opening).abandoned
    assert heard_as(monkeypatch, prompt, opening, ("", 0, 0.6)).outcome == Outcome()


@pytest.mark.parametrize(("fit", "reason"), [(0.1, OTHER_SPEECH), (0.7, "")])
def test_a_transcript_in_another_script_is_not_other_speech(monkeypatch, fit, reason):
    found = heard_as(
        monkeypatch, "Дечак трчи до језера", ("Dečak trči do jezera", 0.95, 1.6), fit=fit
    )
    assert check_prompts({"r": found})["r"].reason == reason


ENGLISH = ["The boy ran to the lake", "My sister keeps five hens", "She gave Jim six plums"]
GERMAN = ["Meine Schwester hält fünf Hühner"]


@pytest.mark.parametrize(
    ("texts", "heard", "found"),
    [
        (GERMAN, ("de", 0.99, 0.0), "de"),
        (GERMAN, ("nl", 0.3, 0.2), UNNAMED),
        (GERMAN, None, UNNAMED),
        (["今天天气很好"], None, UNNAMED),
        (ENGLISH, ("de", 0.99, 0.0), "de"),
        (ENGLISH, ("zh", 0.9, 0.05), ""),
        (ENGLISH, ("la", 0.99, 0.0), ""),
        (ENGLISH[:1], ("zh", 0.99, 0.0), ""),
        (["stop", "go", "left", "right"], ("ko", 0.99, 0.0), ""),
        (["Ask Oluwaseun"], ("yo", 0.99, 0.0), ""),
        (["blorf", "snerple", "drazzit"], ("en", 0.8, 0.8), ""),
        (ENGLISH, None, ""),
    ],
)
def test_whisper_must_be_surer_the_more_english_the_prompts_are(texts, heard, found):
    table = heard and pd.DataFrame([heard] * len(texts), columns=HEARD_COLUMNS)
    assert other_language(texts, table, "en") == found


@pytest.mark.parametrize("assumed", [True, False])
def test_only_an_assumed_language_is_doubted_and_that_goes_before_a_mixup(assumed):
    study = load_study("words").model_copy(update={"encoders": ()})
    prompts = [*GERMAN, "Kalter Wind zieht durchs Fenster", *ENGLISH[:2]]
    table = pd.DataFrame({"recording": list("abcd"), "speaker": list("ggee"), "text": prompts})
    table = table.assign(position=table.index, language_assumed=assumed)
    said = [prompts[n].upper() for n in (1, 0, 2, 3)]
    rows = [
        Attempt(0, 1, p.upper(), p.upper(), heard=h).as_row()
        for p, h in zip(prompts, said, strict=True)
    ]
    reasons = [each.reason for each in PromptedSpeech(study, {}).outcomes(table, lambda *_: rows)]
    assert all(("--language" if assumed else OTHER_PROMPT) in reason for reason in reasons[:2])
    assert reasons[2:] == ["", ""]


@pytest.mark.parametrize(("heard", "found"), [("en", "en"), ("uk", "")])
def test_english_prompts_do_not_pass_for_a_models_other_language(heard, found):
    table = pd.DataFrame([(heard, 0.7, 0.1)], columns=HEARD_COLUMNS)
    assert other_language(ENGLISH[:1], table, "ru") == found
