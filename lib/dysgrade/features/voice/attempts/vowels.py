"""Tell the attempts at a sustained vowel from the other sounds of a recording."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from dysgrade.audio.timbre import ALIKE, SAME, UNLIKE, likeness, nearest_vowel, vowel_fits
from dysgrade.features.voice.contents import Other
from dysgrade.features.voice.contours import SHORTEST_SOUND, Contours
from dysgrade.features.voice.phonation import UNDER_PEAK_DB, Run, runs

# Lengths are in frames of 10 ms.
LONGEST_BREAK = 70  # a longer silence parts two attempts
SHORTEST_HOLD, LONGEST_SYLLABLE = 30, 120
CATCH, FALSE_START_GAP = 10, 25
FALSE_START, FALSE_START_SHARE = 200, 0.4  # an attempt reaches this length, or share of the longest
SHORTEST_WHISPER = 150  # beside a voiced attempt; a breath is shorter
WEAK_DB, BREATH_DB, WHISPER_DB = 8.0, 15.0, 25.0  # under the voice
COUGH_DB = 8.0  # over the voice
SPEECH_CHANGE_DB, PLAIN_SPEECH_CHANGE_DB = 3.2, 3.8
HELD_SHARE = 0.75
OTHER_VOWEL_LEAD, OTHER_VOWEL_LIKENESS = 0.15, 0.8
OTHER_VOICE_SEMITONES = 5.0

Labelled = list[tuple[Run, Other]]


@dataclass(frozen=True)
class Hold:
    """One vowel, with its breaks."""

    run: Run
    core: Run  # its longest unbroken part, which stands for its timbre and pitch


def vowel_attempts(contours: Contours, vowel: str) -> tuple[list[Run], Labelled]:
    """The attempts at this vowel, and the other sounds. No attempt if all is plainly speech."""
    holds, others = find_holds(contours)
    if not holds:
        return [], others
    verdicts = _breaths(contours, holds)

    def left() -> list[Hold]:
        return [hold for hold in holds if hold not in verdicts]

    verdicts |= _false_starts(contours, left(), FALSE_START // 2)  # too brief to stand for a vowel
    verdicts |= _other_vowels(contours, left(), vowel)
    verdicts |= _false_starts(contours, left(), FALSE_START)
    verdicts |= _other_voices(contours, left())
    others += [(hold.run, what) for hold, what in verdicts.items()]
    return [hold.run for hold in left()], sorted(others)


def find_holds(contours: Contours) -> tuple[list[Hold], Labelled]:
    """Each sound that holds one timbre, in order of time, and the sounds that do not."""
    free = [part for sound in contours.sounds() for part in _parts(contours, sound)]
    whole = (free[0][0], free[-1][1])
    cores = [run for run in free if _length(run) >= SHORTEST_HOLD and _steady(contours, run)]
    holds: list[Hold] = []
    for core in sorted(cores, key=lambda run: (contours.voiced(run), _length(run)), reverse=True):
        if core in free:
            taken = [hold.run for hold in holds]
            run = (_reach(contours, core, free, taken, -1), _reach(contours, core, free, taken, 1))
            holds.append(Hold(run, core))
            free = [other for other in free if not run[0] <= other[0] < run[1]]
    if _all_words(contours, holds, free):
        holds, free = [], sorted(free + [hold.run for hold in holds])
    elif not holds and not _plain_speech(contours, free):
        # A very poor attempt is still the attempt.
        return [Hold(whole, max(free, key=_length))], []
    return sorted(holds, key=lambda hold: hold.run), contours.other_sounds(free)


def _length(run: Run) -> int:
    return run[1] - run[0]


def _steady(contours: Contours, run: Run) -> bool:
    """A strong tremor moves the timbre as fast as speech does, but not as far."""
    held = _length(run) >= LONGEST_SYLLABLE and contours.held_share(run) >= HELD_SHARE
    return held or contours.change(run) < SPEECH_CHANGE_DB


def _plain_speech(contours: Contours, sounds: list[Run]) -> bool:
    lengths = [_length(run) for run in sounds]
    change = np.average([contours.change(run) for run in sounds], weights=lengths)
    return sum(lengths) > 2 * SHORTEST_HOLD and bool(change > PLAIN_SPEECH_CHANGE_DB)


def _all_words(contours: Contours, holds: list[Hold], rest: list[Run]) -> bool:
    """Whether the holds are only drawn-out syllables in the midst of speech."""
    return (
        bool(holds and rest)
        and _plain_speech(contours, rest)
        and all(
            _length(hold.run) < min(LONGEST_SYLLABLE, sum(map(_length, rest)))
            and any(
                max(run[0] - hold.run[1], hold.run[0] - run[1]) < FALSE_START_GAP for run in rest
            )
            for hold in holds
        )
    )


def _parts(contours: Contours, sound: Run) -> list[Run]:
    """An unbroken sound, cut where a breath, a word or another vowel runs into a held vowel."""
    start, end = sound
    if _length(sound) < 3 * SHORTEST_HOLD:
        return [sound]
    own = contours.shapes[start:end]
    candidates = own[:: max(10, len(own) // 100)]
    typical = max(candidates, key=lambda shape: np.sum(likeness(own, shape) > SAME))
    held = median_filter(likeness(own, typical) > ALIKE, 9)
    stays = [run for run in runs(held) if _length(run) >= 2 * SHORTEST_HOLD]
    if not stays:
        return [sound]
    body = (start + stays[0][0], start + stays[-1][1])
    if voice := runs(contours.f0[start:end] > 0):
        sung = (start + voice[0][0], start + voice[-1][1])
        for side, alike in (((start, sung[0]), SAME), ((sung[1], end), ALIKE)):
            if _breath_beside(contours, side, sung, alike):
                rest = (side[1], end) if side[0] == start else (start, side[0])
                return sorted([side, *_parts(contours, rest)])
    for side, cut in (((start, body[0]), body[0]), ((body[1], end), body[1])):
        if _length(side) >= SHORTEST_HOLD and _foreign(contours, side, body):
            return [*_parts(contours, (start, cut)), *_parts(contours, (cut, end))]
    return [sound]


def _breath_beside(contours: Contours, side: Run, voice: Run, alike: float) -> bool:
    """Whether a stretch without voice is a breath or a cough, and not the vowel whispered."""
    if min(_length(side), _length(voice) // 2) < SHORTEST_HOLD or not contours.voiced(voice):
        return False
    under = contours.loudness(voice) - contours.loudness(side)
    cough = contours.level[slice(*side)].max() > contours.loudness(voice) + COUGH_DB
    if _length(side) < SHORTEST_WHISPER and (cough or under > BREATH_DB):
        return True
    least = alike if under > WEAK_DB else UNLIKE
    return bool(likeness(contours.shape(side), contours.shape(voice)) < least)


def _foreign(contours: Contours, side: Run, body: Run) -> bool:
    """A voice that fails or a vowel that drifts stays in its attempt."""
    if not contours.voiced(side):
        return False
    speech = contours.change(side) > PLAIN_SPEECH_CHANGE_DB and _steady(contours, body)
    return speech or bool(likeness(contours.shape(side), contours.shape(body)) < UNLIKE)


def _reach(contours: Contours, core: Run, free: list[Run], taken: list[Run], step: int) -> int:
    """The edge of the core's attempt, going back (-1) or on (1) over its breaks."""
    side = int(step > 0)
    edge = core[side]
    beyond = sorted(run for run in (*free, *taken) if step * (run[0] - core[0]) > 0)[::step]
    for run in beyond:
        gap = abs(run[1 - side] - edge)
        between = (min(edge, run[1 - side]), max(edge, run[1 - side]))
        if run in taken or (gap > LONGEST_BREAK and not _soft_voice(contours, between, core)):
            break
        slight = _length(run) < FALSE_START_SHARE * min(_length(core), FALSE_START)
        if not gap or not _alike(contours, run, core):  # with no gap, they were cut apart
            if _length(run) >= SHORTEST_SOUND:
                break
        elif step < 0 and slight and gap >= FALSE_START_GAP and _first(run, beyond):
            break
        elif gap <= CATCH or not _breathlike(contours, run, core):
            edge = run[side]
    return edge


