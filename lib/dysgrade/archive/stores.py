"""HDF5 stores of rows. Each is written whole by one writer, so none needs HDF5's file locks."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from dysgrade.archive.files import replacing
from dysgrade.errors import UserError, some

FORMAT_VERSION = 1


def write_store(path: Path, rows: Sequence[Mapping[str, Any]], header: Mapping[str, Any]) -> None:
    """Write a dataset for each column. Arrays are joined on their first axis, with their ends."""
    with replacing(path) as temporary, h5py.File(temporary, "w", locking=False) as store:
        store.attrs["format_version"] = FORMAT_VERSION
        store.attrs["rows"] = len(rows)
        for name, value in header.items():
            store.attrs[name] = json.dumps(value, sort_keys=True)
        columns, ends = store.create_group("columns"), store.create_group("ends")
        for name in rows[0] if rows else ():
            values = [row[name] for row in rows]
            if isinstance(values[0], str):
                columns.create_dataset(name, data=values, dtype=h5py.string_dtype())
            elif np.ndim(values[0]):
                columns[name] = np.concatenate(values)
                ends[name] = np.cumsum([len(value) for value in values])
            else:
                columns[name] = np.array(values)


def read_header(path: Path) -> dict[str, Any] | None:
    """A store's header, or None if it is missing or truncated, and so must be computed."""
    try:
        with h5py.File(path, "r", locking=False) as store:
            attributes = dict(store.attrs)
    except OSError:
        return None
    if attributes.get("format_version", 0) > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer dysgrade. Upgrade, or use another --out.")
    return {k: json.loads(v) if isinstance(v, str) else int(v) for k, v in attributes.items()}


def read_store(
    path: Path, names: Sequence[str] | None = None, missing_ok: bool = False
) -> list[dict[str, Any]]:
    """The rows, with all their columns or only `names`, each of which the store must have."""
    with h5py.File(path, "r", locking=False) as store:
        rows: list[dict[str, Any]] = [{} for _ in range(store.attrs["rows"])]
        lacking = [f"'{name}'" for name in names or () if name not in store["columns"]]
        if lacking and rows and not missing_ok:
            own = some(store["columns"], 60)
            raise UserError(f"{path} has no column {some(lacking)}. Its columns: {own}.")
        for name, dataset in store["columns"].items():
            if names is not None and name not in names:
                continue
            if name in store["ends"]:
                values = np.split(dataset[()], store["ends"][name][:-1])
            else:
                values = (dataset.asstr() if dataset.dtype == object else dataset)[()].tolist()
            for row, value in zip(rows, values, strict=True):
                row[name] = value
    return rows


class ColumnOnDisk:
    """An array column that is read one row at a time."""

    def __init__(self, store: h5py.File, name: str) -> None:
        self._values = store["columns"][name]
        self._bounds = np.concatenate([[0], store["ends"][name][()]])

    def __getitem__(self, row: int) -> np.ndarray:
        return self._values[self._bounds[row] : self._bounds[row + 1]]


@contextmanager
def stream_column(path: Path, name: str) -> Iterator[ColumnOnDisk]:
    with h5py.File(path, "r", locking=False) as store:
        yield ColumnOnDisk(store, name)
