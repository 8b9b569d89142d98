"""A researcher's own table of features, with a row for each recording, file, speaker or visit."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import takewhile
from os.path import normpath
from pathlib import Path

import pandas as pd

from dysgrade.corpora.sheets.headers import meaning_of
from dysgrade.corpora.sheets.tables import numbers, read_tables
from dysgrade.corpora.sheets.visit_names import visit_key, visit_names
from dysgrade.errors import UserError, some

KEYS = ("recording", "path", "speaker")  # the first that a table has names its rows
NO_FEATURES = (*KEYS, "visit", "date", "text", "task")
_ANY_KEY = "recording, path or speaker"

Lines = list[int | None]  # for each recording, its line in the table


def read_extra_features(path: Path, recordings: pd.DataFrame) -> pd.DataFrame:
    """The features, with a row for each of `recordings`. An empty cell is undefined."""
    table = _read(path)
    names = [name for name in table if name not in NO_FEATURES]
    key = [_key_of(table)]
    if not names:
        raise UserError(f"{path} has no feature column beside `{key[0]}`.")
    when = [name for name in ("visit", "date") if name in table]
    if key == ["speaker"] and when and any(recordings.visit):
        key, table["visit"] = [*key, "visit"], visit_names(table, when[0])
    if key == ["path"]:
        lines, wanted = _lines_by_path(table, recordings.path), recordings.recording
    else:
        lines, wanted = (
            _lines_by_name(table, recordings[key]),
            recordings[key].agg(" ".join, axis=1),
        )
    if len(missing := wanted[[line is None for line in lines]].unique()):
        raise UserError(
            f"{path} has no row for {some(missing)}, going by its {' and '.join(key)}. Add the "
            "rows, with empty cells where a value is unknown. `dysgrade export` lists every ID."
        )
    features = pd.DataFrame({name: numbers(table, name) for name in names})
    if (features := features.loc[lines].reset_index(drop=True)).isna().all(axis=None):
        raise UserError(f"{path} has no value for any recording of this run.")
    return features


def is_keyed_by_path(path: Path) -> bool:
    """Whether matching the table's rows needs the corpus, since no store holds a path."""
    return _key_of(_read(path)) == "path"


def _read(path: Path) -> pd.DataFrame:
    """The table, with the columns that are no features under their usual names."""
    table = read_tables(path, [_ANY_KEY], None, lambda h: _ANY_KEY if _role(h) in KEYS else h)[0]
    named = {name: name for name in NO_FEATURES if name in table}
    for header in table:
        if _role(header) in NO_FEATURES:
            named.setdefault(_role(header), header)
    return table.rename(columns={header: name for name, header in named.items()})


def _role(header: str) -> str:
    return "recording" if re.fullmatch(r"recording[ _]?(id)?", header) else meaning_of(header)[0]


def _key_of(table: pd.DataFrame) -> str:
    return next(key for key in KEYS if key in table)


def _lines_by_name(table: pd.DataFrame, wanted: pd.DataFrame) -> Lines:
    """Names match as they are written, or else as a spreadsheet may have changed them."""
    own, given = (list(t[wanted.columns].itertuples(False, None)) for t in (wanted, table))
    spell: Callable[[Sequence[str]], Hashable] = tuple
    if not set(own) <= set(given) and len(set(map(_loosely, own))) == len(set(own)):
        spell = _loosely
    lines = _unique_lines(table, list(map(spell, given)), list(wanted.columns))
    return [lines.get(spell(name)) for name in own]


def _loosely(name: Sequence[str]) -> Hashable:
    """An ID without letter case, leading zeros or the apostrophe that keeps it text; its visit."""
    return name[0].removeprefix("'").casefold().lstrip("0"), *map(visit_key, name[1:])


def _lines_by_path(table: pd.DataFrame, paths: pd.Series) -> Lines:
    """A row names the file whose path ends in its own, but for the folder that all rows share."""
    given, own = list(map(_parts, table.path)), list(map(_parts, paths))
    found: Lines = []
    folders = zip(*(parts[:-1] for parts in given), strict=False)
    for shared in range(len(list(takewhile(lambda names: len(set(names)) == 1, folders))) + 1):
        lines = _unique_lines(table, [parts[shared:] for parts in given], ["path"])
        ends = ([p[start:] for start in range(len(p)) if p[start:] in lines] for p in own)
        tried = [lines[matches[0]] if matches else None for matches in ends]
        if not found or tried.count(None) < found.count(None):
            found = tried
    files = defaultdict(set)
    for line, parts in zip(found, own, strict=True):
        files[line].add(parts)
    if vague := [line for line in files if line is not None and len(files[line]) > 1]:
        raise UserError(
            f"{table.attrs['source']}: {some(table.path[vague])} could be several files of the "
            "corpus. Give the folders too, or a `recording` column."
        )
    return found


def _parts(path: str | Path) -> tuple[str, ...]:
    plain = normpath(str(path).replace("\\", "/")).replace("\\", "/")
    return tuple(part for part in plain.casefold().split("/") if part not in ("", ".."))


def _unique_lines(
    table: pd.DataFrame, names: Sequence[Hashable], key: Sequence[str]
) -> dict[Hashable, int]:
    if len(twice := table[key[0]][pd.Series(names).duplicated().to_numpy()]):
        raise UserError(
            f"{table.attrs['source']} repeats {some(twice.unique())}. It needs one row for each "
            f"{' and '.join(key)}, or a column that tells the rows apart: recording, path or visit."
        )
    return dict(zip(names, table.index, strict=True))
