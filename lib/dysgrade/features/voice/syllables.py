"""The rate and regularity of a train such as pa-pa-pa, from the loudness of its vowels."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import butter, find_peaks, peak_widths, sosfiltfilt

from dysgrade.audio.clip import SAMPLE_RATE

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
FEWEST_SYLLABLES = 3


@dataclass(frozen=True)
class Syllables:
    onsets: np.ndarray  # seconds; where each vowel has risen halfway in amplitude
    peaks: np.ndarray  # dB
    dips: np.ndarray  # dB from the lowest level since the last syllable up to this one


def syllable_measures(audio: np.ndarray) -> dict[str, float]:
    """Nothing where there are fewer than three syllables. Pauses count only as `pauses`."""
    syllables = find_syllables(audio)
    if len(syllables.onsets) < FEWEST_SYLLABLES:
        return {}
    intervals = np.diff(syllables.onsets)
    fluent = intervals <= PAUSE_INTERVALS * np.median(intervals)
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


def find_syllables(audio: np.ndarray) -> Syllables:
    level = vowel_level(audio)
    peaks = _peaks(level)
    onsets, dips = [], []
    for previous, peak in zip(np.r_[0, peaks], peaks, strict=False):
        amplitude = 10 ** (level[previous : peak + 1] / 20)
        halfway = (amplitude.min() + amplitude[-1]) / 2
        onsets.append(previous + np.flatnonzero(amplitude <= halfway)[-1])
        dips.append(level[peak] - level[previous:peak].min())
    return Syllables(np.array(onsets) / LEVEL_RATE, level[peaks], np.array(dips))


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
    if not len(peaks) or np.median(found["prominences"]) < TYPICAL_DIP_DB:
        return peaks[:0]
    amplitude = 10 ** (level / 20)
    dip, area = found["prominences"], amplitude[peaks] * peak_widths(amplitude, peaks)[0]
    deep = dip >= SMALLEST_DIP_SHARE * np.percentile(dip, 75)
    return _without_strays(peaks[deep & (area >= SMALLEST_AREA_SHARE * np.median(area[deep]))])


def _without_strays(peaks: np.ndarray) -> np.ndarray:
    """Drop a lone sound, such as a cough or a click, that a pause parts from either end."""
    if len(peaks) < FEWEST_SYLLABLES:
        return peaks
    gaps = np.diff(peaks)
    paused = gaps > PAUSE_INTERVALS * np.median(gaps)
    return peaks[int(paused[0]) : len(peaks) - int(paused[-1])]
