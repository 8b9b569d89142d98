"""The rate and regularity of a train such as pa-pa-pa, from the loudness of its vowels."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, peak_widths, sosfiltfilt

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.levels import FRAME_RATE
from dysgrade.features.voice.contours import SHORTEST_SOUND, Contours, contours_of

VOWEL_BAND_HZ = (200, 1500)  # over hum and the voice bar, under most of a burst
LEVEL_RATE = 1000  # Hz
SMOOTHING_S = 0.008  # standard deviation of a Gaussian window
SHORTEST_INTERVAL_S = 0.07
UNDER_PEAK_DB = 25.0  # weaker peaks are breaths or noise
SMALLEST_DIP_DB = 3.0
TYPICAL_DIP_DB = 5.0  # steady noise ripples by less, and holds no syllables
# Shares of the train's own typical syllable. Less is a vowel's second hump, or a burst.
SMALLEST_DIP_SHARE, SMALLEST_AREA_SHARE = 0.25, 0.12
PAUSE_INTERVALS = 2.5  # a longer gap, in median intervals, is a pause
TRIPLET_GAP, TRIPLET_SHARE = 1.5, 0.6  # a ratio to the intervals beside it; a share of triplets
FEWEST_SYLLABLES = 3
CLEAR_DIP_DB, OVER_FLOOR_DB = 10.0, 6.0
# Against the train's own typical syllable and interval.
BREATH_UNDER_DB, COUGH_OVER_DB, BREATH_LENGTH, OFF_BEAT = 8.0, 3.0, 1.5, 1.5


@dataclass(frozen=True)
class Syllables:
    onsets: np.ndarray  # seconds; where each vowel has risen halfway in amplitude
    peaks: np.ndarray  # dB
    dips: np.ndarray  # dB from the lowest level since the last syllable up to this one
    frames: np.ndarray  # (syllables, 2): the run of 10 ms frames in which each vowel is loud
    breaths: np.ndarray  # seconds; the breaths and coughs among them


def syllable_measures(audio: np.ndarray) -> dict[str, float]:
    """Nothing where there are fewer than three syllables. Pauses count only as `pauses`."""
    syllables = find_syllables(audio)
    if len(syllables.onsets) < FEWEST_SYLLABLES:
        return {}
    intervals = np.diff(syllables.onsets)
    fluent = ~_are_pauses(syllables)
    mean = intervals[fluent].mean()
    changes = np.abs(np.diff(intervals))[fluent[1:] & fluent[:-1]]
    return {
        "syllable_rate": 1 / mean,
        "syllable_irregularity": 100 * intervals[fluent].std(ddof=1) / mean,
        "syllable_jitter": 100 * changes.mean() / mean if changes.size else np.nan,
        "syllable_level_sd": syllables.peaks.std(ddof=1),
        "closure_depth": np.median(syllables.dips[1:][fluent]),
        "pauses": 100 * np.sum(intervals[~fluent] - mean) / intervals.sum(),
    }


def _are_pauses(syllables: Syllables) -> np.ndarray:
    """Which intervals are long, hold a breath, or part the train into triplets."""
    intervals = np.diff(syllables.onsets)
    usual = np.median(intervals)
    long = intervals > PAUSE_INTERVALS * usual
    breathed = np.diff(np.searchsorted(syllables.breaths, syllables.onsets)) > 0
    long |= breathed & (intervals > OFF_BEAT * usual)
    padded = np.pad(intervals, 1)
    gaps = intervals > TRIPLET_GAP * np.maximum(padded[:-2], padded[2:]).clip(usual)
    triplets = np.sum(np.diff(np.flatnonzero(np.r_[True, gaps | long, True])) == 3)
    grouped = triplets >= 2 and 3 * triplets >= TRIPLET_SHARE * (len(intervals) + 1)
    return long | (gaps & grouped)


def find_syllables(audio: np.ndarray, contours: Contours | None = None) -> Syllables:
    """The syllables of a train, without its breaths and coughs."""
    level = vowel_level(audio)
    peaks = _peaks(level)
    airy = np.zeros(len(peaks), bool)
    if len(peaks) >= FEWEST_SYLLABLES:
        airy = _are_breaths(level, peaks, contours or contours_of(audio))
    peaks, breaths = _without_strays(peaks[~airy]), peaks[airy] / LEVEL_RATE
    onsets, dips = [], []
    for previous, peak in zip(np.r_[0, peaks], peaks, strict=False):
        amplitude = 10 ** (level[previous : peak + 1] / 20)
        halfway = (amplitude.min() + amplitude[-1]) / 2
        onsets.append(previous + np.flatnonzero(amplitude <= halfway)[-1])
        dips.append(level[peak] - level[previous:peak].min())
    return Syllables(
        np.array(onsets) / LEVEL_RATE, level[peaks], np.array(dips), _frames(level, peaks), breaths
    )


def vowel_level(audio: np.ndarray) -> np.ndarray:
    """Smoothed level in dB, LEVEL_RATE times a second."""
    band = sosfiltfilt(butter(2, VOWEL_BAND_HZ, "bandpass", fs=SAMPLE_RATE, output="sos"), audio)
    step = SAMPLE_RATE // LEVEL_RATE
    power = np.mean(band[: len(band) // step * step].reshape(-1, step) ** 2, axis=1)
    power = gaussian_filter1d(power, SMOOTHING_S * LEVEL_RATE)
    return 10 * np.log10(power + 1e-6 * power.max() + 1e-20)


def _peaks(level: np.ndarray) -> np.ndarray:
    peaks, found = find_peaks(
        level,
        height=level.max() - UNDER_PEAK_DB,
        distance=SHORTEST_INTERVAL_S * LEVEL_RATE,
        prominence=SMALLEST_DIP_DB,
    )
    dip = found["prominences"]
    if np.sum(dip >= CLEAR_DIP_DB) >= FEWEST_SYLLABLES:
        # The longer the gaps and the vowels of a slow train, the more ripples they hold.
        kept = level[peaks] > np.percentile(level, 5) + OVER_FLOOR_DB
        if not kept.any() or np.median(dip[kept]) < TYPICAL_DIP_DB:
            kept = dip >= CLEAR_DIP_DB
        peaks, dip = peaks[kept], dip[kept]
    if not len(peaks) or np.median(dip) < TYPICAL_DIP_DB:
        return peaks[:0]
    amplitude = 10 ** (level / 20)
    area = amplitude[peaks] * peak_widths(amplitude, peaks)[0]
    deep = dip >= SMALLEST_DIP_SHARE * np.percentile(dip, 75)
    return peaks[deep & (area >= SMALLEST_AREA_SHARE * np.median(area[deep]))]


def _frames(level: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    edges = np.column_stack(peak_widths(10 ** (level / 20), peaks)[2:])
    return (edges * FRAME_RATE / LEVEL_RATE).astype(int) + np.array([0, 1])


def _are_breaths(level: np.ndarray, peaks: np.ndarray, contours: Contours) -> np.ndarray:
    """A syllable may lose its voice. It then still has a syllable's length, and keeps the beat."""
    frames = _frames(level, peaks).clip(max=[len(contours.level) - 1, len(contours.level)])
    voiced = np.array([contours.voiced(run) for run in frames])
    typical = voiced if voiced.mean() >= 0.5 else np.ones(len(peaks), bool)
    lengths = np.diff(frames).ravel()
    length = lengths / np.median(lengths[typical])
    loudness = level[peaks] - np.median(level[peaks[typical]])
    beats = np.diff(peaks) / np.median(np.diff(peaks))
    even = np.abs(np.log(np.pad(beats, 1, mode="edge"))) < np.log(OFF_BEAT)
    off_beat = ~(even[:-1] & even[1:])
    long, weak = length > BREATH_LENGTH, loudness < -BREATH_UNDER_DB
    breath = (weak & long) | (~typical & (long | (weak & (off_beat | (length > 1)))))
    cough = ~typical & off_beat & (loudness > COUGH_OVER_DB) & (lengths >= SHORTEST_SOUND / 2)
    return ~voiced & (cough | (breath & (lengths >= SHORTEST_SOUND)))


def _without_strays(peaks: np.ndarray) -> np.ndarray:
    """Drop a lone sound, such as a cough or a click, that a pause parts from either end."""
    if len(peaks) < FEWEST_SYLLABLES:
        return peaks
    gaps = np.diff(peaks)
    paused = gaps > PAUSE_INTERVALS * np.median(gaps)
    return peaks[int(paused[0]) : len(peaks) - int(paused[-1])]
