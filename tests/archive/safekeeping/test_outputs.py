import errno
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from dysgrade.archive.files import digest_of, write_bytes
from dysgrade.archive.safekeeping import outputs
from dysgrade.archive.safekeeping.outputs import private_outputs
from dysgrade.errors import UserError
from in_git import seen_by_git

NAMES = ("table.csv", "grids")


def write(out, files):
    with private_outputs(out, NAMES) as draft:
        for name, text in files.items():
            write_bytes(draft / name, text.encode())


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


def shown(out):
    paths = [out / "table.csv", *out.glob("grids/*")]
    return {path.relative_to(out).as_posix(): path.read_text() for path in paths if path.exists()}


def visit(patient):
    return dict.fromkeys(["table.csv", "grids/a", f"grids/{patient}"], patient)


def test_a_disk_that_fills_at_any_moment_leaves_one_patient_whole(tmp_path, monkeypatch):
    write(tmp_path, visit("first"))

    def failing(rename, calls, at):
        def renamed(*arguments):
            assert len(set(shown(tmp_path).values())) <= 1  # what a kill would leave
            if next(calls) == at:
                raise OSError(errno.ENOSPC, "No space left on device")
            rename(*arguments)

        return renamed

    for at in count():
        with monkeypatch.context() as patch:
            calls = count()
            for name in ("rename", "replace"):
                patch.setattr(os, name, failing(getattr(os, name), calls, at))
            try:
                write(tmp_path, visit("second"))
                break
            except OSError:
                assert shown(tmp_path) == visit("first")
    assert at > 6 and shown(tmp_path) == visit("second")
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and "first" in p.read_text()]


def test_commands_at_once_leave_one_patient_whole(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda patient: write(tmp_path, visit(patient)), "pqrstuvw"))
    assert shown(tmp_path) == visit(shown(tmp_path)["table.csv"])


def test_a_command_that_writes_while_a_new_folder_is_checked_is_no_stranger(tmp_path, monkeypatch):
    list_files = outputs._files

    def after_another_command(folder, names):
        monkeypatch.undo()
        write(tmp_path, visit("first"))
        return list_files(folder, names)

    monkeypatch.setattr(outputs, "_files", after_another_command)
    write(tmp_path, visit("second"))
    assert shown(tmp_path) == visit("second")


def test_a_copy_that_the_user_made_is_not_taken_for_ours(tmp_path):
    write(tmp_path, {"grids/a": "1"})
    (tmp_path / "grids/keep").write_text("1")
    with pytest.raises(UserError, match="keep"):
        write(tmp_path, {"grids/a": "2"})


def test_a_folder_of_the_first_release_is_replaced(tmp_path):
    (tmp_path / "table.csv").write_text("1")
    (tmp_path / ".dysgrade-written").write_text(digest_of(tmp_path / "table.csv") + "\n")
    write(tmp_path, {"grids/a": "2"})
    assert shown(tmp_path) == {"grids/a": "2"}


@pytest.mark.parametrize(
    "rules", ["!*.csv\n", "/table.csv\r\n/grids\r\n!*.csv\r\n!*/", "*\n!*/\n!*.*\n!a", "#/grids"]
)
def test_no_rule_of_the_users_shows_a_patient_to_git(tmp_path, rules):
    (tmp_path / ".gitignore").write_text(rules)
    (tmp_path / "mine.csv").touch()
    write(tmp_path, {"table.csv": "1", "grids/a": "2"})
    assert seen_by_git(tmp_path) == {".gitignore", "mine.csv"}


def test_an_owner_can_publish_a_file_by_name(tmp_path):
    (tmp_path / ".gitignore").write_text("!/table.csv\n")
    write(tmp_path, {"table.csv": "1", "grids/a": "2"})
    assert seen_by_git(tmp_path) == {".gitignore", "table.csv"}
