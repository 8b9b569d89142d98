"""Marks on speech that has no word ratings: python -m benchmarks.words.other_speech DATA

DATA holds `speech-commands`, `pvqd`, `rooms` and `languages`.
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

from benchmarks import untidy_prompts as made
from dysgrade.assess.words.hearing import heard_words
from dysgrade.assess.words.scoring import scores_and_marks
from dysgrade.audio.clip import Clip
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.features.encoders.matching import find_copy
from dysgrade.features.in_memory import Measurements
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.studies.loading import load_study
from dysgrade.studies.settings import EncoderPass

CTC = EncoderPass(name="base", checkpoint="facebook/wav2vec2-base-960h")
WHISPER = "openai/whisper-small"
FIT_TALKERS, HELD_OUT_TALKERS = slice(0, None, 4), slice(2, None, 4)  # of speech-commands
SEVERITIES = (0.5, 1.0)
SNR_DB = 10
WITHHELD = {"both": {}, "letters": {"fit": np.nan}, "whisper": {"spoken": ()}}


def clips_of(rows):
    return [Clip(made.load(row.path), row.text) for row in rows.itertuples()]


def single_words(data, talkers):
    rows = made.commands(data)
    chosen = rows[rows.speaker.isin(sorted(set(rows.speaker))[talkers])]
    return clips_of(chosen.sort_values(["speaker", "text"]))


def in_a_noisy_room(data, clips):
    rng, room = np.random.default_rng(0), made.load(data / "rooms" / "auditorium.flac")
    found = []
    for clip in clips:
        audio = fftconvolve(clip.audio, room)
        audio += made.room_noise(len(audio), rng) * audio.std() * 10 ** (-SNR_DB / 20)
        found.append(Clip((made.LEVEL * audio / audio.std()).astype(np.float32), clip.text))
    return found


def conditions(data):
    """The name, language and clips of each condition."""

    def impaired(name, language, said):
        for severity in SEVERITIES:
            rng = np.random.default_rng(0)
            worse = [Clip(impair(clip.audio, severity, rng), clip.text) for clip in said]
            yield f"{name}, synthetic impairment {severity:g}", language, worse

    words = single_words(data, HELD_OUT_TALKERS)
    yield "single words", "en", words
    yield from impaired("single words", "en", words[:30])
    others = [Clip(said.audio, asked.text) for said, asked in pairwise(words[:31])]
    yield "single words, another said", "en", others
    patients = made.pvqd(data)
    yield "pvqd, grade up to 1", "en", (mild := clips_of(patients.query("score <= 1")))
    yield "pvqd, grade to 2", "en", clips_of(patients.query("1 < score <= 2"))
    yield "pvqd, grade over 2", "en", clips_of(patients.query("score > 2"))
    yield from impaired("pvqd, grade up to 1", "en", mild[:3])
    yield "pvqd, grade up to 1, room and noise", "en", in_a_noisy_room(data, mild)
    for language in ("de", "es", "it"):
        rows = pd.read_csv(data / "languages" / f"{language}.csv")
        said = clips_of(rows.assign(path=rows.path.map((data / "languages").joinpath)))
        yield language, language, said
        yield from impaired(language, language, said[:6])


def heard(clips, language, whisper=WHISPER):
    """Each clip's words."""
    encoders = (CTC,) * (language == "en") + (EncoderPass(name="whisper", checkpoint=whisper),)
    study = load_study("words").model_copy(update={"language": language, "encoders": encoders})
    speech = PromptedSpeech(study, {e.name: find_copy(e.checkpoint, None, None) for e in encoders})
    texts = [clip.text for clip in clips]
    return list(heard_words(speech, texts, [None] * len(clips), Measurements(clips)))


def judged(takes, recognisers):
    """Every word's `score`, and whether it is `marked`, had only these recognisers listened."""
    found = [
        scores_and_marks([replace(word, **WITHHELD[recognisers]) for word in take])
        for take in takes
    ]
    scores, marks = map(np.concatenate, zip(*found, strict=True))
    return {"score": scores, "marked": marks}


def marked_shares(takes):
    """The words, and the percentage that is marked."""
    names = WITHHELD if takes[0][0].spoken else ["whisper"]
    shares = {name: 100 * judged(takes, name)["marked"].mean() for name in names}
    return {"words": sum(map(len, takes)), **shares}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--whisper", default=WHISPER)
    options = parser.parse_args()
    rows = {
        name: marked_shares(heard(clips, language, options.whisper))
        for name, language, clips in conditions(options.data)
    }
    print(pd.DataFrame(rows).T.round().to_string())


if __name__ == "__main__":
    main()
