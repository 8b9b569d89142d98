"""The segmental and suprasegmental tracks, and their functionals."""

import numpy as np
import parselmouth
from parselmouth import praat

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.spectra import HOP, deltas, mfcc

STEP_S = HOP / SAMPLE_RATE
PITCH_FLOOR_HZ = 75.0
PITCH_CEILING_HZ = 600.0
SILENT_HNR_DB = -100.0  # Praat marks a silent frame with -200
MFCCS, FORMANTS, HNR = slice(0, 13), slice(39, 42), 42  # columns of the segmental track
PERCENTILES = np.array([0.1, 0.5, 0.9])


def tracks(clip: Clip, window_s: float | None, undefined_as_zero: bool) -> Row:
    tight, wide = clip.span("tight"), clip.span("wide")
    cut = round(window_s * SAMPLE_RATE) if window_s else None
    segmental = segmental_track(tight[:cut], undefined_as_zero)
    suprasegmental = suprasegmental_track(wide[:cut], undefined_as_zero)

    f0, voicing, intensity = suprasegmental.T
    voiced_f0 = np.where(voicing == 1, f0, np.nan)
    statistics = functionals(np.column_stack([voiced_f0, voicing, intensity]))
    f0_range = np.fmax.reduce(voiced_f0) - np.fmin.reduce(voiced_f0)
    spans_s = [len(tight) / SAMPLE_RATE, len(wide) / SAMPLE_RATE]
    prosody = np.concatenate([statistics.ravel(), spans_s, [statistics[1, 0], f0_range]])
    arrays = {
        "segmental": segmental,
        "suprasegmental": suprasegmental,
        "segmental_functionals": functionals(segmental).ravel(),
        "suprasegmental_functionals": np.nan_to_num(prosody) if undefined_as_zero else prosody,
    }
    return {name: values.astype(np.float32) for name, values in arrays.items()}


def segmental_track(audio: np.ndarray, undefined_as_zero: bool = False) -> np.ndarray:
    """(frames, 43): 13 MFCCs, their deltas and double deltas, F1 to F3 in Hz, and HNR in dB."""
    cepstra = mfcc(audio)
    slopes = deltas(cepstra)
    sound, grid = _sound(audio), np.arange(len(cepstra)) * STEP_S
    try:
        formant = sound.to_formant_burg(STEP_S, 5, 5500, 0.025, 50)
        harmonicity = sound.to_harmonicity_cc(STEP_S, PITCH_FLOOR_HZ, 0.1, 1.0)
    except parselmouth.PraatError:  # too short to analyse
        praat_rows = np.full((len(grid), 4), np.nan)
    else:
        hertz = [praat.call(formant, "To Matrix", number).values[0] for number in (1, 2, 3)]
        formants = [_read(formant, np.where(f > 0, f, np.nan), grid) for f in hertz]
        hnr = harmonicity.values[0]
        # The original interpolates towards the -200 dB marks before it drops them.
        hnr = _read(harmonicity, hnr if undefined_as_zero else _audible(hnr), grid)
        praat_rows = np.column_stack([*formants, _audible(hnr)])
    track = np.column_stack([cepstra, slopes, deltas(slopes), praat_rows])
    return np.nan_to_num(track) if undefined_as_zero else track


def suprasegmental_track(audio: np.ndarray, undefined_as_zero: bool = False) -> np.ndarray:
    """(frames, 3): F0 in semitones from 100 Hz (0 when unvoiced), voicing, intensity in dB."""
    sound = _sound(audio)
    track = np.full((len(audio) // HOP + 1, 3), np.nan)
    try:
        pitch = sound.to_pitch(STEP_S, PITCH_FLOOR_HZ, PITCH_CEILING_HZ)
        intensity = sound.to_intensity(PITCH_FLOOR_HZ, STEP_S)
    except parselmouth.PraatError:  # too short to analyse
        pass
    else:
        # The original puts Praat's frame j in column j, about two frames early.
        times = pitch.xs() if undefined_as_zero else np.arange(len(track)) * STEP_S
        frequency = pitch.selected_array["frequency"]
        hertz = _read(pitch, np.where(frequency > 0, frequency, np.nan), times)
        analysed = _read(pitch, np.ones(len(frequency)), times)
        track[: len(times), 0] = analysed * np.nan_to_num(12 * np.log2(hertz / 100))
        track[: len(times), 1] = analysed * np.isfinite(hertz)
        track[: len(times), 2] = _read(intensity, intensity.values[0], times)
    return np.nan_to_num(track) if undefined_as_zero else track


def functionals(track: np.ndarray) -> np.ndarray:
    """(channels, 5): mean, deviation and three percentiles over each channel's defined frames."""
    counts = np.isfinite(track).sum(axis=0)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(track, axis=0) / counts
        deviation = np.sqrt(np.nansum((track - mean) ** 2, axis=0) / counts)
    # np.nanpercentile loops over channels, and would cost as much as Praat's whole analysis.
    ordered, position = np.sort(track, axis=0), PERCENTILES[:, None] * np.maximum(counts - 1, 0)
    below = np.take_along_axis(ordered, np.floor(position).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(position).astype(int), axis=0)
    return np.vstack([mean, deviation, below + position % 1 * (above - below)]).T


def _sound(audio: np.ndarray) -> parselmouth.Sound:
    return parselmouth.Sound(audio.astype(np.float64), SAMPLE_RATE)


def _audible(hnr: np.ndarray) -> np.ndarray:
    return np.where(hnr > SILENT_HNR_DB, hnr, np.nan)


def _read(analysis: parselmouth.Sampled, values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Praat's linear interpolation, for all times at once.

    The nearer frame must be defined, and stands alone where the farther one is not.
    """
    position = (times - analysis.x1) / analysis.dx + 1
    if isinstance(analysis, parselmouth.Vector):  # these include the outer edges of their frames
        first = analysis.x1 - 0.5 * analysis.dx
        inside = (times >= first) & (times <= first + analysis.nx * analysis.dx)
        position = np.where(inside, position.clip(1, analysis.nx), 0)
    left = np.floor(position).astype(int)
    phase = position - left
    padded = np.concatenate([[np.nan], values, [np.nan]])
    near = padded.take(left + (phase >= 0.5), mode="clip")
    far = padded.take(left + (phase < 0.5), mode="clip")
    return np.where(np.isnan(far), near, near + np.minimum(phase, 1 - phase) * (far - near))
