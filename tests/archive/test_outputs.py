import subprocess

import pytest

from dysgrade.archive.files import write_bytes
from dysgrade.archive.outputs import private_outputs
from dysgrade.errors import UserError

NAMES = ("table.csv", "grids")


def write(out, files):
    with private_outputs(out, NAMES) as draft:
        for name, text in files.items():
            write_bytes(draft / name, text.encode())


def seen_by_git(folder):
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    return set(subprocess.check_output(command, cwd=folder, text=True).split())


def test_git_ignores_the_outputs_and_nothing_else(tmp_path):
    write(tmp_path / "out", {"table.csv": "1", "grids/a": "2"})
    write_bytes(tmp_path / "out/notes.txt", b"mine")
    write_bytes(tmp_path / "out/more/table.csv", b"mine")
    assert seen_by_git(tmp_path) == {"out/notes.txt", "out/more/table.csv"}


def test_existing_rules_are_kept_and_added_to_once(tmp_path):
    (tmp_path / ".gitignore").write_text("*.log")
    (tmp_path / "a.log").touch()
    write(tmp_path, {"table.csv": "1"})
    rules = (tmp_path / ".gitignore").read_text()
    write(tmp_path, {"table.csv": "2"})
    assert (tmp_path / ".gitignore").read_text() == rules
    assert seen_by_git(tmp_path) == {".gitignore"}


def test_a_second_run_replaces_the_first_whole(tmp_path):
    write(tmp_path, {"table.csv": "1", "grids/a": "2"})
    write(tmp_path, {"table.csv": "3", "grids/b": "4"})
    assert (tmp_path / "table.csv").read_text() == "3"
    assert [path.name for path in (tmp_path / "grids").iterdir()] == ["b"]


@pytest.mark.parametrize("name", ["table.csv", "grids/a", "grids/mine"])
def test_a_file_that_the_user_made_or_edited_is_never_replaced(tmp_path, name):
    write(tmp_path, {"grids/a": "1"})
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match=name):
        write(tmp_path, {"table.csv": "2"})
    assert (tmp_path / name).read_text() == "mine"


def test_a_failure_leaves_the_earlier_outputs(tmp_path):
    write(tmp_path, {"table.csv": "1"})
    with pytest.raises(AttributeError):
        write(tmp_path, {"table.csv": "2", "grids/a": None})
    assert (tmp_path / "table.csv").read_text() == "1"
