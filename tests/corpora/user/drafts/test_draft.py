import subprocess
from pathlib import Path

import pytest

from dysgrade.corpora.labels import resolve_labels
from dysgrade.corpora.user.drafts.draft import draft_study
from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError
from dysgrade.studies.loading import load_study

SHEET = """Speech clinic;2024

No.;Pat. code;Name;Age (years);Gender;Dysarthria severity
1;P-010;A;61,5;F;Severe
2;P-001;B;70;male;mild
3;P-002;C;55;F;mild
"""


def drafted(tmp_path, names, sheet=SHEET):
    for name in names:
        (tmp_path / "our clinic" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "our clinic" / name).touch()
    (tmp_path / "our clinic/sheet.csv").write_text(sheet or "")
    lines = draft_study(
        tmp_path / "our clinic", sheet and tmp_path / "our clinic/sheet.csv", tmp_path / "out"
    )
    study = load_study(str(tmp_path / "out/study.toml"))
    return "\n".join(lines), study, read_manifest(Path(study.corpus.path))


def test_a_clinics_folder_and_sheet_become_a_study(tmp_path):
    names = ["p1_water_1.wav", "p1_water_2.WAV", "P10/water 3.m4a", "p1_aaa.wav", "P7_water_1.wav"]
    printed, study, corpus = drafted(tmp_path, names)
    assert {r.path.name: (r.speaker, r.text, r.task) for r in corpus.recordings} == {
        "p1_water_1.wav": ("P-001", "water", ""),
        "p1_water_2.WAV": ("P-001", "water", ""),
        "water 3.m4a": ("P-010", "water", ""),
        "p1_aaa.wav": ("P-001", "", "a"),
    }
    assert all(recording.path.is_file() for recording in corpus.recordings)
    corpus = resolve_labels(corpus, study.labels)
    assert (study.name, corpus.classes) == ("our-clinic-words", ("mild", "Severe"))
    assert [(s.visit.label, s.visit.age, s.sex) for s in corpus.speakers] == [
        ("mild", 70, "m"),
        ("Severe", 61.5, "f"),
    ]
    assert "no one patient (1): P7_water_1.wav" in printed
    assert "no file (1): P-002" in printed
    assert "not used (2): no., name" in printed


def test_an_order_is_never_made_up(tmp_path):
    printed, study, _ = drafted(tmp_path, ["1_a.wav", "2_a.wav"], "id,group\n1,ALS\n2,PD\n")
    assert (study.speech, study.labels.classes) == ("vowels", ())
    assert "labels.classes" in printed


def test_without_a_sheet_folders_are_speakers_and_text_files_are_prompts(tmp_path):
    (tmp_path / "our clinic/all/007").mkdir(parents=True)
    (tmp_path / "our clinic/all/007/1.txt").write_text("Good day,\nsir.")
    printed, _, corpus = drafted(tmp_path, ["all/007/1.wav", "all/008/smith.wav"], None)
    assert [(r.speaker, r.text) for r in corpus.recordings] == [
        ("007", "Good day, sir."),
        ("008", ""),
    ]
    assert "need a text or a task (1)" in printed


def test_drafts_are_ignored_by_git_and_never_overwritten(tmp_path):
    drafted(tmp_path, ["p1_a.wav"])
    git = ["git", "-C", tmp_path / "out"]
    subprocess.run([*git, "init", "-q"], check=True)
    assert subprocess.check_output([*git, "status", "--porcelain"]) == b""
    (tmp_path / "out/manifest.csv").write_text("edited")
    with pytest.raises(UserError, match="exists already"):
        drafted(tmp_path, [])
    assert (tmp_path / "out/manifest.csv").read_text() == "edited"


@pytest.mark.parametrize(
    ("sheet", "message"),
    [("id,age\nP1,60\nP1,61\n", "different rows for P1"), ("id,age\nQ5,60\n", "No column")],
)
def test_faults_write_nothing(tmp_path, sheet, message):
    with pytest.raises(UserError, match=message):
        drafted(tmp_path, ["p1_a.wav"], sheet)
    assert not (tmp_path / "out").exists()
