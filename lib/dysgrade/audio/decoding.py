"""Turn a file into frames, with the decoder that suits its content.

libsndfile reads the formats that it knows, because it reports damage that FFmpeg plays through.
FFmpeg reads the rest, and MP3, which libsndfile cuts to a length that it has only estimated.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any
from weakref import finalize

import numpy as np
import soundfile

from dysgrade.audio.file_headers import head_of, outlasts_header
from dysgrade.errors import UserError

LOSSLESS = "lossless"
RATES_HZ = range(4_000, 384_001)
BLOCK_FRAMES = 2**18
MOST_BYTES_IN_MEMORY = 2**26  # of one decoded file; a longer one goes to a temporary file
LARGEST_DECODED_GB = 16
MISSING_S, MISSING_SHARE = 0.25, 0.01  # what padding and rounding can explain
SNDFILE_SIGNATURES = (
    b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"caff", b"NIST", b".snd",
)  # fmt: skip
UNSTATED_BYTES = 0x7F000000  # a writer that cannot seek states a size of 2 or 4 GB
UNSTATED_FRAMES = 2**62
NSP_FRAMES = slice(44, 48)  # where Kay's header counts them
MOST_BAD_PACKETS = 4
CHANGES_MIDWAY = "damaged: its sample rate or channels change midway"


class UnusableAudio(UserError):
    """The message is the reason for an exclusion, and holds no path."""


@dataclass(frozen=True)
class Source:
    """A file's audio, of which any part can be read at once."""

    rate: int
    frames: int
    codec: str
    bit_rate: int | None
    stated_s: float  # what the header promises, or 0
    store: Path | _Spool

    def read(self, first: int, last: int) -> np.ndarray:
        """The samples as float32, shaped (frames, channels)."""
        if isinstance(self.store, _Spool):
            return self.store.read(first, last)
        with _sndfile_errors(), _Sndfile(self.store) as file:
            file.seek(first)
            samples = file.read(last - first, dtype="float32", always_2d=True)
        if len(samples) < last - first:
            raise _incomplete((first + len(samples)) / self.rate, self.frames / self.rate)
        return samples

    def check_complete(self) -> None:
        seconds = self.frames / self.rate
        if self.stated_s - seconds > max(MISSING_S, MISSING_SHARE * self.stated_s):
            raise _incomplete(seconds, self.stated_s)


def open_source(path: Path, longest_s: float) -> Source:
    """A source of the file's samples.

    Plain audio stays in its file. The rest is decoded now, and stops just past `longest_s`.
    """
    head = head_of(path)
    if outlasts_header(path):
        if head.startswith(b"fLaC"):
            return _from_ffmpeg(path, longest_s)
        if not head.startswith(b"RIFF"):
            raise UnusableAudio("damaged: it holds more audio than its header states")
        return _from_ffmpeg(path, longest_s, ignore_length="1")
    if head.startswith(SNDFILE_SIGNATURES):
        try:
            file = _Sndfile(path)
        except soundfile.LibsndfileError:  # such as Kay's NSP, or video in Ogg
            return _from_ffmpeg(path, longest_s)
        with _sndfile_errors(), file:
            if not file.subtype.startswith("MPEG"):
                return _from_sndfile(path, file, longest_s)
    return _from_ffmpeg(path, longest_s)


def check_rate(rate: int) -> None:
    if rate not in RATES_HZ:
        raise UnusableAudio(f"unreadable: a sample rate of {rate} Hz")


def _incomplete(seconds: float, stated_s: float) -> UnusableAudio:
    return UnusableAudio(
        f"damaged: its header states {stated_s:.1f} s, and it holds {seconds:.1f} s"
    )


class _Spool:
    """Decoded frames. Their temporary file has no name, so not even a crash leaves it behind."""

    def __init__(self, blocks: Iterable[tuple[np.ndarray, int]], longest_s: float) -> None:
        self._file, self._lock = SpooledTemporaryFile(MOST_BYTES_IN_MEMORY), Lock()  # noqa: SIM115
        finalize(self, self._file.close)
        self.frames = self.rate = self._channels = 0
        for block, rate in blocks:
            check_rate(rate)
            if self.frames and (rate, block.shape[1]) != (self.rate, self._channels):
                raise UnusableAudio(CHANGES_MIDWAY)
            self.rate, self._channels = rate, block.shape[1]
            self._file.write(block.tobytes())
            self.frames += len(block)
            if self._file.tell() > LARGEST_DECODED_GB * 10**9:
                raise UnusableAudio(f"too long: over {LARGEST_DECODED_GB} GB when decoded")
            if self.frames > longest_s * rate:
                break
        if not self.frames:
            raise UnusableAudio("empty: no samples")

    def read(self, first: int, last: int) -> np.ndarray:
        samples = np.empty((last - first, self._channels), dtype=np.float32)
        with self._lock:
            self._file.seek(first * samples.itemsize * self._channels)
            self._file.readinto(samples.data)
        return samples


def _descriptor(path: Path) -> int:
    """Given a name, both libraries would guess from its suffix."""
    return os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))


