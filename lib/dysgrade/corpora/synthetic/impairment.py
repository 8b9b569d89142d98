"""Simulated impairment of a spoken word. It exercises the measures and is not dysarthria."""

import numpy as np
from scipy.fft import irfft, rfft
from scipy.ndimage import gaussian_filter1d

RATE_HZ = 16_000
FRAME = 512  # samples
HOP = FRAME // 4
WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)
TRACT_QUEFRENCIES = 30  # under the shortest pitch period
LONGEST_BLUR_S = 0.07


def impair(
    audio: np.ndarray, severity: float, rng: np.random.Generator, slowing: float = 0.6
) -> np.ndarray:
    """16 kHz speech made slow, slurred, breathy and unsteady, at the same level.

    Severity runs from 0, which changes nothing, to 1.
    """
    if severity <= 0 or not audio.any():
        return audio.astype(np.float32)
    speech = stretch(audio.astype(np.float32), 1 + slowing * severity)
    speech = _tremble(_slur(speech, severity, rng), severity, rng)
    return (speech * audio.std() / speech.std()).astype(np.float32)


def stretch(audio: np.ndarray, factor: float) -> np.ndarray:
    """The audio lengthened at the same pitch, by waveform-similarity overlap-add."""
    hop, reach = FRAME // 2, RATE_HZ // 160
    source = np.pad(audio, (hop + reach, 3 * FRAME))
    length = round(len(audio) * factor)
    output = np.zeros(length + 2 * FRAME, np.float32)
    start = reach - hop
    for position in range(0, length + hop, hop):
        earliest = round(position / factor)
        continuation = source[start + hop : start + hop + FRAME] if position else source[:FRAME]
        fit = np.correlate(source[earliest : earliest + FRAME + 2 * reach], continuation)
        start = earliest + (int(fit.argmax()) if fit.any() else reach)
        output[position : position + FRAME] += WINDOW * source[start : start + FRAME]
    return output[hop : hop + length]


def _slur(audio: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """Let each sound's resonances run into its neighbours', and add breath."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(audio, FRAME), FRAME)[::HOP]
    spectra = rfft(frames * WINDOW)
    magnitudes = np.abs(spectra)
    cepstra = irfft(np.log(magnitudes + 1e-4 * magnitudes.max()))
    cepstra[:, TRACT_QUEFRENCIES : 1 - TRACT_QUEFRENCIES] = 0
    tract_gains = rfft(cepstra).real
    shapes = tract_gains - tract_gains.mean(axis=1, keepdims=True)

    loudness = np.linalg.norm(spectra, axis=1)
    target = _blur(shapes * loudness[:, None], severity) / (
        _blur(loudness[:, None], severity) + 1e-9
    )
    change = severity * (target - shapes)
    phases = 2 * np.pi * rng.random(spectra.shape, np.float32)
    breath = np.exp(tract_gains) * (np.cos(phases) + 1j * np.sin(phases))
    slurred = (spectra + 0.6 * severity * breath) * np.exp(change)
    slurred *= (loudness / (np.linalg.norm(slurred, axis=1) + 1e-12))[:, None]

    output = np.zeros(len(audio) + 2 * FRAME)
    for index, frame in enumerate(irfft(slurred) * WINDOW):
        output[index * HOP : index * HOP + FRAME] += frame
    return output[FRAME:-FRAME]


def _blur(rows: np.ndarray, severity: float) -> np.ndarray:
    return gaussian_filter1d(rows, LONGEST_BLUR_S * RATE_HZ / HOP * max(severity, 0.2), axis=0)


def _tremble(audio: np.ndarray, severity: float, rng: np.random.Generator) -> np.ndarray:
    """A tremor of pitch and loudness at a few hertz."""
    samples = np.arange(len(audio))
    step = 2 * np.pi * rng.uniform(4, 7) / RATE_HZ
    wave = np.sin(step * samples + rng.uniform(0, 2 * np.pi))
    shifted = np.interp(samples + 0.04 * severity / step * wave, samples, audio)
    return shifted * (1 + 0.3 * severity * wave)
