import hashlib
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
import soxr

from audio_files import RATE, by_ffmpeg, by_sndfile, flac_stating, kay_nsp, voice, wav_stating
from dysgrade.audio.sound import UnusableAudio, make_sound, read_long_sound, read_sound

VOICE = voice()
WAV, FLAC = by_sndfile(VOICE), by_sndfile(VOICE, "FLAC")
LOSSLESS = {
    "wav": WAV,
    "flac": FLAC,
    "unfinished wav": wav_stating(VOICE, 0),
    "wav that stopped updating its header": wav_stating(VOICE, RATE),
    "piped wav": wav_stating(VOICE, 2**32 - 1),
    "wav piped by sox": wav_stating(VOICE, 0x7FFFF000),
    "wav with a long chunk after it": WAV + b"iXML" + (9000).to_bytes(4, "little") + b"x" * 9000,
    "wav with a tag after it": WAV + b"ID3\3" + b"x" * 9000,
    "padded wav": WAV + bytes(9000),
    "piped flac": flac_stating(FLAC, 0),
    "flac that states too little": flac_stating(FLAC, RATE),
    "tagged flac": b"ID3\3\0\0\0\0\1\0" + bytes(128) + FLAC,
    "aiff": by_sndfile(VOICE, "AIFF"),
    "sphere": by_sndfile(VOICE, "NIST"),
    "alac": by_ffmpeg(VOICE, "ipod", "alac"),
    "nsp": kay_nsp(VOICE),
}
LOSSY = {
    "webm": by_ffmpeg(VOICE, "webm", "libopus"),
    "opus": by_ffmpeg(VOICE, "ogg", "libopus"),
    "mov": by_ffmpeg(VOICE, "mov", "aac"),
    "mp3": by_ffmpeg(VOICE, "mp3", "libmp3lame"),
    "gsm": by_sndfile(VOICE, subtype="GSM610"),
    "g721": by_sndfile(VOICE, subtype="G721_32"),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="take.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", LOSSLESS)
def test_lossless_audio_gives_its_very_samples_under_any_name(file, form):
    digest = hashlib.sha256(b"16000" + VOICE.tobytes()).hexdigest()[:32]  # as frozen files hold it
    for name in ("a.wav", "a.m4a", "a.raw", "a"):
        sound = read_sound(path := file(LOSSLESS[form], name))
        assert (sound.digest(), sound.codec, sound.bit_rate) == (digest, "lossless", None)
    np.testing.assert_array_equal(read_sound(path, 1.5, 3).samples, VOICE[24_000:])


@pytest.mark.parametrize("form", LOSSY)
def test_lossy_audio_is_read_whole_under_any_name(file, form):
    sound, renamed = (read_sound(file(LOSSY[form], name)) for name in ("a.wav", "a.mp3"))
    assert len(sound.samples) / sound.rate == pytest.approx(3, abs=0.07)
    assert np.abs(np.fft.rfft(sound.resampled()[RATE : 2 * RATE])).argmax() == 120
    assert sound.digest() == renamed.digest()


