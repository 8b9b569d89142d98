"""Sessions of real speech, made untidy in known ways: cues, repeats, failures and impairment."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from parselmouth.praat import call
from scipy.signal import fftconvolve, lfilter

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.features.prompted.detector import speech

SENTENCES = 5
LEVEL = 0.05


@dataclass(frozen=True)
class Made:
    audio: np.ndarray
    text: str
    own: tuple[int, int] | None = None  # the samples of the attempt, where others were added
    foreign: tuple[int, int] | None = None


@dataclass(frozen=True)
class Sources:
    data: Path

    def sentences(self, speaker, count=SENTENCES):
        rows = speechocean(self.data).query("speaker == @speaker").head(count)
        return [Made(load(row.path), row.text) for row in rows.itertuples()]

    def words(self, speaker):
        rows = commands(self.data).query("speaker == @speaker").sort_values("text")
        return [Made(load(row.path), row.text) for row in rows.itertuples()]

    def stranger(self, speaker, rng):
        """A sentence by someone else, of either sex."""
        rows = speechocean(self.data).query("speaker != @speaker")
        return load(rows.path.iloc[rng.integers(len(rows))])

    def word(self, text, rng):
        rows = commands(self.data).query("text == @text")
        return load(rows.path.iloc[rng.integers(len(rows))])

    def beside(self, take, other, rng, first=True, whole=False):
        """The take with other speech before or after it, up to 6 dB louder or softer.

        An impaired take is kept `whole`, since the detector would lose part of it.
        """
        own, other = take.audio if whole else span(take.audio), span(other)
        other = other * span(take.audio).std() / other.std() * 10 ** (rng.uniform(-6, 6) / 20)
        gap, edge = int(rng.uniform(0.1, 0.7) * SAMPLE_RATE), SAMPLE_RATE // 4
        a, b = (other, own) if first else (own, other)
        audio = np.concatenate([np.zeros(edge), a, np.zeros(gap), b, np.zeros(edge)])
        audio += room_noise(len(audio), rng) * own.std() * 0.003
        spans = (edge, edge + len(a)), (edge + len(a) + gap, len(audio) - edge)
        return Made(audio.astype(np.float32), take.text, *(spans[::-1] if first else spans))


@cache
def speechocean(data):
    def column(name):
        lines = (data / "speechocean" / name).read_text().splitlines()
        return pd.Series(dict(line.split(maxsplit=1) for line in lines))

    paths = column("wav.scp").map((data / "speechocean").joinpath)
    return pd.DataFrame({"path": paths, "speaker": column("utt2spk"), "text": column("text")})


@cache
def commands(data):
    rows = pd.read_csv(data / "speech-commands" / "manifest.csv", dtype=str)
    return rows.assign(path=rows.path.map((data / "speech-commands").joinpath))


@cache
def pvqd(data):
    rows = pd.read_csv(data / "pvqd" / "manifest.csv").dropna(subset="text")
    return rows.assign(path=rows.path.map((data / "pvqd").joinpath)).set_index("speaker")


def load(path):
    return read_sound(path).resampled()


def span(audio):
    return Clip(audio, known={"speech": speech(Clip(audio), LEVEL)}).span("wide")


def synthesised(text):
    voice = call("Create SpeechSynthesizer", "English (America)", "Male3")
    return np.float32(
        call(voice, "To Sound", text.lower(), False)[0].resample(SAMPLE_RATE).values[0]
    )


def room_noise(samples, rng):
    noise = lfilter([1], [1, -0.9], rng.standard_normal(samples))
    return noise / noise.std()


def clean(sources, speaker, rng):
    return sources.sentences(speaker)


def severe(sources, speaker, rng):
    return [replace(t, audio=impair(t.audio, 1, rng)) for t in sources.sentences(speaker)]


def halting(sources, speaker, rng):
    """Severe, and with two stops of up to 1.5 s at quiet moments inside the sentence."""
    takes = []
    for take in sources.sentences(speaker):
        audio = impair(span(take.audio), 1, rng)
        energy = np.square(audio[: len(audio) // 640 * 640]).reshape(-1, 640).sum(1)
        fifth = len(energy) // 5
        cuts = [(n * fifth + energy[n * fifth : (n + 1) * fifth].argmin()) * 640 for n in (1, 3)]
        parts = [
            np.pad(part, (0, int(rng.uniform(0.4, 1.5) * SAMPLE_RATE)))
            for part in np.split(audio, cuts)
        ]
        audio = np.concatenate(parts)
        audio = audio + room_noise(len(audio), rng) * audio.std() * 0.003
        takes.append(replace(take, audio=audio.astype(np.float32)))
    return takes


def noisy(sources, speaker, rng):
    """In a measured room, with noise 5 to 15 dB under the speech."""
    room = load(rng.choice(sorted((sources.data / "rooms").glob("*.flac"))))
    takes = []
    for take in sources.sentences(speaker):
        audio = fftconvolve(take.audio, room)
        audio += room_noise(len(audio), rng) * audio.std() * 10 ** (-rng.uniform(5, 15) / 20)
        takes.append(replace(take, audio=(LEVEL * audio / audio.std()).astype(np.float32)))
    return takes


def go_first(sources, speaker, rng):
    go = sources.word("go", rng)
    return [sources.beside(take, go, rng) for take in sources.sentences(speaker)]


def talk_around(sources, speaker, rng):
    """A sentence before one take, a sentence after another, and "right" after a third."""
    a, b, c, *others = sources.sentences(speaker)
    return [
        sources.beside(a, sources.stranger(speaker, rng), rng),
        sources.beside(b, sources.stranger(speaker, rng), rng, first=False),
        sources.beside(c, sources.word("right", rng), rng, first=False),
        *others,
    ]


def remark_after(sources, speaker, rng):
    takes = sources.sentences(speaker)
    takes[:3] = [sources.beside(t, sources.stranger(speaker, rng), rng, False) for t in takes[:3]]
    return takes


def example_first(sources, speaker, rng):
    """A synthetic voice reads two of the prompts first. The speaker's repeats are severe."""
    takes = severe(sources, speaker, generator(speaker, "severe"))
    takes[:2] = [
        sources.beside(take, synthesised(take.text), rng, whole=True) for take in takes[:2]
    ]
    return takes