def _soft_voice(contours: Contours, gap: Run, core: Run) -> bool:
    """In a trimmed clip the quietest stretch is still the vowel."""
    audible = contours.level[slice(*gap)] > contours.loudness(core) - UNDER_PEAK_DB[1]
    voiced = audible & (contours.f0[slice(*gap)] > 0)
    return bool(voiced.mean() > 0.9) and _alike(contours, gap, core)


def _first(run: Run, sounds: list[Run]) -> bool:
    return not any(0 <= run[0] - other[1] <= LONGEST_BREAK for other in sounds)


def _breathlike(contours: Contours, run: Run, core: Run) -> bool:
    return contours.voiced(core) and not contours.voiced(run) and _length(run) < SHORTEST_WHISPER


def _alike(contours: Contours, run: Run, core: Run) -> bool:
    alike = np.median(likeness(contours.shapes[slice(*run)], contours.shape(core)))
    if contours.change(run) > PLAIN_SPEECH_CHANGE_DB and not _steady(contours, run):
        return False
    if _length(run) < FALSE_START // 2 or not (contours.voiced(run) and contours.voiced(core)):
        return bool(alike > ALIKE)
    # It could be a neighbouring vowel, or the same one that has drifted and goes on where it was.
    (_, end), (start, _) = sorted((run, core))
    ends = contours.shape((max(0, end - SHORTEST_HOLD), end))
    resumes = likeness(ends, contours.shape((start, start + SHORTEST_HOLD)))
    return bool(max(alike, resumes) > OTHER_VOWEL_LIKENESS)


