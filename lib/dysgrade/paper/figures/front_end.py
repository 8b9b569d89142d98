"""The panel that follows one generated word through the front end."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dysgrade.paper.figures.style import BLUE, INK, ORANGE, label

FRAME_S = 0.01


def front_end_panel(figure: Figure, word: Mapping[str, Any]) -> None:
    """`word` is front_end.json."""
    panels = figure.subplots(3, 2, sharex=True)
    (waveform, mfcc, formants), (pitch, intensity, hnr) = panels.T
    _waveform(waveform, word)
    _mfcc(mfcc, word)
    for number, track in enumerate(word["formants_hz"], 1):
        _track(formants, word["tight_s"], np.array(track, float) / 1000, label=f"F{number}")
    formants.legend(loc="upper left", handlelength=0.8, handletextpad=0.3, borderaxespad=0)
    formants.set(title="Formants", ylabel="kHz", xlabel="Time (s)")
    voiced_f0 = np.where(
        np.array(word["voiced"], float) > 0, np.array(word["f0_semitones"], float), np.nan
    )
    _track(pitch, word["wide_s"], voiced_f0)
    pitch.set(title="F0 of the voiced frames", ylabel="Semitones")
    _track(intensity, word["wide_s"], word["intensity_db"])
    intensity.set(title="Intensity", ylabel="dB")
    _track(hnr, word["tight_s"], word["hnr_db"])
    hnr.set(title="Harmonics-to-noise ratio", ylabel="dB", xlabel="Time (s)")
    hnr.set_xlim(0, word["duration_s"])


def _waveform(axes: Axes, word: Mapping[str, Any]) -> None:
    low, high = np.array(word["envelope"], float).T
    for wide, tight in zip(word["wide_s"], word["tight_s"], strict=True):
        axes.axvspan(wide, tight, color=ORANGE, alpha=0.25, linewidth=0)
    axes.axvspan(*word["tight_s"], color=BLUE, alpha=0.18, linewidth=0)
    axes.fill_between(np.linspace(0, word["duration_s"], len(low)), low, high, color=INK, lw=0.3)
    axes.set(title=f"Waveform of \u201c{label(word['text'])}\u201d", ylabel="Amplitude")


def _mfcc(axes: Axes, word: Mapping[str, Any]) -> None:
    """Each coefficient is standardised, since the first would drown the others."""
    mfcc = np.array(word["mfcc"], float)
    shown = (mfcc - mfcc.mean(axis=1, keepdims=True)) / (mfcc.std(axis=1, keepdims=True) + 1e-9)
    start = word["tight_s"][0]
    extent = (start, start + FRAME_S * mfcc.shape[1], -0.5, len(mfcc) - 0.5)
    axes.imshow(
        shown, "RdBu_r", vmin=-3, vmax=3, aspect="auto", origin="lower", extent=extent,
        interpolation="none",
    )  # fmt: skip
    axes.set(title="MFCCs, standardised", ylabel="Coefficient")


def _track(axes: Axes, span: list[float], values: Any, **style: Any) -> None:
    axes.plot(span[0] + FRAME_S * np.arange(len(values)), np.array(values, float), **style)
