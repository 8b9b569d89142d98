"""When stage 9 rebuilds a paper, and what it leaves alone."""

import json
import shutil
import subprocess
import sys

import pytest

from dysgrade.archive.files import digest_of, write_bytes
from dysgrade.cli import main
from dysgrade.cli.running import stage
from dysgrade.errors import UserError
from dysgrade.paper import stamp
from dysgrade.paper.checking import paper_differences
from in_git import seen_by_git
from made_up_predictions import random_table
from made_up_results import write_run

build = stage(9).main


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def add_run(out, name, seed=0, **corpus):
    return write_run(out, name, {"dysgrade": random_table(seed)}, **corpus)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("built")
    add_run(out, "minsk")
    assert build(out) == out / "paper" / "paper.pdf"
    return out


@pytest.fixture
def out(built, tmp_path):
    return shutil.copytree(built, tmp_path / "a copy")


def test_without_a_finished_run_there_is_no_paper(tmp_path):
    (add_run(tmp_path, "minsk") / "predictions" / "dysgrade.csv").unlink()
    assert build(tmp_path) is None
    assert not (tmp_path / "paper").exists()


def test_an_up_to_date_paper_imports_nothing_heavy(out):
    (out / "results" / "minsk" / "provenance.json").write_text('{"device": "cuda"}')
    script = (
        "import importlib, pathlib, sys;"
        "importlib.import_module('dysgrade.cli.running').stage(9).main(pathlib.Path(sys.argv[1]));"
        "heavy = {'matplotlib', 'typst', 'scipy.special', 'scipy.linalg', 'scipy.fft'};"
        "print(heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, out], text=True) == "set()\n"


@pytest.mark.parametrize("edited", ["results/minsk/summary.json", "paper/tables/overview.tex"])
def test_an_edited_output_comes_back_byte_for_byte(built, out, edited):
    (out / edited).write_text("edited")
    build(out)
    assert contents(out) == contents(built)


def test_new_predictions_change_the_summary_and_the_paper(built, out):
    add_run(out, "minsk", seed=1)
    build(out)
    for name in ("results/minsk/summary.json", "paper/paper.pdf"):
        assert (out / name).read_bytes() != (built / name).read_bytes()


def test_a_private_run_touches_nothing_that_git_tracks(built, out):
    clinic = add_run(out, "clinic", headline="fusion", title="Our patients")
    private = out / "paper" / "private"
    assert build(out) == private / "paper.pdf"
    (private / "letter.txt").write_text("mine")
    assert seen_by_git(private) == {"letter.txt"}
    (private / "letter.txt").unlink()
    shutil.rmtree(private / ".git")
    assert {path.name for path in private.glob("figures/*/")} == {"clinic"}
    visible = {p: c for p, c in contents(out).items() if not {"private", "clinic"} & set(p.parts)}
    assert visible == contents(built)

    shutil.rmtree(clinic)
    assert build(out) == out / "paper" / "paper.pdf"
    assert [path.name for path in private.rglob("*.*")] == [".gitignore"]


def test_the_choice_of_runs_is_kept_until_the_next(out, capsys):
    def held():
        return {path.stem for path in out.glob("paper/private/methods/*")}

    assert main(["paper", "minsk", "--out", str(out)]) == 0
    add_run(out, "clinic")
    build(out)
    assert held() == {"minsk"} and "leaves out clinic" in capsys.readouterr().out
    assert (out / "results" / "clinic" / "summary.json").is_file()
    assert main(["paper", "clinik", "--out", str(out)]) == 1
    assert "These have: clinic, minsk" in capsys.readouterr().err and held() == {"minsk"}
    assert main(["paper", "--out", str(out)]) == 0
    assert held() == {"clinic"} and not list(out.glob("paper/private/*/minsk"))


def test_the_methods_paragraph_is_printed_and_nothing_is_written(built, out, capsys):
    assert main(["paper", "--methods", "minsk", "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert printed == (out / "paper" / "methods" / "minsk.txt").read_text("utf-8")
    assert "leave-one-speaker-out" in printed.splitlines()[0] and contents(out) == contents(built)
    assert main(["paper", "--methods", "--out", str(out)]) == 1


def test_an_edited_sentence_is_found_even_with_a_new_stamp(out):
    assert paper_differences(out, "minsk") == []
    content = out / "paper" / "source" / "content.json"
    content.write_text(
        content.read_text("utf-8").replace("(20 speakers)", "(99 speakers)"), "utf-8"
    )
    stamped = json.loads((out / "paper" / "stamp.json").read_text())
    stamped["files"]["source/content.json"] = digest_of(content)
    (out / "paper" / "stamp.json").write_text(json.dumps(stamped))
    (out / "paper" / "figures" / "headline.svg").write_text("edited")
    figure, sentence = paper_differences(out, "minsk")
    assert figure.startswith("paper/figures/headline.svg")
    assert "(99 speakers)" in sentence and "(20 speakers)" in sentence


def test_a_damaged_result_is_named(out):
    (out / "results" / "minsk" / "audit.json").write_text("<<<<<<<")
    with pytest.raises(UserError, match=r"audit\.json is damaged"):
        build(out)


@pytest.mark.parametrize("name", ["paper.pdf", "stamp.json", "source/paper.typ"])
def test_a_users_own_paper_is_never_replaced_or_withdrawn(built, tmp_path, name):
    write_bytes(mine := tmp_path / name, b'{"mine": 1}')
    with pytest.raises(UserError, match=name):
        stamp.publish(built / "paper", tmp_path, "key")
    stamp.withdraw(tmp_path)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]
    assert mine.read_bytes() == b'{"mine": 1}'


def test_a_pdf_that_the_user_put_in_place_of_ours_stays(built, out):
    (mine := out / "paper" / "paper.pdf").write_text("mine")
    with pytest.raises(UserError, match=r"paper\.pdf"):
        stamp.publish(built / "paper", mine.parent, "key")
    stamp.withdraw(mine.parent)
    assert mine.read_text() == "mine"


def draft_of(tmp_path, *names):
    draft = tmp_path / "+".join(names)
    draft.mkdir()
    for name in names:
        (draft / name).write_text(name)
    return draft


def test_only_files_that_the_stamp_lists_are_removed(tmp_path):
    paper = draft_of(tmp_path, "notes.txt")
    stamp.publish(draft_of(tmp_path, "old.svg", "kept.svg"), paper, "one")
    listed = json.loads((paper / "stamp.json").read_text())
    listed["files"]["../outside.txt"] = ""
    (paper / "stamp.json").write_text(json.dumps(listed))
    (tmp_path / "outside.txt").touch()
    stamp.publish(draft_of(tmp_path, "kept.svg"), paper, "two")
    assert {path.name for path in paper.iterdir()} == {"notes.txt", "kept.svg", "stamp.json"}
    assert (tmp_path / "outside.txt").exists()
    assert stamp.is_current(paper, "two") and not stamp.is_current(paper, "one")


def test_an_interrupted_paper_is_not_current_and_is_tidied_up(tmp_path, monkeypatch):
    paper = tmp_path / "paper"
    stamp.publish(draft_of(tmp_path, "first.svg"), paper, "one")

    def write_and_die(path, content):
        path.write_bytes(content)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stamp, "write_bytes", write_and_die)
        stamp.publish(draft_of(tmp_path, "second.svg"), paper, "two")
    assert not stamp.is_current(paper, "one") and not stamp.is_current(paper, "two")
    stamp.publish(draft_of(tmp_path, "third.svg"), paper, "three")
    assert {path.name for path in paper.iterdir()} == {"third.svg", "stamp.json"}
