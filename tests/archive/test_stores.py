import fcntl
import json
from contextlib import ExitStack

import h5py
import numpy as np
import pandas as pd
import pytest

from dysgrade.archive import guard
from dysgrade.archive.files import read_csv, replacing, write_csv
from dysgrade.archive.stores import read_header, read_store, stream_column, write_store
from dysgrade.errors import UserError


@pytest.mark.parametrize("seed", range(3))
def test_rows_come_back_as_they_went_in(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows = [
        {"text": "é" * n, "count": int(n), "flag": bool(n % 2), "track": rng.normal(size=(n, 3))}
        for n in rng.integers(0, 5, 6)
    ]
    write_store(path := tmp_path / "a.h5", rows, {"key": "k", "inputs": {"a": 1}})
    np.testing.assert_equal(read_store(path), rows)
    assert read_header(path) == {"format_version": 1, "rows": 6, "key": "k", "inputs": {"a": 1}}
    with stream_column(path, "track") as column:
        np.testing.assert_equal([column[i] for i in range(6)], [row["track"] for row in rows])


def test_a_column_that_the_store_lacks_is_named(tmp_path):
    write_store(path := tmp_path / "a.h5", [{"segmental": 1.0}], {})
    with pytest.raises(UserError, match=r"no column 'segmentals'\. Its columns: segmental"):
        read_store(path, ["segmentals"])
    assert read_store(path, ["segmentals"], missing_ok=True) == [{}]


def test_a_truncated_store_counts_as_missing_and_a_newer_one_is_refused(tmp_path):
    write_store(path := tmp_path / "a.h5", [{"x": np.arange(5000)}], {})
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert read_header(path) is None
    path.write_bytes(whole)
    with h5py.File(path, "a") as store:
        store.attrs["format_version"] = 2
    with pytest.raises(UserError, match="newer"):
        read_header(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "a").write_text("old")
    with pytest.raises(OSError), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_ids_stay_text_and_no_cell_becomes_a_formula(tmp_path):
    names = ["007", "=1+1", "-x", "@a", "'q", "NA", "", "a,b"]
    write_csv(path := tmp_path / "a.csv", pd.DataFrame({"speaker": names, "x": -1.5}))
    assert read_csv(path).to_dict("list") == {"speaker": names, "x": [-1.5] * 8}
    assert not any(line[0] in "=-@" for line in path.read_text().splitlines())


def test_the_guard_ignores_the_commit_and_names_what_differs(tmp_path):
    sections = {"settings": {"seed": 1, "encoders": [{"precision": "float32"}]}}
    sections |= {"model_revisions": {}, "speakers": {}}
    guard.freeze(path := tmp_path / "run.json", sections, {})
    path.write_text(json.dumps(json.loads(path.read_text()) | {"at_freezing": {"commit": "x"}}))
    assert guard.check(path, sections, refreeze=False)
    other = {"settings": {"seed": 1, "encoders": [{"precision": "bfloat16"}]}}
    with pytest.raises(UserError, match=r'encoders\.0\.precision: "float32" -> "bfloat16"'):
        guard.check(path, other, refreeze=False)
    assert not guard.check(path, other, refreeze=True)


def test_stores_need_no_file_lock(tmp_path, monkeypatch):
    """A lock that is held elsewhere fails HDF5's flock, as a file system without locks does."""
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    real_file, held = h5py.File, ExitStack()

    def already_locked(path, *arguments, **options):
        held.close()
        fcntl.flock(held.enter_context(path.open("ab")), fcntl.LOCK_EX)
        return real_file(path, *arguments, **options)

    monkeypatch.setattr(h5py, "File", already_locked)
    with held:
        write_store(path := tmp_path / "a.h5", [{"x": np.ones(3)}], {"key": "k"})
        assert read_header(path)["key"] == "k" and read_store(path)[0]["x"].sum() == 3
        with stream_column(path, "x") as column:
            assert column[0].sum() == 3
        with pytest.raises(OSError, match="lock"):
            h5py.File(path, "r")
