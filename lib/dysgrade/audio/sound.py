"""Read a recording or a part of one, check it, and bring it to mono at 16 kHz."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import inf, isnan, nan
from pathlib import Path
from threading import Lock

import numpy as np
import soxr

from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.decoding import BLOCK_FRAMES, LOSSLESS, Source, check_rate, open_source
from dysgrade.audio.decoding import UnusableAudio as UnusableAudio

SHORTEST_S = 0.1
LONGEST_S = 600.0
LONGEST_FILE_S = 3 * 3600.0
OVERSHOOT_S = 0.5  # an end may be rounded up by this much
SILENT_RANGE = 1e-4  # about three steps of 16-bit audio
DEAD_CHANNEL_RATIO = 0.01  # 40 dB under the loudest channel
OPPOSED_CORRELATION = -0.5
EXACT_CODECS = (LOSSLESS, "ulaw", "alaw")  # G.711 is a table, the same in every decoder
FILES_KEPT = 4


@dataclass(frozen=True)
class Sound:
    samples: np.ndarray  # mono float32
    rate: int
    codec: str = LOSSLESS
    bit_rate: int | None = None  # the file's mean, in bits a second; None if lossless
    origin: str = ""  # of lossy audio: the digest of the file's bytes, and which part this is

    def digest(self) -> str:
        """A hash of the samples in any container or, as decoders differ, of lossy bytes."""
        content = self.origin.encode() or str(self.rate).encode() + self.samples.tobytes()
        return hashlib.sha256(content).hexdigest()[:32]

    def resampled(self) -> np.ndarray:
        if self.rate == SAMPLE_RATE:
            return self.samples
        return soxr.resample(self.samples, self.rate, SAMPLE_RATE)


def clip_of(sound: Sound, text: str = "", task: str = "") -> Clip:
    """The sound as every measure receives it, in a study and in `assess`."""
    return Clip(sound.resampled(), text, task, bit_rate=sound.bit_rate)


def read_sound(path: Path, start: float = nan, end: float = nan) -> Sound:
    """A file, or its part from `start` to `end` seconds, at the file's own rate.

    The last few files that gave parts stay decoded, so their further parts cost no decoding.
    """
    start, end = 0.0 if isnan(start) else float(start), inf if isnan(end) else float(end)
    with _readable(path):
        source, origin = _open(path, LONGEST_S) if (start, end) == (0, inf) else _open_once(path)
        first, last = _frames_of(source, start, end)
        _check_length((last - first) / source.rate)
        sound = make_sound(source.read(first, last), source.rate, source.codec)
    return replace(sound, bit_rate=source.bit_rate, origin=origin and f"{origin} {start} {end}")


def read_long_sound(path: Path) -> Sound:
    """A whole visit at 16 kHz, in little more memory than that takes: 230 MB an hour."""
    with _readable(path):
        source, origin = _open_once(path)
        _check_file_length(source)
        _, frames = _frames_of(source, 0, inf)
        edges = [(at, min(at + BLOCK_FRAMES, frames)) for at in range(0, frames, BLOCK_FRAMES)]
        is_mono = source.read(0, 1).shape[1] == 1
        chosen = [0] if is_mono else _voice_channels(_finite(source.read(*e)) for e in edges)
        resampler = soxr.ResampleStream(source.rate, SAMPLE_RATE, 1)
        samples, filled = np.empty(frames * SAMPLE_RATE // source.rate + 1, np.float32), 0
        for first, last in edges:
            mono = _finite(source.read(first, last))[:, chosen].mean(axis=1)
            block = resampler.resample_chunk(mono, last == frames)
            samples[filled : filled + len(block)] = block
            filled += len(block)
    return Sound(_audible(samples[:filled]), SAMPLE_RATE, source.codec, source.bit_rate, origin)


def make_sound(samples: np.ndarray, rate: int, codec: str = LOSSLESS) -> Sound:
    """The mean of the voice's channels, from samples shaped (frames,) or (frames, channels)."""
    check_rate(rate)
    if not len(samples):
        raise UnusableAudio("empty: no samples")
    _check_length(len(samples) / rate)
    channels = _finite(np.asarray(samples, dtype=np.float32).reshape(len(samples), -1))
    mono = channels[:, 0]
    if channels.shape[1] > 1:
        blocks = np.array_split(channels, len(channels) // BLOCK_FRAMES + 1)
        mono = channels[:, _voice_channels(blocks)].mean(axis=1)
    return Sound(np.ascontiguousarray(_audible(mono)), rate, codec)


def _voice_channels(blocks: Iterable[np.ndarray]) -> list[int]:
    """All but the dead ones, and those that would cancel the loudest by opposite polarity."""
    centred = (block - block.mean(axis=0, dtype=np.float64) for block in blocks)
    products = np.sum([np.einsum("ti,tj->ij", block, block) for block in centred], axis=0)
    levels = np.sqrt(products.diagonal())
    loudest = levels.argmax()
    live = levels >= DEAD_CHANNEL_RATIO * levels[loudest]
    opposed = products[loudest] < OPPOSED_CORRELATION * levels * levels[loudest]
    return np.flatnonzero(live & ~opposed).tolist()


def _finite(samples: np.ndarray) -> np.ndarray:
    if not np.isfinite(samples).all():
        raise UnusableAudio("damaged: some samples are not numbers")
    return samples


def _audible(mono: np.ndarray) -> np.ndarray:
    if np.ptp(mono) < SILENT_RANGE:
        raise UnusableAudio("silent: no signal")
    return mono


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_S:
        raise UnusableAudio(f"too long: over {LONGEST_S:g} s; give a start and an end")
    if seconds < SHORTEST_S:
        raise UnusableAudio(f"too short: under {SHORTEST_S:g} s")


def _check_file_length(source: Source) -> None:
    if source.frames > LONGEST_FILE_S * source.rate:
        raise UnusableAudio(f"too long: the file lasts over {LONGEST_FILE_S / 3600:g} hours")


def _frames_of(source: Source, start: float, end: float) -> tuple[int, int]:
    seconds = source.frames / source.rate
    # A plain file that was cut short is sound up to the cut. Another may have lost its middle.
    if end > seconds or not isinstance(source.store, Path):
        source.check_complete()
    if not source.frames:
        raise UnusableAudio("empty: no samples")
    if not 0 <= start < seconds or seconds + OVERSHOOT_S < end < inf:
        edge = f"ends at {end:g}" if 0 <= start < seconds else f"starts at {start:g}"
        raise UnusableAudio(
            f"outside the file: the part {edge} s, and the file lasts {seconds:.2f} s"
        )
    if end <= start:
        raise UnusableAudio(f"empty: the part starts at {start:g} s and ends at {end:g} s")
    return round(start * source.rate), round(min(end * source.rate, source.frames))


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        if not path.is_file():
            raise UnusableAudio("missing: no such file")
        if path.stat().st_size == 0:
            raise UnusableAudio("empty: the file has no bytes")
        yield
    except PermissionError:
        raise UnusableAudio("unreadable: permission denied") from None


def _open(path: Path, longest_s: float) -> tuple[Source, str]:
    """The audio and, if it is lossy, the digest of its bytes."""
    source = open_source(path, longest_s)
    if not isinstance(source.store, Path):  # so its decoding may have stopped early
        _check_file_length(source)
        if source.frames > longest_s * source.rate:
            _check_length(inf)
    if source.codec in EXACT_CODECS:
        return source, ""
    with path.open("rb") as file:
        return source, hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class _Kept:
    opened: tuple[Source, str] | None = None
    reason: str = ""
    lock: Lock = field(default_factory=Lock)


@lru_cache(FILES_KEPT)
def _kept(path: Path, *stamps: int) -> _Kept:
    return _Kept()


def _open_once(path: Path) -> tuple[Source, str]:
    status = path.stat()
    kept = _kept(path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    with kept.lock:
        if not (kept.opened or kept.reason):
            try:
                kept.opened = _open(path, LONGEST_FILE_S)
            except UnusableAudio as error:
                kept.reason = str(error)
    if kept.opened is None:
        raise UnusableAudio(kept.reason)
    return kept.opened
