"""Whole visits spliced from real recordings, with another real voice between the items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve, resample_poly

from benchmarks.untidy_prompts import commands, load, room_noise, speechocean
from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.features.prompted.detector import speech

KINDS, LANGUAGES = ("sentences", "examples", "words"), ("de", "es", "it")
ITEMS = 7
LEVEL = 0.03
TRAINS = {"[pa]": "papapa.mp3", "[pataka]": "pataka.mp3"}


@dataclass(frozen=True)
class Spliced:
    audio: np.ndarray
    protocol: list[str]
    truth: dict[int, tuple[float, float]]  # the last attempt at each line that was said
    clinician: list[tuple[float, float]]


def well_rated(data):
    scores = pd.read_csv(
        data / "speechocean" / "spk2score", sep=r"\s+", header=None, dtype={0: str}
    )
    rows = speechocean(data)
    return rows[rows.speaker.isin(scores[scores[1] >= 8][0])]


def spoken(path):
    """The speech of a clean recording, as the detector finds it. `split` does not use that."""
    audio = load(path)
    return Clip(audio, known={"speech": speech(Clip(audio), 0.05)}).span()


def another_take(audio):
    """The corpora hold one take of each prompt. This one is slower, higher and a little slurred."""
    return impair(resample_poly(audio, 19, 20), 0.3, np.random.default_rng(0), slowing=0.8)


def spliced_visit(data, kind, number, severe, count=ITEMS):
    """A visit of patient `number`, where one item is skipped, one repeated and one put off to the
    end. The clinician says a sentence before most items. With "examples" it is two words instead,
    and a third of the items, the skipped one among them, are said by the clinician first."""
    rng = np.random.default_rng([number, (*KINDS, *LANGUAGES).index(kind)])
    if kind in LANGUAGES:  # each has one speaker, so the clinician speaks another language
        others = pd.concat(pd.read_csv(data / "languages" / f"{each}.csv") for each in LANGUAGES)
        rows = others = others.assign(path=others.path.map((data / "languages").joinpath))
        patient = kind
    else:
        rows = speechocean(data) if kind == "sentences" else commands(data)
        patient = np.random.default_rng(0).permutation(rows.speaker.unique())[number]
        others = rows if kind == "examples" else well_rated(data)
    clinician = rng.choice(sorted(set(others.speaker) - {patient}))
    asked = rows[rows.speaker == patient].sample(count, random_state=number)
    theirs = others[others.speaker == clinician]
    talk = [spoken(path) for path in theirs[~theirs.text.isin(asked.text)].path.head(10)]
    items = [(row.text, spoken(row.path)) for row in asked.itertuples()]
    examples = {r.text: spoken(r.path) for r in theirs[theirs.text.isin(asked.text)].itertuples()}
    if kind == "sentences":
        vowels = sorted((data / "minsk2020").glob("*/*_a.wav"))
        items.insert(0, ("[a]", load(vowels[rng.integers(len(vowels))])[: 4 * SAMPLE_RATE]))
        if number % 2:
            train = list(TRAINS)[number // 2 % 2]
            items.insert(1, (train, spoken(data / "assorted" / TRAINS[train])[: 6 * SAMPLE_RATE]))

    skipped, repeated, late = (int(i) for i in rng.permutation(len(items))[:3])
    order = [i for i in range(len(items)) for _ in range(1 + (i == repeated)) if i != late] + [late]
    turns = []
    for turn, line in enumerate(order):
        label, audio = items[line]
        if line in order[turn + 1 :]:
            audio = another_take(audio)
        if rng.random() < 0.8:
            chosen = rng.permutation(len(talk))[: 2 if kind == "examples" else 1]
            turns.append((None, np.concatenate([talk[i] for i in chosen])))
        if label in examples and (line == skipped or rng.random() < 1 / 3):
            turns.append((None, examples[label]))
        if line != skipped:
            turns.append((line, impair(audio, severe, rng)))
    turns.append((None, talk[-1]))
    return _in_a_room(data, turns, [label for label, _ in items], rng)


def _in_a_room(data, turns, protocol, rng):
    """Turns are 0.4 to 1.5 s apart, the clinician up to 6 dB louder or softer, and noise 20 to
    35 dB under the patient."""
    gain = 10 ** (rng.uniform(-6, 6) / 20)
    parts, truth, clinician = [], {}, []
    for line, audio in turns:
        parts.append(np.zeros(int(rng.uniform(0.4, 1.5) * SAMPLE_RATE)))
        start = sum(map(len, parts)) / SAMPLE_RATE
        parts.append(audio / audio.std() * (gain if line is None else 1))
        span = (start, start + len(audio) / SAMPLE_RATE)
        if line is None:
            clinician.append(span)
        else:
            truth[line] = span
    room = load(rng.choice(sorted((data / "rooms").glob("*.flac"))))
    dry = np.concatenate([*parts, np.zeros(SAMPLE_RATE)])
    audio = fftconvolve(dry, room)[np.abs(room).argmax() :][: len(dry)]
    audio *= dry.std() / audio.std()
    audio += room_noise(len(audio), rng) * 10 ** (-rng.uniform(20, 35) / 20)
    return Spliced((LEVEL * audio).astype(np.float32), protocol, truth, clinician)


def real_visit(data, speaker):
    """A pvqd speaker's vowel file and then their sentences, and the second at which they join."""
    rows = pd.read_csv(data / "pvqd" / "manifest.csv").query("speaker == @speaker")
    vowel, read = (load(data / "pvqd" / path) for path in rows.path)
    protocol = [
        "[a]",
        *rows.text.dropna().iloc[0].replace("? ", "?\n").replace(". ", ".\n").split("\n"),
    ]
    return np.concatenate([vowel, read]), protocol, len(vowel) / SAMPLE_RATE
