import io
import shutil
import signal
import subprocess
import sys
import tarfile
from collections import Counter

import pytest

from dysgrade.corpora.published import unpack
from dysgrade.corpora.published.uaspeech import CLASSES, SPEAKERS, read_uaspeech
from dysgrade.corpora.records import GENERATED_MARKER
from dysgrade.errors import UserError

WORDS = {"B1_LX": "X-RAY", "B1_UW1": "NATURALIZATION", "B2_UW1": "MOUTH"}


def files_of(speaker, audio="audio/original", sound=b"RIFF"):
    stems = {f"{speaker}_{p}_{mic}": word for p, word in WORDS.items() for mic in ("M5", "M6")}
    entries = "".join(f'"*/{stem}.lab"\r\n{word}\r\n.\r\n' for stem, word in stems.items())
    phones = f'"*/{speaker}_B1_LX_M6.lab"\neh\n.'
    return {f"UASpeech/{audio}/{speaker}/{stem}.wav": sound for stem in stems} | {
        f"UASpeech/{audio}/{speaker}/._{speaker}_B1_LX_M6.wav": b"",
        f"UASpeech/mlf/{speaker}/{speaker}_word.mlf": f"#!MLF!#\r\n{entries}".encode(),
        f"UASpeech/mlf/{speaker}/{speaker}_xphone.mlf": phones.encode(),
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def pack(path, files):
    with tarfile.open(path, "w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def read(folder, release="", microphone="M6"):
    return read_uaspeech(folder, microphone, release, folder.parent / "store")


def rows(corpus):
    return [(r.recording, r.path.relative_to(corpus.root), r.text) for r in corpus.recordings]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "raw").mkdir()
    pack(tmp_path / "raw/UASpeech_original_C.tgz", files_of("CM06"))
    pack(tmp_path / "raw/UASpeech_original_FM.tgz", files_of("F02"))
    return tmp_path / "raw/UASpeech_original_FM.tgz"


def test_the_speaker_table_fits_its_bands():
    assert Counter(s.visit.label for s in SPEAKERS.values()) == dict(
        zip(("", *CLASSES), (13, 4, 3, 3, 5), strict=True)
    )
    assert all(
        s.control or CLASSES[int(s.visit.score // 25)] == s.visit.label for s in SPEAKERS.values()
    )


def test_archives_give_what_the_folder_gives(folder, archive):
    write(folder, files_of("CM06") | files_of("F02"))
    plain, unpacked = read(folder), read(archive.parent)
    assert rows(plain) == rows(unpacked)
    assert [(r.prompt, r.text) for r in plain.recordings] == list(WORDS.items()) * 2
    assert [(s.control, s.visit.label, s.sex) for s in plain.speakers] == [
        (True, "", "m"),
        (False, "Low", "f"),
    ]
    assert len(list(unpacked.root.rglob("*.wav"))) == 6
    assert plain.exclusions == ()


def test_the_older_layout_and_its_odd_files(folder):
    write(folder, files_of("CM06", "audio/control") | files_of("F02", "audio"))
    write(folder, {"UASpeech/audio/F02/F02_B3_C9_M6.wav": b"", "F99_B1_LX_M6.wav": b""})
    (folder / "UASpeech/audio/F02/F02_B1_LX_M6.wav").unlink()
    corpus = read(folder)
    assert len(corpus.recordings) == 5
    assert {e.path.stem: e.reason.split(":")[0] for e in corpus.exclusions} == {
        "F99_B1_LX_M6": "unknown speaker",
        "F02_B3_C9_M6": "no prompt",
        "F02_B1_LX_M6": "missing",
    }


def test_mixed_releases_need_a_choice(folder, archive):
    write(folder, files_of("F02") | files_of("F02", "audio/noisereduce"))
    pack(archive.with_name("UASpeech_noisereduce_FM.tgz"), files_of("F02", "audio/noisereduce"))
    for path in (folder, archive.parent):
        with pytest.raises(UserError, match="mixes audio releases"):
            read(path)
        with pytest.raises(UserError, match="lacks the release 'normalized'"):
            read(path, "normalized")
        assert {r.path.parts[-3] for r in read(path, "noisereduce").recordings} == {"noisereduce"}


def test_folder_faults_are_named(folder):
    write(folder, files_of("F02"))
    with pytest.raises(UserError, match=r"corpus\.microphone"):
        read(folder, microphone="M2")
    with pytest.raises(UserError, match=r"_word\.mlf"):
        read(folder / "UASpeech/audio")
    shutil.copytree(folder / "UASpeech", folder / "copy")
    with pytest.raises(UserError, match="same recording"):
        read(folder)


def test_unpacked_once_until_something_changes(archive):
    path = read(archive.parent).recordings[-1].path
    path.write_bytes(b"untouched")
    read(archive.parent)
    assert path.read_bytes() == b"untouched"
    path.unlink()
    read(archive.parent)
    assert path.read_bytes() == b"RIFF"
    pack(archive, files_of("F02", sound=b"RIFX"))
    assert read(archive.parent).recordings[-1].path.read_bytes() == b"RIFX"


def test_a_cut_anywhere_is_noticed(archive):
    whole = archive.read_bytes()
    read(archive.parent)
    for length in (*range(0, len(whole), 29), len(whole) - 1):
        archive.write_bytes(whole[:length])
        with pytest.raises(UserError, match="truncated or damaged"):
            read(archive.parent)


def test_a_killed_run_leaves_nothing_that_is_trusted(archive):
    script = """if True:
        import os, pathlib, sys
        from dysgrade.corpora.published.uaspeech import read_uaspeech
        def die_in_last_file(path, content, write=pathlib.Path.write_bytes):
            write(path, content[:9])
            if path.name == "F02_word.mlf":
                os.kill(os.getpid(), 9)
        pathlib.Path.write_bytes = die_in_last_file
        raw = pathlib.Path(sys.argv[1])
        read_uaspeech(raw, "M6", "", raw.parent / "store")
    """
    killed = subprocess.run([sys.executable, "-c", script, archive.parent], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert [r.text for r in read(archive.parent).recordings] == list(WORDS.values()) * 2


def test_nothing_lands_outside_the_target(archive, tmp_path):
    for name in ("../../F02_B1_LX_M6.wav", f"{tmp_path}/F02_B1_LX_M6.wav"):
        pack(archive, {name: b"RIFF"})
        with pytest.raises(UserError, match="leads out"):
            read(archive.parent)
        assert not list(tmp_path.rglob("*.wav"))


@pytest.mark.parametrize("limit", [n for n in vars(unpack) if n.startswith(("LARGEST", "MOST"))])
def test_limits(archive, monkeypatch, limit):
    monkeypatch.setattr(unpack, limit, 0)
    with pytest.raises(UserError, match="over 0"):
        read(archive.parent)


def test_the_generators_marker_reaches_the_root(archive):
    assert not (read(archive.parent).root / GENERATED_MARKER).exists()
    archive.with_name(GENERATED_MARKER).write_text("beside")
    assert (read(archive.parent).root / GENERATED_MARKER).read_text() == "beside"
    archive.with_name(GENERATED_MARKER).unlink()
    pack(archive, files_of("F02") | {f"UASpeech/{GENERATED_MARKER}": b"inside"})
    assert (read(archive.parent).root / GENERATED_MARKER).read_text() == "inside"
