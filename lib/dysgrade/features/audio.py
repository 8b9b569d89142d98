"""Decode a recording, check it, and bring it to mono at 16 kHz."""

import hashlib
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path

import numpy as np
import soundfile
import soxr

from dysgrade.errors import UserError
from dysgrade.features.clip import SAMPLE_RATE

SHORTEST_S = 0.1
LONGEST_S = 600.0
RATES_HZ = range(4_000, 384_001)
SILENT_RANGE = 1e-4  # about three steps of 16-bit audio
DEAD_CHANNEL_RATIO = 0.01  # 40 dB under the loudest channel
# soundfile reports damage that PyAV plays through, so PyAV reads only what soundfile cannot.
CONTAINER_SUFFIXES = (".m4a", ".mp4", ".aac", ".3gp", ".webm", ".amr")


class UnusableAudio(UserError):
    """The message is the reason for an exclusion, and holds no path."""


@dataclass(frozen=True)
class Sound:
    samples: np.ndarray  # mono float32, at the file's own rate
    rate: int
    codec: str = "lossless"

    def digest(self) -> str:
        """Equal for the same samples in any container."""
        return hashlib.sha256(str(self.rate).encode() + self.samples.tobytes()).hexdigest()[:32]

    def resampled(self) -> np.ndarray:
        if self.rate == SAMPLE_RATE:
            return self.samples
        return soxr.resample(self.samples, self.rate, SAMPLE_RATE)


def read_sound(path: Path, start: float = nan, end: float = nan) -> Sound:
    """A file, or its part from `start` to `end` seconds."""
    if not path.is_file():
        raise UnusableAudio("missing: no such file")
    if path.stat().st_size == 0:
        raise UnusableAudio("empty: the file has no bytes")
    decode = _decode_container if path.suffix.lower() in CONTAINER_SUFFIXES else _decode_file
    return make_sound(*decode(path, 0.0 if isnan(start) else start, np.inf if isnan(end) else end))


def make_sound(samples: np.ndarray, rate: int, codec: str = "lossless") -> Sound:
    """Check samples, shaped (frames,) or (frames, channels), and average the live channels."""
    if rate not in RATES_HZ:
        raise UnusableAudio(f"unreadable: a sample rate of {rate} Hz")
    if not len(samples):
        raise UnusableAudio("empty: no samples")
    _check_length(len(samples) / rate)
    if len(samples) < SHORTEST_S * rate:
        raise UnusableAudio(f"too short: under {SHORTEST_S:g} s")
    channels = np.asarray(samples, dtype=np.float32).reshape(len(samples), -1)
    if not np.isfinite(channels).all():
        raise UnusableAudio("damaged: some samples are not numbers")
    mono = channels[:, 0]
    if channels.shape[1] > 1:
        levels = channels.std(axis=0)
        mono = channels[:, levels >= DEAD_CHANNEL_RATIO * levels.max()].mean(axis=1)
        if mono.std() < DEAD_CHANNEL_RATIO * levels.max():  # opposite polarities cancelled
            mono = channels[:, levels.argmax()]
    if np.ptp(mono) < SILENT_RANGE:
        raise UnusableAudio("silent: no signal")
    return Sound(np.ascontiguousarray(mono), rate, codec)


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_S:
        raise UnusableAudio(f"too long: over {LONGEST_S:g} s; give a start and an end")


def _decode_file(path: Path, start: float, end: float) -> tuple[np.ndarray, int, str]:
    try:
        with soundfile.SoundFile(path) as file:
            rate = file.samplerate
            first, last = round(start * rate), round(min(end * rate, file.frames))
            if first >= last and file.frames:
                raise UnusableAudio("empty: the part lies outside the file")
            _check_length((last - first) / rate)
            file.seek(first)
            samples = file.read(last - first, dtype="float32", always_2d=True)
            lossless = file.subtype.startswith(("PCM", "FLOAT", "DOUBLE"))
            return samples, rate, "lossless" if lossless else file.subtype.lower()
    except soundfile.LibsndfileError as error:
        raise UnusableAudio(f"unreadable: {error.error_string.strip()}") from None


def _decode_container(path: Path, start: float, end: float) -> tuple[np.ndarray, int, str]:
    import av

    try:
        # A file object and no protocols, so that a playlist cannot point at anything else.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise UnusableAudio("unreadable: no audio track")
            stream = container.streams.audio[0]
            stream.codec_context.options = {"err_detect": "explode"}
            to_float = av.AudioResampler(format="fltp")
            rate, position, blocks = stream.rate, 0, []
            for frame in container.decode(stream):
                rate = frame.sample_rate
                for block in to_float.resample(frame):
                    first = max(0, round(start * rate) - position)
                    last = round(min(end * rate - position, block.samples))
                    blocks.append(block.to_ndarray().T[first : max(first, last)].copy())
                    position += block.samples
                _check_length(min(position / rate, end) - start)
                if position >= end * rate:
                    break
            codec = stream.codec_context.codec
            samples = np.concatenate(blocks) if blocks else np.zeros(0)
            return samples, rate, codec.name if codec.lossy else "lossless"
    except av.FFmpegError as error:
        raise UnusableAudio(f"unreadable: {error.strerror}") from None
