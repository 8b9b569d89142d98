"""What a file's first bytes say: which format it is, and whether its stated length holds."""

import re
import struct
from math import ceil, inf
from pathlib import Path
from typing import BinaryIO

HEAD_BYTES = 4096
LONGEST_STRAY_TAIL = 4096  # bytes; some editors leave a few after the audio
MOST_CHUNKS = 1000


def head_of(path: Path) -> bytes:
    """The first bytes after any ID3 tag, which taggers put before MP3 and FLAC alike."""
    with path.open("rb") as file:
        tag = file.read(10)
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
        file.seek(len(tag) + size if tag.startswith(b"ID3") else 0)
        return file.read(HEAD_BYTES)


def outlasts_header(path: Path) -> bool:
    """Whether a WAV, AIFF or FLAC goes on past its stated length, as after a recorder's crash."""
    with path.open("rb") as file:
        signature = file.read(12)[:4]
        if signature == b"fLaC":
            return path.stat().st_size > _largest_flac(file) + LONGEST_STRAY_TAIL
        order = {b"RIFF": "<", b"FORM": ">"}.get(signature)
        if order is None or (end := _stated_end(file, order)) is None:
            return False
        left = path.stat().st_size - end
        file.seek(end)
        tail = file.read(2**20)
    if left <= LONGEST_STRAY_TAIL or tail.startswith(b"ID3") or not tail.strip(b"\0"):
        return False
    # Writers disagree on the byte that pads a chunk of odd length.
    chunks = (struct.unpack_from(f"{order}4sI", tail, padding) for padding in (0, 1))
    return not any(re.fullmatch(rb"[ -~]{4}", name) and size <= left for name, size in chunks)


def _stated_end(file: BinaryIO, order: str) -> int | None:
    for _ in range(MOST_CHUNKS):
        if len(header := file.read(8)) < 8:
            break
        name, size = struct.unpack(f"{order}4sI", header)
        if name == b"data" or (name == b"SSND" and size):  # libsndfile mends an AIFF's 0
            return file.tell() + size
        file.seek(size + size % 2, 1)
    return None


def _largest_flac(file: BinaryIO) -> float:
    """The bytes that its stated samples would take if every block were its largest."""
    file.seek(8)
    info = file.read(18)
    block, largest = int.from_bytes(info[:2]), int.from_bytes(info[7:10])
    samples = int.from_bytes(info[13:]) % 2**36
    if not (block and largest and samples):
        return inf
    file.seek(4)
    for _ in range(MOST_CHUNKS):
        header = int.from_bytes(file.read(4))
        file.seek(header % 2**24, 1)
        if header >> 31:  # the last block of metadata
            break
    return file.tell() + ceil(samples / block) * largest
