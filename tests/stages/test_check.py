import numpy as np
import pytest
import soundfile

from dysgrade.cli import main
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.studies.loading import load_study

ROWS = ["0.wav,A,water,,mild", "1.wav,B,water,,MILD", "2.wav,C,up,,severe", "3.wav,D,up,,Severe"]
ORDER = 'labels.classes=["mild", "severe"]'


@pytest.fixture
def check(tmp_path, capsys):
    """Runs `check` on four speakers and further rows, and gives its status and what it said."""
    for index in range(8):
        noise = np.random.default_rng(index).uniform(-0.1, 0.1, 8000)
        soundfile.write(tmp_path / f"{index}.wav", noise, 16000)

    def run(rows, *options, path="manifest.csv"):
        lines = ["path,speaker,text,task,label,end", *ROWS, *rows]
        (tmp_path / "manifest.csv").write_text("\n".join(lines))
        status = main(["check", str(tmp_path / path), *options])
        return status, "".join(capsys.readouterr())

    return run


def test_without_a_study_it_still_applies_a_runs_rules(check, tmp_path):
    (tmp_path / "copy.wav").write_bytes((tmp_path / "0.wav").read_bytes())
    status, said = check(["copy.wav,D,water,,", "4.wav,A,,,", "5.wav,E,#N/A,,NA"])
    assert status == 0
    assert "  mild: 2 speakers, 2 recordings\n  severe: 2 speakers, 3 recordings\n" in said
    assert "2 would be excluded\n  4.wav: no prompt" in said
    assert "A and D have the same audio (0.wav" in said
    assert "'words' would stop: Nothing says how the classes are ordered" in said


def test_each_kind_of_speech_is_its_own_run(check):
    _, said = check(["4.wav,A,,a,", "5.wav,C,,a,"], "--set", ORDER)
    words, vowels = said.split("vowels: ")
    assert "'words' would start" in words
    assert "'vowels' would stop: The class 'mild' has only one speaker" in vowels


def test_a_study_names_its_corpus(check, tmp_path):
    (tmp_path / "s.toml").write_text('extends = "words"\n[corpus]\npath = "manifest.csv"\n')
    assert check([], path="s.toml")[0] == 1
    assert check([], "--set", ORDER, path="s.toml")[0] == 0
    assert {path.suffix for path in tmp_path.iterdir()} == {".wav", ".csv", ".toml"}


def test_it_agrees_with_a_run(check, tmp_path):
    rows = ["4.wav,a,up,,", "5.wav,E,,,mild", "gone.wav,F,up,,mild", "6.wav,G,up,,", "7.wav,A,,a,"]
    settings = [ORDER, "encoders=[]", 'models=["dysgrade"]']
    status, said = check(rows, "--study", "words", "--set", ORDER)
    request = Request(load_study("words", settings), tmp_path / "out", tmp_path / "manifest.csv")
    with open_run(request) as run:
        excluded = [f"  {row.path}: {row.reason}" for row in run.dataset.exclusions.itertuples()]
        told = "\n".join([*run.dataset.notes, "2 would be excluded", *excluded])
    assert status == 0
    assert f"{len(run.dataset.recordings)} usable recordings" in said
    assert told in said


def test_an_end_past_the_file_is_shown(check):
    _, said = check(["4.wav,A,water,,,1500"])
    assert "1 would be excluded\n  4.wav: " in said
