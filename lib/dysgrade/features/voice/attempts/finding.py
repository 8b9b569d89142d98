"""Find the attempts in a recording of a vowel or a syllable train. Every measure starts here."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import welch

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.hum import FAINT_DB, find_hum, without_hum
from dysgrade.audio.levels import noise_level
from dysgrade.audio.spans import Segments, describe_spans
from dysgrade.audio.timbre import vowel_fits
from dysgrade.features.outcome import Cut
from dysgrade.features.voice.attempts.subharmonics import is_the_voices_own
from dysgrade.features.voice.attempts.trains import train_attempts
from dysgrade.features.voice.attempts.vowels import LONGEST_BREAK, vowel_attempts
from dysgrade.features.voice.contents import Lack, Other, TakeContents
from dysgrade.features.voice.contours import SHORTEST, Contours, contours_of
from dysgrade.features.voice.phonation import Run, find_phonation, in_samples
from dysgrade.features.voice.syllables import find_syllables
from dysgrade.studies.settings import SYLLABLE_TRAINS

ROOM_CONTRAST_DB = 6.0
MOSTLY_HUM_DB, ALL_HUM_DB = 6.0, 20.0  # by which the level falls without the hum
LONGEST_COUGH = 50  # frames
PLAINLY_I = 1.0  # by which /i/ fits better than /a/
I_BANDS_HZ, I_RISE = ((1000, 1500), (2000, 3500)), 3.0  # a ratio of powers


def vowel_span(clip: Clip, whole: bool = False) -> Row:
    """The spans of the last attempt, the recording's quality, and the columns of its TakeContents.

    `heard_start` and `heard_end` bound what openSMILE and the encoder hear.
    With `whole`, everything from the first sound to the last is one attempt.
    """
    take = (
        TakeContents((find_phonation(clip.audio),)) if whole else find_take(clip.audio, clip.task)
    )

    def segments(margin_ms: int) -> Segments:
        margin = margin_ms * SAMPLE_RATE // 1000
        last = take.attempts[-1:]
        return [(max(0, a - margin), min(len(clip.audio), b + margin)) for a, b in last]

    heard = (0, len(clip.audio))
    if take.attempts and not whole:
        heard = take.with_margins(take.attempts[-1], len(clip.audio))
    spans = describe_spans(clip.audio, segments)
    return spans | take.as_row() | {"heard_start": heard[0], "heard_end": heard[1]}


def take_of(clip: Clip) -> TakeContents:
    """The take that `vowel_span` found, or where the clip has no such input, found now."""
    if "speech" in clip.known:
        return TakeContents.from_row(clip.known["speech"])
    return find_take(clip.audio, clip.task)


def find_take(audio: np.ndarray, task: str) -> TakeContents:
    """The attempts at a task, and what else the recording holds. Poor speech is an attempt."""
    if len(audio) < SHORTEST or not np.ptp(audio):
        return TakeContents(((0, len(audio)),))
    if (hum := find_hum(audio)) and is_the_voices_own(audio, hum):
        hum = None
    hum_hz = hum.mains_hz if hum else 0
    removed_db = 10 * np.log10(audio.var())
    audio = without_hum(audio, hum) if hum else audio
    removed_db -= 10 * np.log10(audio.var() + 1e-20)
    contours = contours_of(audio)
    if _only_background(contours, removed_db):
        return TakeContents(lack=Lack.HUM if hum else Lack.ROOM, hum_hz=hum_hz)
    lack = Lack.SPEECH
    if task in SYLLABLE_TRAINS:
        attempts, others = train_attempts(contours, find_syllables(audio, contours))
    else:
        attempts, others = vowel_attempts(contours, task)
    # A weak tongue turns /i/ into /a/, but never /a/ into /i/.
    if task == "a" and attempts and all(_plainly_i(audio, contours, run) for run in attempts):
        others = sorted(others + [(run, Other.VOWEL) for run in attempts])
        attempts, lack = [], Lack.VOWEL
    if len(attempts) == 1 and _cough(contours, attempts[0]):
        others = sorted([*others, (attempts[0], Other.NOISE)])
        attempts, lack = [], Lack.NOISE
    return TakeContents(
        tuple(in_samples(run, len(audio)) for run in attempts),
        tuple(Cut(*in_samples(run, len(audio)), what) for run, what in _merged(others)),
        None if attempts else lack,
        contours.background([*attempts, *(run for run, _ in others)]),
        hum_hz,
    )


def _only_background(contours: Contours, hum_db: float) -> bool:
    """Nothing rises from a noise that is faint, or `hum_db` weaker since its hum was taken out.

    A loud noise may be a whisper in a trimmed clip.
    """
    level = uniform_filter1d(contours.level, 10)
    if np.percentile(level, 99) - noise_level(level) > ROOM_CONTRAST_DB and hum_db < ALL_HUM_DB:
        return False
    if hum_db > MOSTLY_HUM_DB:
        return True
    return bool(np.median(level) < FAINT_DB) and not contours.voiced((0, len(level)))


def _cough(contours: Contours, run: Run) -> bool:
    brief = run[1] - run[0] < min(LONGEST_COUGH, len(contours.level) / 2)
    return brief and not contours.voiced(run)


def _merged(others: list[tuple[Run, Other]]) -> list[tuple[Run, Other]]:
    """The words of one remark are one cut."""
    merged = others[:1]
    for (start, end), what in others[1:]:
        (first, last), before = merged[-1]
        if what == before and start - last < LONGEST_BREAK // 2:
            merged[-1] = (first, end), what
        else:
            merged.append(((start, end), what))
    return merged


def _plainly_i(audio: np.ndarray, contours: Contours, run: Run) -> bool:
    """Noise that buries the upper formants also suits /i/, but does not rise towards them."""
    fits = vowel_fits(contours.shape(run))
    hz, power = welch(audio[slice(*in_samples(run, len(audio)))], SAMPLE_RATE, nperseg=64)
    valley, peak = (power[(hz >= low) & (hz <= high)] for low, high in I_BANDS_HZ)
    return fits["i"] - fits["a"] > PLAINLY_I and bool(peak.max() > I_RISE * valley.min())
