"""Slow tremor and flutter, from the period and the amplitude of each glottal cycle."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import median_filter
from scipy.signal import welch

from dysgrade.audio.clip import SAMPLE_RATE

CONTOUR_RATE = 200  # Hz
# Windows of one second put the bins on whole hertz, whatever the vowel's length.
WINDOW = CONTOUR_RATE
BANDS_HZ = {"tremor": (3, 8), "flutter": (9, 14)}
STRAY_PERIOD = 0.1  # a cycle this far from the median of its five neighbours is a misplaced pulse


def tremor(audio: np.ndarray, pulses: np.ndarray, periods: tuple[float, float]) -> dict[str, float]:
    """Each band's depth in percent: that of the sinusoidal modulation with the same power.

    `pulses` are times and `periods` the shortest and longest cycle, in seconds.
    Nothing is returned for less than a second of voice.
    """
    period = np.diff(pulses)
    regular = np.abs(period / median_filter(period, 5, mode="mirror") - 1) < STRAY_PERIOD
    cycle = regular & (period >= periods[0]) & (period <= periods[1])
    # Joining the cycles end to end closes the voice breaks, which are measured on their own.
    times = np.cumsum(np.where(period <= periods[1], period, 0))[cycle]
    if period[cycle].sum() < 1 or times[-1] - times[0] < 1:
        return {}
    energy = np.interp(pulses * SAMPLE_RATE, np.arange(len(audio)), np.cumsum(audio**2))
    contours = {"f0": 1 / period, "amplitude": np.sqrt(np.diff(energy) + 1e-12)}
    grid = np.arange(times[0], times[-1], 1 / CONTOUR_RATE)
    depths = {}
    for name, values in contours.items():
        contour = PchipInterpolator(times, np.log(values[cycle]))(grid)
        hz, density = welch(
            contour, CONTOUR_RATE, nperseg=WINDOW, noverlap=WINDOW * 3 // 4, detrend="linear"
        )
        for band, (low, high) in BANDS_HZ.items():
            power = density[(hz > low - 0.5) & (hz < high + 0.5)].sum() * hz[1]
            depths[f"{name}_{band}"] = 100 * np.sqrt(2 * power)
    return depths
