"""Tell the attempts at a syllable train from the other sounds of a recording."""

import numpy as np

from dysgrade.audio.levels import FRAME_RATE
from dysgrade.audio.timbre import ALIKE, SAME, likeness
from dysgrade.features.voice.contents import Other
from dysgrade.features.voice.contours import Contours
from dysgrade.features.voice.phonation import Run
from dysgrade.features.voice.syllables import FEWEST_SYLLABLES, OFF_BEAT, Syllables

RESTART_S, RESTART_INTERVALS = 2.0, 4.0  # a longer gap is no pause: the speaker began again
FALSE_START_SHARE, FALSE_START_SYLLABLES = 0.4, 6
SPEECH_SYLLABLES = 7  # fewer cannot show that they do not repeat
LONGEST_EDGE_S = 0.3  # of a syllable, outside its loud part
# Speech repeats itself less than this, and by this much less than the train does.
SPEECH_LIKENESS, SPEECH_SHORTFALL = 0.75, 0.12


def train_attempts(
    contours: Contours, syllables: Syllables
) -> tuple[list[Run], list[tuple[Run, Other]]]:
    """The trains, each with its pauses, and the other sounds. Without syllables, all is one."""
    sounds = contours.sounds()
    if len(syllables.onsets) < FEWEST_SYLLABLES:
        return [(sounds[0][0], sounds[-1][1])], []
    onsets, alike = syllables.onsets, sameness(contours, syllables)
    if len(onsets) >= SPEECH_SYLLABLES and np.percentile(alike, 65) < ALIKE:
        return [], contours.other_sounds(sounds)
    usual = np.median(np.diff(onsets))
    groups = _split(np.arange(len(onsets)), onsets, OFF_BEAT * usual)
    main = max(groups, key=lambda group: np.sum(alike[group] > SAME))
    limit = min(SPEECH_LIKENESS, alike[main].mean() - SPEECH_SHORTFALL)
    fits = np.flatnonzero([alike[group].mean() >= limit for group in groups])
    spoken = groups[: fits[0]] + groups[fits[-1] + 1 :]
    rest = np.concatenate(groups[fits[0] : fits[-1] + 1])
    trains = _split(rest, onsets, max(RESTART_S + usual, RESTART_INTERVALS * usual))
    fewest = min(FALSE_START_SYLLABLES, FALSE_START_SHARE * max(map(len, trains)))

    def run_of(group: np.ndarray) -> Run:
        first, last = syllables.frames[group[0], 0], syllables.frames[group[-1], 1]
        touched = [edge for run in sounds if run[0] < last and run[1] > first for edge in run]
        reach = round(FRAME_RATE * min(usual, LONGEST_EDGE_S))
        start, end = min([first, *touched]), max([last, *touched])
        return int(max(start, first - reach)), int(min(end, last + reach))

    attempts = [run_of(train) for train in trains if len(train) >= fewest]
    others = [(run_of(train), Other.FALSE_START) for train in trains if len(train) < fewest]
    others += [(run_of(group), Other.SPEECH) for group in spoken]
    others = [(run, what) for run, what in others if not _overlaps(run, attempts)]
    known = [*attempts, *(run for run, _ in others)]
    others += contours.other_sounds([run for run in sounds if not _overlaps(run, known)])
    return attempts, sorted(others)


def sameness(contours: Contours, syllables: Syllables) -> np.ndarray:
    """Each syllable's likeness to the third before or after it, where pa-ta-ka repeats too."""
    last = len(contours.level) - 1
    shapes = np.array([contours.shape((min(a, last), b)) for a, b in syllables.frames])
    if len(shapes) < 6:
        return np.ones(len(shapes))
    pairs = likeness(shapes[3:], shapes[:-3])
    return np.maximum(np.r_[pairs, -1, -1, -1], np.r_[-1, -1, -1, pairs])


def _split(indices: np.ndarray, onsets: np.ndarray, gap_s: float) -> list[np.ndarray]:
    return np.split(indices, np.flatnonzero(np.diff(onsets[indices]) > gap_s) + 1)


def _overlaps(run: Run, others: list[Run]) -> bool:
    return any(run[0] < end and start < run[1] for start, end in others)
