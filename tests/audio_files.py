"""Audio files as recorders, browsers and pipes write them."""

import io
import struct

import av
import numpy as np
import soundfile

RATE = 16_000


def voice(seconds=3.0, seed=0):
    """120 Hz and its harmonics, on the steps of 16-bit audio."""
    time = np.arange(round(seconds * RATE)) / RATE
    samples = sum(np.sin(2 * np.pi * 120 * k * time) / k for k in range(1, 20)) / 8
    samples += np.random.default_rng(seed).normal(0, 1e-3, len(time))
    return (np.int16(samples * 2**15) / 2**15).astype(np.float32)


def by_sndfile(samples, container="WAV", subtype="PCM_16"):
    content = io.BytesIO()
    soundfile.write(content, samples, RATE, subtype, format=container)
    return content.getvalue()


def by_ffmpeg(samples, container, codec, muxing=None, tags=(), **coding):
    content = io.BytesIO()
    with av.open(content, "w", container, options=muxing) as output:
        output.metadata.update(tags)
        track = output.add_stream(codec, RATE, coding, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([samples]), "flt", "mono")
        frame.rate, frame.pts = RATE, 0
        for given in (frame, None):
            output.mux(track.encode(given))
    return content.getvalue()


def wav_stating(samples, data_bytes):
    content = bytearray(by_sndfile(samples))
    struct.pack_into("<I", content, 4, min(data_bytes + 36, 2**32 - 1))
    struct.pack_into("<I", content, 40, data_bytes)
    return content


def flac_stating(content, frames):
    return content[:22] + frames.to_bytes(4) + content[26:]


def kay_nsp(samples):
    data = (samples * 2**15).astype("<i2").tobytes()
    header = struct.pack("<20sIIhh", b"Mar 04 10:00:00 2024", RATE, len(samples), 9000, -1)
    chunks = struct.pack("<4sI32s4sI", b"HEDR", 32, header, b"SDA_", len(data)) + data
    return struct.pack("<8sI", b"FORMDS16", len(chunks)) + chunks
