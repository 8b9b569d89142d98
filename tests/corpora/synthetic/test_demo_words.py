from collections import Counter

import numpy as np
import parselmouth
import pytest
import soundfile

from benchmarks.large_corpora import SEGMENTS_S, uaspeech_archives
from dysgrade.corpora.published.uaspeech import CLASSES, SPEAKERS, read_uaspeech
from dysgrade.corpora.records import GENERATED_MARKER
from dysgrade.corpora.synthetic.demo_words import cast_voices, generate_demo_words, prompt_list
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.studies.demo_words import DemoWords

TINY = DemoWords(prompts=2, controls=1, speakers_per_class=1)


def generated(folder, settings):
    generate_demo_words(settings, folder)
    corpus = read_uaspeech(folder, "M6", "", folder / "unused")
    return corpus, {r.recording: soundfile.read(r.path)[0] for r in corpus.recordings}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("words"), TINY)


def test_the_real_reader_reads_it(tiny):
    corpus, audio = tiny
    assert Counter(s.visit.label for s in corpus.speakers) == Counter(("", *CLASSES))
    assert (len(audio), corpus.exclusions) == (10, ())
    assert DemoWords.model_validate_json((corpus.root / GENERATED_MARKER).read_text()) == TINY
    assert all(np.abs(samples).max() < 0.99 for samples in audio.values())
    assert len(audio["M04_B1_UW1_M6"]) > len(audio["CF02_B1_UW1_M6"])


def test_the_same_settings_give_the_same_samples(tiny, tmp_path):
    for name, samples in generated(tmp_path, TINY)[1].items():
        np.testing.assert_array_equal(samples, tiny[1][name])


def test_the_planted_noise_follows_the_class(tmp_path):
    _, audio = generated(tmp_path, TINY.model_copy(update={"noise_follows_class": True}))
    levels = [audio[f"{name}_B1_UW1_M6"][:2000].std() for name in ("M04", "M07", "M05", "M09")]
    assert levels == sorted(levels, reverse=True) and levels[0] > 5 * levels[-1]


@pytest.mark.parametrize("seed", range(5))
def test_no_class_has_its_own_voice_or_room(seed):
    voices = cast_voices(DemoWords(seed=seed))
    traits = {label: [] for label in ("", *CLASSES)}
    for name, voice in voices.items():
        row = voice.words_per_minute, voice.level, np.log(voice.noise), voice.noise_tilt
        traits[SPEAKERS[name].visit.label].append(row)
    assert len(voices) == 28
    assert np.ptp([np.mean(rows, axis=0) for rows in traits.values()], axis=0).max() < 1e-9


def test_the_full_list_has_uaspeechs_shape():
    words = prompt_list()
    assert Counter(prompt[:2] for prompt in words) == {"B1": 255, "B2": 255, "B3": 255}
    assert words["B1_CW1"] == words["B3_CW1"] and words["B1_UW1"] != words["B3_UW1"]
    assert len(set(list(words.values())[:30])) == 30


def test_impairment_grows_with_severity_and_keeps_the_pitch():
    time = np.arange(8000) / 16000
    vowel = sum(np.sin(2 * np.pi * 150 * n * time) / n for n in range(1, 40)).astype("f4") / 10
    outputs = [impair(vowel, severity, np.random.default_rng(0)) for severity in (0, 0.3, 0.6, 1)]
    np.testing.assert_array_equal(outputs[0], vowel)
    assert [len(output) for output in outputs] == [8000, 9440, 10880, 12800]
    sounds = [parselmouth.Sound(output.astype(float), 16000) for output in outputs]
    harmonicity = [np.median(sound.to_harmonicity().values) for sound in sounds]
    assert harmonicity == sorted(harmonicity, reverse=True)
    for sound, output in zip(sounds, outputs, strict=True):
        assert np.median(sound.to_pitch().selected_array["frequency"]) == pytest.approx(150, abs=5)
        assert output.std() == pytest.approx(vowel.std(), rel=1e-3)


def test_the_rehearsals_archives_have_uaspeechs_lengths(tmp_path):
    uaspeech_archives(tmp_path, prompts=40, controls=1, speakers_per_class=1)
    corpus = read_uaspeech(tmp_path, "M6", "", tmp_path / "unpacked")
    assert len(list(tmp_path.glob("*.tgz"))) == 2 and (corpus.root / "GENERATED.json").is_file()
    for speaker in corpus.speakers:
        own = [r.path for r in corpus.recordings if r.speaker == speaker.speaker]
        seconds = [soundfile.info(path).duration for path in own]
        assert len(seconds) == 40
        assert np.mean(seconds) == pytest.approx(SEGMENTS_S[speaker.visit.label][0], abs=0.05)
