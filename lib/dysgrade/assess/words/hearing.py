"""What the recognisers made of each written word. They divide a prompt in different ways."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan

import numpy as np

from dysgrade.assess.words.written import spoken_ranges, tried_range, written
from dysgrade.audio.clip import Clip, Row
from dysgrade.features.feature_set import FeatureSet, Reader
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.recognisers.prompts import spoken_form

Span = tuple[float, float]  # encoder frames into the speech
UNPLACED = (nan, nan)


@dataclass(frozen=True, eq=False)
class Spoken:
    """A word in spoken form, along the CTC recogniser's forced alignment."""

    word: str
    posteriors: np.ndarray  # of its letters
    # The frame at which each letter starts, and then the word's end; NaN if no alignment was
    # possible. CTC gives spikes, so each letter lasts until the next symbol begins.
    edges: np.ndarray


@dataclass(frozen=True)
class Heard:
    """A written word. One that was not attempted has nothing but its `word`."""

    word: str
    spoken: tuple[Spoken, ...] = ()
    fit: float = nan  # Whisper's mean probability of its tokens
    span: Span = UNPLACED

    @property
    def posterior(self) -> float:
        """The CTC recogniser's mean posterior of its letters."""
        return np.concatenate([s.posteriors for s in self.spoken]).mean() if self.spoken else nan


def heard_words(
    speech: PromptedSpeech, texts: Sequence[str], attempted: Sequence[str | None], read: Reader
) -> Iterator[list[Heard]]:
    """Each take's words, by the first recogniser of each kind that scored it; none if none did."""
    letters = speech.without_whisper.recognisers
    whispers = [read(each, None) for n, each in speech.recognisers.items() if n not in letters]
    spellers = [(each, read(each, None), read(each.inputs[0], None)) for each in letters.values()]
    for index, (text, tried) in enumerate(zip(texts, attempted, strict=True)):
        whisper = next((rows[index] for rows in whispers if not rows[index]["reason"]), None)
        whole = part = None
        for recogniser, rows, encoded in spellers:
            if not rows[index]["reason"]:
                whole = rows[index]
                part = _tried_alone(recogniser, whole, encoded[index], tried)
                break
        if whole or whisper:
            reading = whole["prompt"] if whole else spoken_form(text, speech.study.language)
            yield hear(text, speech.study.language, reading, tried, part, whisper)
        else:
            yield []


def hear(
    text: str,
    language: str,
    reading: str,
    attempted: str | None,
    ctc: Row | None,
    whisper: Row | None,
) -> list[Heard]:
    """`ctc` scores the attempted words of the `reading`, and `whisper` the whole text."""
    words, tried = written(text), tried_range(reading.split(), attempted)
    spoken = dict(zip(tried, _spoken(ctc), strict=False)) if ctc else {}
    found = []
    for index, own in enumerate(spoken_ranges(words, reading.split(), language)):
        heard = Heard(words[index])
        # Whisper scores a word by all before it, which misleads just after a late start.
        in_step = tried.start == 0 or own.start > tried.start
        if whisper and own and own[0] in tried and own[-1] in tried and in_step:
            start, end = whisper["word_frames"][index]
            # Its times fit the whole text into the take, whatever was said.
            span = (start, end) if attempted is None and start < end else UNPLACED
            heard = replace(heard, fit=whisper["word_scores"][index], span=span)
        if said := tuple(spoken[n] for n in own if n in spoken):
            heard = replace(heard, spoken=said, span=(said[0].edges[0], said[-1].edges[-1]))
        found.append(heard)
    return found


def _tried_alone(recogniser: FeatureSet, row: Row, encoded: Row, tried: str | None) -> Row | None:
    """Letters that were never said would take frames from those that were, so align without."""
    if tried is None:
        return row
    reading = row["prompt"].split()
    kept = " ".join(reading[n] for n in tried_range(reading, tried))
    (alone,) = recogniser.measure([Clip(np.zeros(0), kept, known={"encoded": encoded})])
    return alone if kept and alone["prompt"] == kept else None


def _spoken(row: Row) -> Iterator[Spoken]:
    frames, start = row["letter_frames"], 0
    edges = np.append(frames[:, 0], frames[-1, 1]) * (1.0 if frames.any() else nan)
    for word in row["prompt"].split():
        end = start + len(word)
        yield Spoken(word, row["letter_scores"][start:end], edges[start : end + 1])
        start = end + 1