def _breaths(contours: Contours, holds: list[Hold]) -> dict[Hold, Other]:
    voiced = [hold for hold in holds if contours.voiced(hold.core)]
    voice = max(voiced, key=lambda hold: _length(hold.run), default=None)
    return {
        hold: Other.NOISE
        for hold in holds
        if voice and hold not in voiced and _is_breath(contours, hold, voice)
    }


def _is_breath(contours: Contours, hold: Hold, voice: Hold) -> bool:
    if _length(voice.run) < FALSE_START_SHARE * min(_length(hold.run), FALSE_START):
        return False  # a word before a whisper
    faint = contours.loudness(hold.core) < contours.loudness(voice.core) - WHISPER_DB
    brief = _length(hold.run) < max(SHORTEST_WHISPER, FALSE_START_SHARE * _length(voice.run))
    return brief or (faint and _length(hold.run) < _length(voice.run))


def _false_starts(contours: Contours, holds: list[Hold], frames: int) -> dict[Hold, Other]:
    least = min(frames, FALSE_START_SHARE * max(_length(hold.run) for hold in holds))
    return {
        hold: Other.FALSE_START if contours.voiced(hold.core) else Other.NOISE
        for hold in holds
        if _length(hold.run) < least
    }


def _other_vowels(contours: Contours, holds: list[Hold], vowel: str) -> dict[Hold, Other]:
    """Only beside a better fit, since a weak tongue makes every vowel a poor one."""
    shapes = {hold: contours.shape(hold.core) for hold in holds}
    fits = {hold: vowel_fits(shape) for hold, shape in shapes.items()}
    lead = {
        hold: fit[vowel] - max(value for other, value in fit.items() if other != vowel)
        for hold, fit in fits.items()
    }
    best = max(holds, key=lead.__getitem__)
    return {
        hold: Other.VOWEL
        for hold in holds
        if lead[hold] < lead[best] - OTHER_VOWEL_LEAD
        and nearest_vowel(shapes[hold]) != vowel
        and likeness(shapes[hold], shapes[best]) < OTHER_VOWEL_LIKENESS
    }


def _other_voices(contours: Contours, holds: list[Hold]) -> dict[Hold, Other]:
    """The clinician shows how, and the patient follows: the last attempt is the patient's."""
    last = contours.pitch(holds[-1].core)
    return {
        hold: Other.VOICE
        for hold in holds
        if abs(12 * np.log2(contours.pitch(hold.core) / last)) > OTHER_VOICE_SEMITONES
    }