def said_twice(sources, speaker, rng):
    first, *others = sources.sentences(speaker)
    return [sources.beside(first, first.audio, rng), *others]


def severe_repeat(sources, speaker, rng):
    """The hardest example to tell from its repeat: both are one voice."""
    first, *others = severe(sources, speaker, generator(speaker, "severe"))
    return [sources.beside(first, sources.sentences(speaker)[0].audio, rng, whole=True), *others]


def failed(sources, speaker, rng):
    """Room noise and mains hum, beside three takes of speech."""
    *spoken, a, b = sources.sentences(speaker)
    seconds = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    mains, level = rng.choice([50, 60]), 10 ** rng.uniform(-3, -1.5)
    hum = sum(np.sin(2 * np.pi * mains * n * seconds) / n for n in range(1, 8))
    noise = room_noise(len(seconds), rng)
    return [
        *spoken,
        replace(a, audio=(level * noise).astype(np.float32)),
        replace(b, audio=(level * (hum + 0.03 * noise)).astype(np.float32)),
    ]


def shifted(sources, speaker, rng):
    takes = sources.sentences(speaker)
    return [replace(t, text=takes[(i + 1) % len(takes)].text) for i, t in enumerate(takes)]


def spoken_only(sources, speaker, rng):
    """What is left of `failed` without its failures."""
    return sources.sentences(speaker)[:-2]


def one_cut(sources, speaker, rng):
    others = sources.sentences(speaker)[1:]
    return [cut_midway(sources, speaker, generator(speaker, "cut_midway"))[0], *others]


def cut_early(sources, speaker, rng):
    return [_cut(take, rng, seconds=0.45) for take in sources.sentences(speaker)]


def cut_midway(sources, speaker, rng):
    takes = sources.sentences(speaker)
    return [_cut(take, rng, share=rng.uniform(0.3, 0.8)) for take in takes]


def _cut(take, rng, seconds=0.0, share=0.0):
    found = speech(Clip(take.audio), LEVEL)
    start, end = found["tight_start"], found["tight_end"]
    audio = take.audio[: start + int(seconds * SAMPLE_RATE + share * (end - start))]
    tail = room_noise(SAMPLE_RATE // 2, rng) * audio.std() * 0.003
    return replace(take, audio=np.concatenate([audio, tail]).astype(np.float32))


def clean_words(sources, speaker, rng):
    return sources.words(speaker)


def severe_words(sources, speaker, rng):
    return [replace(t, audio=impair(t.audio, 1, rng)) for t in sources.words(speaker)]


def repeated_words(sources, speaker, rng):
    """One healthy voice gives the example, before every word or before three of the ten."""
    others = sorted(set(commands(sources.data).speaker) - {speaker})
    examples = sources.words(rng.choice(others))
    takes = severe_words(sources, speaker, generator(speaker, "severe_words"))
    for index in rng.permutation(len(takes))[: rng.choice([3, len(takes)])]:
        takes[index] = sources.beside(takes[index], examples[index].audio, rng, whole=True)
    return takes


def clean_passage(sources, speaker, rng):
    row = pvqd(sources.data).loc[speaker]
    return [Made(load(row.path), row.text)]


def repeated_passage(sources, speaker, rng):
    """A healthy voice reads the six sentences, and then the patient does."""
    healthy = pvqd(sources.data).query("score <= 0.5 and speaker != @speaker")
    (take,) = clean_passage(sources, speaker, rng)
    return [sources.beside(take, load(rng.choice(healthy.path)), rng)]


def generator(speaker, condition):
    return np.random.default_rng(list(f"{speaker} {condition}".encode()))


def session(sources, speaker, condition):
    return condition(sources, speaker, generator(speaker, condition.__name__))
