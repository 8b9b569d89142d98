"""A user's own files stay as they are, and a patient's data can be kept from git and removed."""

import shutil
from argparse import Namespace

import pytest
from filelock import FileLock

from dysgrade.archive.files import write_bytes
from dysgrade.archive.memo import Memo
from dysgrade.cli import clean as command
from dysgrade.cli import main
from dysgrade.errors import UserError
from dysgrade.pipeline.attempts import stored_attempts
from dysgrade.pipeline.inputs import stored_folding
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.studies.loading import load_study
from in_git import seen_by_git

OUTPUTS = ("frozen", "results", "stores", "paper")


def clean(project, dry_run=False):
    command.main(Namespace(out=project.folder, dry_run=dry_run))


def plant(project, *names):
    for name in names:
        write_bytes(project.folder / name, b'{"mine": 1}')
    return lambda: all((project.folder / name).read_bytes() == b'{"mine": 1}' for name in names)


def train(project):
    """Stands for stage 7: a checkpoint in the place that it would use."""
    study = load_study(str(project.folder / "mine.toml"))
    assert project.run("--refreeze", stages=(1, 2, 4)) == 0
    with open_run(Request(study, project.folder)) as run:
        inputs, partition = run.speech.network_inputs, stored_folding(run).repeats[0]
        path = (
            make_plan(stored_attempts(run), *inputs, partition).folder("ab6_full_fusion", 0)
            / "checkpoint.pt"
        )
        write_bytes(path, " ".join(run.dataset.speakers.index).encode())
    return path


@pytest.mark.parametrize("rules", [None, "*.log", "!*\n"])
def test_git_sees_the_users_files_and_none_of_a_run(project, rules):
    project.forget()
    mine = {f"{folder}/mine.txt" for folder in OUTPUTS}
    plant(project, *mine)
    for folder in OUTPUTS if rules else ():
        (project.folder / folder / ".gitignore").write_text(rules)
        mine.add(f"{folder}/.gitignore")
    assert project.run(stages=[1]) == 0
    plant(project, "frozen/.mine.json.0123abcd.partial")
    assert {name for name in seen_by_git(project.folder) if name.startswith(OUTPUTS)} == mine


def test_rules_that_hide_a_whole_folder_are_left_as_they_are(project):
    (rules := project.folder / "results/.gitignore").write_text("/*\n!/minsk\n")
    assert project.run(stages=[1]) == 0
    assert rules.read_text() == "/*\n!/minsk\n"


def test_fetch_hides_its_own_corpus_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "dysgrade.corpora.published.download.fetch_corpus",
        lambda _, to: write_bytes(to / "a.wav", b""),
    )
    write_bytes(tmp_path / "data/mine.csv", b"")
    assert main(["fetch", "minsk", "--out", str(tmp_path)]) == 0
    assert seen_by_git(tmp_path) == {"data/mine.csv"}


@pytest.mark.parametrize(
    "name",
    ["results/mine/a.txt", "results/mine/corpus.json", "frozen/mine.json", "stores/files.json"],
)
def test_a_run_does_not_start_on_a_file_of_the_users(project, capsys, name):
    project.forget()
    plant(project, name)
    before = project.files()
    assert project.run("--refreeze") == 1
    assert "did not write" in capsys.readouterr().err
    assert project.files() == before


@pytest.mark.parametrize("without_stores", [False, True])
def test_refreezing_moves_all_of_our_results_and_none_of_the_users(project, without_stores):
    if without_stores:
        shutil.rmtree(project.folder / "stores")
    mine = ["results/mine/notes.csv", "results/mine/choices/thoughts.csv"]
    if not without_stores:
        mine += ["results/mine/submission.csv", "results/mine/choices/fusion_mine.csv"]
    intact = plant(project, *mine)
    study = load_study(str(project.folder / "mine.toml"), ["seed=7"])
    with open_run(Request(study, project.folder, refreeze=True)):
        assert set(project.files("results/mine")) == {project.folder / name for name in mine}
    clean(project)
    assert intact() and not any(project.folder.glob("stores/runs/mine/replaced*"))


def test_a_person_who_withdraws_is_in_no_file_after_refreezing_and_cleaning(project, capsys):
    with (project.folder / "mine.toml").open("a") as study:
        study.write('network.training_speakers = 1\nlabels.merge = { Mid = "High" }')
    old_checkpoint, table = train(project), project.table()
    person = table.speaker[table.label == "High"].iloc[0]
    plant(project, f"stores/shards/speech/.{person}.h5.0123abcd.partial")
    assert project.run(stages=[1]) == 0
    capsys.readouterr()
    shards = project.files("stores/shards/encoded")

    def traces():
        found = project.files(*OUTPUTS)
        return [p for p in found if person.encode() in p.read_bytes() or person in p.name]

    table[table.speaker != person].to_csv(project.manifest, index=False)
    assert project.run("--refreeze", stages=[1]) == 0
    assert "replaced-results-2" in (said := capsys.readouterr().out) and "dysgrade clean" in said
    checkpoint = train(project)
    assert project.run(stages=[9]) == 0
    clean(project, dry_run=True)
    assert {"files.json", "speakers.csv", "checkpoint.pt"} <= {path.name for path in traces()}
    clean(project)
    assert traces() == []
    assert checkpoint.exists() and not old_checkpoint.exists()
    kept = project.files("stores/shards")
    gone = sorted(path.parent.name for path in shards.keys() - kept.keys())
    assert gone.count("encoded") >= 2  # their recordings', and their degraded copies'
    assert project.run(stages=[2, 3, 4]) == 0
    assert project.files("stores/shards") == kept


def test_cleaning_keeps_what_any_run_uses_and_what_is_the_users(project):
    assert project.run("--name", "other", stages=[1]) == 0
    names = ["shards/speech/a.h5", "notes.txt", "runs/mine/replaced-results-1/speakers.csv"]
    intact = plant(project, *(f"stores/{name}" for name in names))
    (project.folder / "frozen/mine.json").unlink()
    shutil.rmtree(project.results)
    before = project.files("stores/shards")
    clean(project)
    assert intact() and project.files("stores/shards") == before
    assert not any(project.folder.glob("stores/runs/mine/*.h5"))
    assert any(project.folder.glob("stores/runs/other/*.h5"))


def test_cleaning_spares_a_run_that_is_going_or_has_no_record(project):
    partial = plant(project, "stores/shards/speech/.a.h5.0123abcd.partial")
    lock = FileLock(project.folder / "stores/runs/mine/lock")
    with lock, pytest.raises(UserError, match="'mine' is running"):
        clean(project)
    assert partial()
    (project.folder / "stores/runs/mine/uses.json").unlink()
    shards = set(project.folder.glob("stores/shards/*/*.h5"))
    with pytest.raises(UserError, match="not recorded what mine uses"):
        clean(project)
    assert set(project.folder.glob("stores/shards/*/*.h5")) == shards


def test_a_run_that_began_before_a_cleaning_brings_no_entry_back(tmp_path):
    first = Memo(path := tmp_path / "files.json")
    first.put("withdrawn", 1, 1)
    first.save()
    going = Memo(path)
    Memo(path).forget(["withdrawn"])
    going.put("new", 1, 1)
    going.save()
    assert Memo(path).names() == {"new"}