class _Sndfile(soundfile.SoundFile):
    def __init__(self, path: Path) -> None:
        super().__init__(_descriptor(path))

    def seekable(self) -> bool:
        """Else soundfile seeks after each read, which fails at the end of a piped FLAC."""
        return False


@contextmanager
def _sndfile_errors() -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise UnusableAudio(f"unreadable: {error.error_string.strip()}") from None


def _from_sndfile(path: Path, file: _Sndfile, longest_s: float) -> Source:
    rate, stated_s = file.samplerate, _stated_frames(path, file) / file.samplerate
    check_rate(rate)
    is_plain = file.subtype.startswith(("PCM", "FLOAT", "DOUBLE"))
    if is_plain and file.frames < UNSTATED_FRAMES:
        return Source(rate, file.frames, LOSSLESS, None, stated_s, path)

    def blocks() -> Iterator[tuple[np.ndarray, int]]:
        while len(block := file.read(BLOCK_FRAMES, dtype="float32", always_2d=True)):
            yield block, rate

    spool = _Spool(blocks(), longest_s)
    if is_plain or file.subtype.startswith(("ALAC", "DWVW")):
        return Source(rate, spool.frames, LOSSLESS, None, stated_s, spool)
    coded_bytes = path.stat().st_size
    if file.format == "OGG":  # its code books and cover art can outweigh a short recording
        with _ffmpeg(path) as (container, stream):
            coded_bytes = sum(packet.size for packet in container.demux(stream))
    bit_rate = round(8 * coded_bytes * rate / spool.frames)
    return Source(rate, spool.frames, file.subtype.lower(), bit_rate, stated_s, spool)


def _stated_frames(path: Path, file: _Sndfile) -> float:
    """libsndfile counts the frames that are there, and only logs a header that promises more."""
    if file.format == "NIST" and (count := re.search(rb"sample_count -i (\d+)", head_of(path))):
        return int(count[1])
    mismatch = r"(?:data|SSND|Data Size|Riff size|riff) +: (\d+) \(should be ([1-9]\d*)\)"
    if (sizes := re.search(mismatch, file.extra_info)) and int(sizes[1]) < UNSTATED_BYTES:
        return file.frames * int(sizes[1]) / int(sizes[2])
    return file.frames if file.frames < UNSTATED_FRAMES else 0


@contextmanager
def _ffmpeg(path: Path, **options: str) -> Iterator[tuple[Any, Any]]:
    """The container and its first audio stream."""
    import av

    # No protocols, so that a playlist cannot point at anything else.
    options["protocol_whitelist"] = "none"
    try:
        with (
            os.fdopen(_descriptor(path), "rb") as file,
            av.open(file, "r", options=options) as container,
        ):
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise UnusableAudio("unreadable: no audio track in a known format")
            yield container, container.streams.audio[0]
    except av.FFmpegError as error:
        raise UnusableAudio(f"unreadable: {error.strerror}") from None


def _from_ffmpeg(path: Path, longest_s: float, **options: str) -> Source:
    import av

    coded_bytes = 0

    def blocks() -> Iterator[tuple[np.ndarray, int]]:
        """A bad packet is damage only amid audio: at either end it is a tag or half a frame."""
        nonlocal coded_bytes
        to_float, bad_packets, has_gap = av.AudioResampler(format="fltp"), 0, False
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames, bad_packets, has_gap = [], bad_packets + 1, coded_bytes > 0
            else:
                coded_bytes += packet.size
            if bad_packets > MOST_BAD_PACKETS or (has_gap and frames and packet.size):
                raise UnusableAudio("damaged: some of its audio cannot be decoded")
            for frame in frames:
                try:
                    yield from ((b.to_ndarray().T, b.rate) for b in to_float.resample(frame))
                except ValueError:
                    raise UnusableAudio(CHANGES_MIDWAY) from None

    with _ffmpeg(path, **options) as (container, stream):
        stream.codec_context.options = {"err_detect": "explode"}
        stated_s = _stated_seconds(path, container, stream)
        spool, codec = _Spool(blocks(), longest_s), stream.codec_context.codec
    if codec.lossless:
        return Source(spool.rate, spool.frames, LOSSLESS, None, stated_s, spool)
    bit_rate = round(8 * coded_bytes * spool.rate / spool.frames)
    return Source(spool.rate, spool.frames, codec.canonical_name, bit_rate, stated_s, spool)


def _stated_seconds(path: Path, container: Any, stream: Any) -> float:
    """0 for a bare stream, whose duration FFmpeg estimates from its first packets."""
    name = container.format.name.partition(",")[0]
    if name == "nsp":
        return int.from_bytes(head_of(path)[NSP_FRAMES], "little") / stream.codec_context.rate
    counts_frames = name == "mp3" and re.search(rb"Xing|Info|VBRI", head_of(path)[:64])
    if stream.duration and (counts_frames or name in ("mov", "flac")):
        return float(stream.duration * stream.time_base)
    if container.duration and name == "matroska" and len(container.streams) == 1:
        return container.duration / 1e6
    return 0.0