def test_an_mp3_that_states_no_length_is_not_cut_to_an_estimate(file):
    loud_then_silent = np.r_[np.random.default_rng(0).normal(0, 0.1, RATE), VOICE, np.zeros(RATE)]
    content = by_ffmpeg(loud_then_silent, "mp3", "libmp3lame", {"write_xing": "0"}, flags="+qscale")
    path = file(content, "streamed.mp3")
    assert soundfile.info(path).duration < 4.5
    assert len(read_sound(path).samples) / RATE == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    "form", ["wav", "flac", "piped flac", "aiff", "sphere", "nsp", "webm", "mov", "mp3", "gsm"]
)
def test_a_copy_that_stopped_early_is_refused(file, form):
    content = (LOSSLESS | LOSSY)[form]
    with pytest.raises(UnusableAudio, match=r"states 3.0 s, and it holds [12]|unreadable"):
        read_sound(file(content[: len(content) * 2 // 3]))


@pytest.mark.parametrize("form", ["flac", "piped flac", "opus", "mov", "mp3"])
def test_a_hole_is_not_played_through(file, form):
    content = bytearray((LOSSLESS | LOSSY)[form])
    content[len(content) // 2 : len(content) // 2 + 600] = bytes(600)
    with pytest.raises(UnusableAudio, match=r"damaged|unreadable"):
        read_sound(file(content))


@pytest.mark.parametrize("form", ["wav", "webm"])
@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [(0, 1500, "ends at 1500 s"), (500, np.nan, "starts at 500 s"), (-1, 2, "starts at -1 s")],
)
def test_a_part_outside_the_file_is_refused_but_a_rounded_end_is_not(file, form, start, end, cause):
    path = file((LOSSLESS | LOSSY)[form])
    with pytest.raises(UnusableAudio, match=f"{cause}, and the file lasts 3.00 s"):
        read_sound(path, start, end)
    np.testing.assert_array_equal(read_sound(path, 0, 3.2).samples, read_sound(path).samples)


def test_lossy_audio_keeps_its_digest_under_another_decoder(file, monkeypatch):
    path = file(LOSSY["mov"], "a.m4a")
    before = read_sound(path)
    monkeypatch.setattr(
        "dysgrade.audio.decoding._Spool.read", lambda *_: before.samples[:, None] + 1e-6
    )
    assert read_sound(path).digest() == before.digest()
    assert not np.array_equal(read_sound(path).samples, before.samples)
    other = file(by_ffmpeg(voice(seed=1), "mov", "aac"), "b.m4a")
    sounds = [before, read_sound(other), read_sound(path, 0, 1), read_sound(path, 1, 2)]
    assert len({sound.digest() for sound in sounds}) == 4


@pytest.mark.parametrize("bit_rate", [16_000, 48_000])
@pytest.mark.parametrize("form", [("ogg", "libopus"), ("mp3", "libmp3lame")])
def test_the_bit_rate_is_the_encoders(file, form, bit_rate):
    constant = {"vbr": "off"} if "libopus" in form else {}
    path = file(by_ffmpeg(VOICE, *form, b=str(bit_rate), **constant))
    assert read_sound(path, 1, 2).bit_rate == pytest.approx(bit_rate, rel=0.05)


def test_an_opposed_channel_is_left_out_and_ordinary_stereo_is_averaged():
    rng = np.random.default_rng(0)
    for gain, noise in zip(rng.uniform(0.3, 0.9, 20), rng.uniform(0, 0.03, 20), strict=True):
        other = np.float32(gain * VOICE + rng.normal(0, noise, len(VOICE)))
        np.testing.assert_array_equal(make_sound(np.c_[-other, VOICE], RATE).samples, VOICE)
        np.testing.assert_array_equal(
            make_sound(np.c_[other, VOICE], RATE).samples, (other + VOICE) / 2
        )


def test_many_parts_take_one_decoding_until_the_file_changes(file, monkeypatch):
    path, opened, open_ = file(LOSSY["mov"], "a.m4a"), [], av.open
    whole, changed = read_sound(path).samples, by_ffmpeg(VOICE / 2, "mov", "aac")
    monkeypatch.setattr(av, "open", lambda *a, **k: opened.append(a) or open_(*a, **k))
    firsts = np.random.default_rng(0).integers(2 * RATE, size=200)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda at: read_sound(path, at / RATE, at / RATE + 0.5), firsts))
    assert len(opened) == 1
    for first, part in zip(firsts, parts, strict=True):
        np.testing.assert_array_equal(part.samples, whole[first : first + RATE // 2])
    path.write_bytes(changed)
    assert read_sound(path, 1, 2).samples.std() == pytest.approx(whole.std() / 2, rel=0.1)


def test_a_long_visit_is_read_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("dysgrade.audio.decoding.MOST_BYTES_IN_MEMORY", 2**20)
    for module in ("sound", "decoding"):
        monkeypatch.setattr(f"dysgrade.audio.{module}.BLOCK_FRAMES", 2**13)
    monkeypatch.setattr("dysgrade.audio.sound.LONGEST_S", 10)
    samples, path = np.tile(VOICE, 60), tmp_path / "visit.wav"
    soundfile.write(path, np.c_[samples, -0.8 * samples], 48_000, "ULAW")
    with pytest.raises(UnusableAudio, match="too long"):
        read_sound(path)
    tracemalloc.start()
    visit, peak = read_long_sound(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * visit.samples.nbytes  # the decoded file is six times that
    expected = soxr.resample(soundfile.read(path, dtype="float32")[0][:, 0], 48_000, RATE)
    np.testing.assert_allclose(visit.samples, expected, atol=1e-6)


def test_a_title_that_is_not_utf_8_is_no_obstacle(file):
    content = by_ffmpeg(VOICE, "ipod", "alac", tags={"title": "Muller"})
    before, found, after = content.partition(b"Muller")
    path = file(before + "Müller".encode("latin-1") + after, "visit.m4a")
    assert found and np.array_equal(read_sound(path).resampled(), VOICE)
