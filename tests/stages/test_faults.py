"""Each fault ends in the right result or a clear error, and loses nothing."""

import contextlib
import errno
import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time

import pytest
import soundfile
from filelock import FileLock

from dysgrade.archive.files import read_json
from dysgrade.cli import main

COMMAND = [sys.executable, "-m", "dysgrade.cli"]


def test_a_second_run_of_a_moved_corpus_writes_nothing_and_loads_nothing_heavy(project):
    before = project.files("results", "frozen", "paper", "stores/shards")
    code = (
        f"import sys; from dysgrade.cli import main; assert main({project.arguments()}) == 0; "
        "assert not {'torch', 'sklearn', 'parselmouth', 'matplotlib'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert project.files("results", "frozen", "paper", "stores/shards") == before


def test_a_replaced_recording_is_refused_and_refreezing_redoes_one_speaker(project, capsys):
    row = project.table().iloc[-1]
    samples, rate = soundfile.read(path := project.manifest.parent / row.path, dtype="int16")
    soundfile.write(path, samples[::-1], rate)
    before = project.files()
    assert project.run() == 1
    assert f"speakers.{row.speaker}" in capsys.readouterr().err
    assert project.files() == before
    assert project.run("--refreeze", stages=(1, 2, 3, 4)) == 0
    assert len(project.files("stores/shards/encoded").keys() - before.keys()) == 2  # and copies
    assert not (project.results / "predictions").exists()
    assert any(project.folder.glob("stores/runs/mine/replaced-results-1/predictions/*.csv"))


def test_a_run_that_is_killed_or_interrupted_ends_with_the_same_results(project):
    expected = project.contents()
    project.forget()
    # Each stop comes as soon as a stage has written its first file.
    stops = [
        ("frozen/*.json", signal.SIGKILL),
        ("stores/shards/speech/*.h5", signal.SIGKILL),
        ("stores/shards/tracks/*.h5", signal.SIGKILL),
        ("stores/shards/encoded/*.h5", signal.SIGKILL),
        ("results/mine/reference.json", signal.SIGKILL),
        ("results/mine/predictions/session_nested.csv", signal.SIGINT),
        ("results/mine/predictions/fusion_*.csv", signal.SIGKILL),
        ("results/mine/audit/predictions/*.csv", signal.SIGKILL),
        ("results/mine/summary.json", signal.SIGKILL),
    ]
    for sign, how in stops:
        process = subprocess.Popen(
            [*COMMAND, *project.arguments()],
            stderr=subprocess.PIPE,
            # A shell's background jobs ignore Ctrl-C, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not any(project.folder.glob(sign)):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
        assert process.returncode in (-signal.SIGKILL, 130), sign
    assert main(project.arguments()) == 0
    assert project.contents() == expected
    assert (project.folder / "paper" / "private" / "paper.pdf").is_file()


def test_a_full_disk_a_truncated_store_and_an_edited_result_lose_nothing(
    project, monkeypatch, capsys
):
    expected = project.contents()
    shard = next(project.folder.glob("stores/shards/tracks/*.h5"))
    shard.write_bytes(shard.read_bytes()[:2000])
    (project.results / "predictions" / "dysgrade.csv").write_text("edited")

    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "from HDF5")

    with monkeypatch.context() as patch:
        patch.setattr("h5py.Group.create_group", no_space)
        assert project.run() == 1
    assert "No space left on device" in capsys.readouterr().err
    assert project.run() == 0
    assert project.contents() == expected


def test_a_ctrl_c_that_a_library_swallows_still_stops_the_command(monkeypatch):
    def swallowing(options):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        time.sleep(30)

    monkeypatch.setattr("dysgrade.cli.models.main", swallowing)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(["models"]) == 130
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_two_runs_of_one_name_do_not_overlap(project, capsys):
    with FileLock(project.folder / "stores" / "runs" / "mine" / "lock"):
        assert project.run() == 1
    assert "already running" in capsys.readouterr().err


def test_a_truncated_archive_is_named_and_nothing_is_frozen(project, capsys):
    with tarfile.open(archive := project.folder / "UASpeech_original_FM.tgz", "w:gz") as tar:
        tar.add(project.manifest.parent / "UASpeech", "UASpeech")
    whole = archive.read_bytes()
    arguments = ("--name", "packed", "--set", "corpus.reader=uaspeech", "--data", archive)
    archive.write_bytes(whole[: len(whole) // 2])
    assert project.run(*arguments, stages=[1]) == 1
    assert "truncated or damaged" in capsys.readouterr().err
    assert not (project.folder / "frozen" / "packed.json").exists()
    archive.write_bytes(whole)
    assert project.run(*arguments, stages=[1]) == 0
    assert read_json(project.folder / "results/packed/corpus.json")["recordings"] == 30


@pytest.mark.parametrize("packed", [False, True])
def test_a_read_only_corpus_is_only_read(project, packed):
    expected, corpus, reader = project.contents(), project.manifest.parent, []
    if packed:
        with tarfile.open(corpus / "UASpeech_original.tgz", "w:gz") as tar:
            tar.add(corpus / "UASpeech", "UASpeech")
        shutil.rmtree(corpus / "UASpeech")
        reader = ["--set", "corpus.reader=uaspeech", "--data", corpus]
    project.forget()
    paths = [corpus, *corpus.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    # Permissions do not stop root, but any write moves these, even of a file that is then removed.
    changed = [path.stat().st_ctime_ns for path in paths]
    try:
        assert project.run(*reader) == 0
        assert [path.stat().st_ctime_ns for path in paths] == changed
    finally:
        for path in paths:
            path.chmod(0o755)
    assert packed or project.contents() == expected


@pytest.fixture
def offline(monkeypatch, tmp_path):
    """An empty model cache and no network. Returns the addresses that were asked for."""
    asked = []

    def refuse(*address, **_):
        asked.append(address)
        raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return asked


def test_a_cached_checkpoint_needs_no_network(project, tiny_checkpoint, tmp_path, offline):
    cached, commit = tmp_path / "hub" / "models--tests--tiny", "0" * 40
    shutil.copytree(tiny_checkpoint, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    expected = project.contents("predictions")
    project.forget()
    assert main(project.arguments("--set", "encoders.base.checkpoint=tests/tiny")) == 0
    assert project.contents("predictions") == expected
    assert not offline


def test_a_checkpoint_that_is_not_cached_says_how_to_get_it(project, offline, capsys):
    before = project.files()
    assert project.run("--set", "encoders.base.checkpoint=tests/tiny") == 1
    assert "make models" in capsys.readouterr().err
    assert offline and project.files() == before


def test_an_audit_of_earlier_predictions_stays_out_of_the_paper(project, capsys):
    table = project.results / "predictions" / "fusion.csv"
    table.write_bytes(table.with_name("fusion_learned.csv").read_bytes())
    assert project.run(stages=[9]) == 0
    assert "Run stage 8" in capsys.readouterr().out
    assert read_json(project.results / "summary.json")["audit"] is None
    assert main(project.arguments()) == 0
    assert read_json(project.results / "summary.json")["audit"]["findings"]
