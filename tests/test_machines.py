"""Machines unlike the one that the project was written on."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from audio_files import voice
from dysgrade.audio.clip import Clip
from dysgrade.cli import main
from dysgrade.features.voice.descriptors import egemaps

ROOT = Path(__file__).parents[1]


def test_opensmile_installed_under_a_name_that_is_not_ascii(tmp_path):
    folder = tmp_path / "Università 東京"
    shutil.copytree(Path(find_spec("opensmile").origin).parent, folder / "opensmile")
    np.save(folder / "voice.npy", voice(1))
    script = """if True:
        import numpy as np, opensmile
        from dysgrade.features.voice.descriptors import Clip, egemaps
        assert not opensmile.__file__.isascii()
        np.save("values.npy", egemaps(Clip(np.load("voice.npy"), "", "a"))["values"])
    """
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    expected = egemaps(Clip(voice(1), "", "a"))["values"]
    np.testing.assert_array_equal(np.load(folder / "values.npy"), expected)


def test_a_command_runs_without_the_signals_that_windows_lacks(monkeypatch):
    for name in ("setitimer", "SIGALRM", "ITIMER_REAL"):
        monkeypatch.delattr(signal, name)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for work, status in ((lambda _: None, 0), (lambda _: signal.raise_signal(2), 130)):
            monkeypatch.setattr("dysgrade.cli.models.main", work)
            assert main(["models"]) == status
    finally:
        signal.signal(signal.SIGINT, earlier)


WORKERS = """if True:
    import pathlib, time
    from dysgrade.archive.parallel import Workers, run_jobs
    run_jobs(lambda: (pathlib.Path("begun").touch(), time.sleep(600)), [()] * 2, Workers(2), "")
"""
GENERATOR = """if True:
    import pathlib
    from dysgrade.corpora.synthetic.demo_words import DemoWords, generate_demo_words
    generate_demo_words(DemoWords(prompts=765), pathlib.Path("begun"))
"""


@pytest.mark.parametrize("script", [WORKERS, GENERATOR], ids=["workers", "generator"])
def test_no_process_outlives_a_killed_command(tmp_path, script):
    def alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    with psutil.Popen([sys.executable, "-c", script], cwd=tmp_path) as command:
        while not (tmp_path / "begun").exists():
            assert command.poll() is None
            time.sleep(0.02)
        children = command.children(recursive=True)
        command.kill()
        for _ in range(600):
            if not (left := list(filter(alive, children))):
                break
            time.sleep(0.05)
        for child in left:
            child.kill()
    assert children and not left


def test_a_command_that_loaded_pytorch_ends_in_silence(tmp_path):
    program = "import torch._dynamo, dysgrade.cli as c; raise SystemExit(c.main(['clean']))"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def planned_by_make(folder, *arguments, pythons):
    """`pythons` gives each name on the PATH its exit status when asked if it will do."""
    for name, status in pythons.items():
        (folder / name).write_text(f"#!/bin/sh\nexit {status}\n")
        (folder / name).chmod(0o755)
    for name in ("Makefile", "requirements.lock", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, folder)
    command = [shutil.which("make"), "--dry-run", *arguments]
    done = subprocess.run(
        command, cwd=folder, env={"PATH": os.fspath(folder)}, capture_output=True, text=True
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("pythons", "expected"),
    [
        ({"python3.14": 0, "python3": 0}, "python3.14 -m venv"),
        ({"python3.14": 127, "python3": 1, "python": 0}, "python -m venv"),
        ({"python3": 0}, "python3 -m venv"),
        ({"python3": 1}, "no Python 3.14"),
    ],
)
def test_make_finds_its_python_under_any_name(tmp_path, pythons, expected):
    assert expected in planned_by_make(tmp_path, "setup", pythons=pythons)


def test_make_installs_nothing_into_the_environment_of_an_older_python(tmp_path):
    (tmp_path / ".venv/lib/python3.11").mkdir(parents=True)
    planned = planned_by_make(tmp_path, "setup", pythons={"python3.14": 0})
    assert "Delete .venv" in planned and "pip" not in planned


def test_make_passes_on_the_device_and_cleans(tmp_path):
    planned = planned_by_make(tmp_path, "all", "clean", "DEVICE=cpu", "PYTHON=mine", pythons={})
    assert "mine -m venv" in planned
    assert "--device 'cpu'" in planned
    assert "dysgrade clean" in planned


def test_make_installs_the_cpu_build_when_asked_and_from_then_on(tmp_path):
    assert "whl/cpu" not in planned_by_make(tmp_path, "setup", "PYTHON=mine", pythons={})
    asked = planned_by_make(tmp_path, "setup", "TORCH=cpu", "PYTHON=mine", pythons={})
    (tmp_path / ".venv").mkdir()
    (filtering,) = (line for line in asked.splitlines() if line.startswith("grep"))
    subprocess.run(filtering, shell=True, cwd=tmp_path, check=True)
    kept = (tmp_path / ".venv" / "requirements-cpu.lock").read_text()
    assert "\ntorch==" in kept and not any(word in kept for word in ("nvidia", "cuda", "triton"))
    for plan in (asked, planned_by_make(tmp_path, "setup", "PYTHON=mine", pythons={})):
        assert "whl/cpu" in plan and "--requirement .venv/requirements-cpu.lock" in plan
