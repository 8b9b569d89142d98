"""The vowels and syllable trains of a visit, and how well each fits the tasks that were asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dysgrade.assess.splitting.hearing.cutting import samples_of
from dysgrade.assess.splitting.hearing.listening import MARGIN, Piece
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.spectra import decibels
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.prompted.pieces import FRAME_S, mel_frames
from dysgrade.features.voice.attempts.unknown_task import find_vocal_tasks
from dysgrade.studies.settings import VOWELS

BREAK_S, BREATH_S, LONGEST_SYLLABLE_S, LONGEST_TASK_S = 0.7, 2.5, 0.9, 90.0
TALK_LETTERS, TALK_CLARITY = 8, 0.8  # different letters, which no train has
CONSONANTS = {"pa": "PB", "ta": "TD", "ka": "KCG"}
VOWEL_LETTERS, TRAIN_LETTERS = 2, 5
OPEN_LETTERS, FEWEST_STOPS, STOP_SHARE, BY_LETTERS = "AEIOUYHR ", 4, 0.8, 0.5
MISHEARD = 0.1  # how often one of them is heard as each other
TREMOR_DB, HELD_S, VOWEL_SLACK = 9.0, 1.2, 0.1
# In nats: for each second, and then once. A slow word holds its vowel too, but briefly.
PER_SECOND, VOWEL_WEIGHT, TREMBLING = 4.0, 8.0, -0.4
BRIEF, PER_LETTER, MOST_MISFIT = 4.3, 2.0, 6.0


@dataclass(frozen=True)
class Sung:
    """A vowel or a train."""

    pieces: range
    start: int  # frames
    end: int
    by_sound: dict[str, float]  # for each task that it could be
    usual_letters: int  # how many different ones are heard in such a sound

    def scores(self, pieces: Sequence[Piece]) -> dict[str, float]:
        """For each task, less where it sounds like words."""
        letters = set("".join(pieces[index].heard for index in self.pieces)) - {" "}
        wordy = PER_LETTER * max(0, len(letters) - self.usual_letters)
        return {task: score - wordy for task, score in self.by_sound.items()}


def tasks_in(audio: np.ndarray, pieces: Sequence[Piece]) -> list[Sung]:
    """They may overlap, since a stretch is heard both whole and in parts."""
    starts, ends = (np.array([getattr(p, edge) for p in pieces]) for edge in ("start", "end"))
    found = []
    for run in dict.fromkeys(_stretches(pieces)):
        first, last = max(0, starts[run.start] - MARGIN), ends[run.stop - 1] + MARGIN
        for task in find_vocal_tasks(samples_of(audio, first, last)):
            start, end = (int(first + at // FRAME_HOP) for at in (task.start, task.end))
            own = range(ends.searchsorted(start + MARGIN + 1), starts.searchsorted(end - MARGIN))
            if own:
                start, end = max(start, pieces[own[0]].start), min(end, pieces[own[-1]].end)
                sound = samples_of(audio, start, end)
                scores = _scores(task.fits, sound, "".join(pieces[i].heard for i in own))
                found.append(
                    Sung(own, start, end, scores, VOWEL_LETTERS if task.fits else TRAIN_LETTERS)
                )
    return found + _spelled_trains(pieces)


def _spelled_trains(pieces: Sequence[Piece]) -> list[Sung]:
    """A train that is too slurred or uneven to be told by its sound still has only stops."""
    stops, found = "".join(CONSONANTS.values()), []
    plain = [i for i, p in enumerate(pieces) if len(set(p.heard) - set(OPEN_LETTERS + stops)) <= 1]
    for run in _runs(
        pieces, [i for i in plain if len(set(pieces[i].heard)) < TALK_LETTERS], BREATH_S
    ):
        heard = "".join(pieces[index].heard for index in run)
        consonants = [letter in stops for letter in heard if letter not in OPEN_LETTERS]
        seconds = sum(pieces[index].seconds for index in run)
        if sum(consonants) >= max(FEWEST_STOPS, STOP_SHARE * len(consonants)):
            fits = _train_fits(heard, seconds)
            scores = {
                t: (BY_LETTERS * PER_SECOND + fit) * seconds - BRIEF for t, fit in fits.items()
            }
            found.append(
                Sung(run, pieces[run[0]].start, pieces[run[-1]].end, scores, TRAIN_LETTERS)
            )
    return found


def _stretches(pieces: Sequence[Piece]) -> Iterator[range]:
    free = [
        index
        for index, piece in enumerate(pieces)
        if len(set(piece.heard) - {" "}) < TALK_LETTERS or piece.clarity < TALK_CLARITY
    ]
    yield from _runs(pieces, free, 0)
    yield from _runs(pieces, free, BREAK_S)
    yield from _runs(pieces, [i for i in free if pieces[i].seconds < LONGEST_SYLLABLE_S], BREATH_S)
    yield from _runs(pieces, [i for i in free if pieces[i].seconds > HELD_S], BREATH_S / 2)


def _runs(pieces: Sequence[Piece], chosen: Sequence[int], pause_s: float) -> list[range]:
    runs: list[range] = []
    for index in chosen:
        if (
            runs
            and runs[-1].stop == index
            and (pieces[index].start - pieces[index - 1].end) * FRAME_S < pause_s
            and (pieces[index].end - pieces[runs[-1].start].start) * FRAME_S < LONGEST_TASK_S
        ):
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(index, index + 1))
    return runs


def _scores(vowels: dict[str, float], sound: np.ndarray, heard: str) -> dict[str, float]:
    seconds = len(sound) / SAMPLE_RATE
    fits = _vowel_fits(vowels) if vowels else _train_fits(heard, seconds)
    swing = np.ptp(np.percentile(decibels(mel_frames(sound).sum(axis=1)), (15, 85)))
    if not vowels and swing < TREMOR_DB and set(heard).isdisjoint("".join(CONSONANTS.values())):
        # A strong tremor passes for syllables.
        fits = dict.fromkeys(VOWELS, 0.0) | dict.fromkeys(fits, TREMBLING)
    return {name: (PER_SECOND + fit) * seconds - BRIEF for name, fit in fits.items()}


def _vowel_fits(fits: dict[str, float]) -> dict[str, float]:
    least = max(fits.values(), default=0) - VOWEL_SLACK
    return {v: VOWEL_WEIGHT * min(0, fits[v] - least) for v in VOWELS if v in fits}


def _train_fits(heard: str, seconds: float) -> dict[str, float]:
    """By the consonants that the recogniser heard. Where it heard none, all trains fit alike."""
    counts = np.array([sum(map(heard.count, letters)) for letters in CONSONANTS.values()])
    shares = np.vstack([np.where(np.eye(3), 1 - 2 * MISHEARD, MISHEARD), np.full(3, 1 / 3)])
    fits = np.log(shares) @ counts
    fits = np.maximum(fits - fits.max(), -MOST_MISFIT) / seconds
    return dict(zip([*CONSONANTS, "pataka"], fits.tolist(), strict=True))
