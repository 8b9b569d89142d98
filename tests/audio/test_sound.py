import numpy as np
import pytest
import soundfile

from dysgrade.audio.sound import UnusableAudio, read_sound


def tone(rate=16_000, seconds=0.5):
    return 0.3 * np.sin(2 * np.pi * 220 * np.arange(round(rate * seconds)) / rate)


def saved(path, samples, rate=16_000, **options):
    soundfile.write(path, samples, rate, **options)
    return path


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 96_000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_any_rate_and_depth_gives_the_same_sound(tmp_path, rate, subtype):
    path = saved(tmp_path / "é b.WAV", tone(rate), rate, subtype=subtype)
    np.testing.assert_allclose(read_sound(path).resampled()[300:-300], tone()[300:-300], atol=2e-3)


def test_a_wav_its_flac_and_a_dead_or_inverted_channel_are_one_recording(tmp_path):
    samples = (tone() * 32767).astype(np.int16)
    forms = {
        "a.wav": samples,
        "a.flac": samples,
        "dead.wav": np.column_stack([0 * samples, samples]),
        "inverted.wav": np.column_stack([samples, -samples]),
    }
    assert len({read_sound(saved(tmp_path / n, x)).digest() for n, x in forms.items()}) == 1


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp3", {}), ("a.opus", {"format": "OGG", "subtype": "OPUS"})]
)
def test_lossy_formats_are_read_and_named(tmp_path, name, options):
    sound = read_sound(saved(tmp_path / name, tone(), **options))
    assert sound.codec != "lossless"
    assert sound.samples.std() == pytest.approx(tone().std(), rel=0.15)


def test_part_of_a_file(tmp_path):
    path = saved(tmp_path / "a.wav", tone(seconds=2), subtype="FLOAT")
    np.testing.assert_array_equal(
        read_sound(path, 0.5, 1.25).samples, read_sound(path).samples[8000:20_000]
    )
    with pytest.raises(UnusableAudio, match="outside the file"):
        read_sound(path, 3, 4)


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(0), "empty"),
        (np.zeros(8000), "silent"),
        (np.full(8000, 0.2), "silent"),
        (tone(seconds=0.02), "too short"),
        (np.append(tone(), np.nan), "not numbers"),
        (np.zeros(601 * 16_000), "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_audio_has_a_reason(tmp_path, samples, reason):
    with pytest.raises(UnusableAudio, match=reason):
        read_sound(saved(tmp_path / "a.wav", samples, subtype="FLOAT"))


@pytest.mark.parametrize("name", ["a.wav", "a.m4a"])
def test_a_file_that_is_not_audio(tmp_path, name):
    (tmp_path / name).write_text("not audio" * 20)
    with pytest.raises(UnusableAudio, match="unreadable") as error:
        read_sound(tmp_path / name)
    assert str(tmp_path) not in str(error.value)


def test_real_phone_recordings_and_a_damaged_flac(real_data):
    folder = real_data / "assorted"
    whole, part = read_sound(folder / "Aaaaa.m4a"), read_sound(folder / "Aaaaa.m4a", 1, 2.5)
    np.testing.assert_array_equal(part.samples, whole.samples[whole.rate : round(2.5 * whole.rate)])
    assert read_sound(folder / "papapa.mp3").samples.ndim == 1
    with pytest.raises(UnusableAudio, match="unreadable"):
        read_sound(folder / "damaged.flac")
