"""Split the files of whole visits, and write a manifest and a TextGrid for each."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan, nan
from pathlib import Path

import pandas as pd

from dysgrade.archive.files import digest_of, write_bytes, write_csv
from dysgrade.archive.safekeeping.gitignore import ignore_in_git
from dysgrade.archive.safekeeping.outputs import check_outputs, foreign_files, private_outputs
from dysgrade.assess.report.textgrid import file_names
from dysgrade.assess.sources import Location, is_recording
from dysgrade.assess.splitting.grids import SOURCE, grid_of, marks_in, read_tiers, source_of
from dysgrade.assess.splitting.protocol import Item, read_protocol
from dysgrade.assess.splitting.records import EARLIER, Mark, Split, SplitFile
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import OVERSHOOT_S, SHORTEST_S, UnusableAudio, read_long_sound
from dysgrade.corpora.folders import locate
from dysgrade.corpora.sheets.cells import task_named, texts, times
from dysgrade.corpora.sheets.headers import SYNONYMS
from dysgrade.corpora.user.manifest import entry_file, read_manifest
from dysgrade.corpora.user.manifest_speakers import row_languages
from dysgrade.corpora.user.manifest_table import read_manifest_table
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import using_device
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import language_of

MANIFEST = "manifest.csv"
COLUMNS = ("path", "speaker", "text", "task", "start", "end")
DIGEST_LENGTH = 12


@dataclass(frozen=True)
class Row:
    """Of the given manifest."""

    path: Path
    cells: dict[str, str]
    start: float = nan
    end: float = nan
    language: str = ""

    @property
    def is_visit(self) -> bool:
        return not (self.cells.get("text") or task_named(self.cells.get("task", "")))

    @property
    def name(self) -> str:
        speaker, stem = self.cells["speaker"], self.path.stem
        return stem if speaker.casefold() in stem.casefold() else f"{speaker}_{stem}"


@dataclass(frozen=True)
class _Request:
    items: Sequence[Item]
    language: str
    model: Model | None
    checkpoint: Location | None


def split_visits(
    source: Location,
    protocol: Location,
    out: Location,
    *,
    start: float | None = None,
    end: float | None = None,
    language: str | None = None,
    model: Model | None = None,
    checkpoint: Location | None = None,
    device: str | None = None,
) -> Split:
    """The protocol's items in one recording, or in each of a manifest's, as written to `out`.

    A TextGrid that was corrected there is read, and is never replaced. A `model` lends its
    recogniser and its language.
    """
    out, items = Path(out).expanduser(), read_protocol(Path(protocol).expanduser())
    rows = _rows(Path(source).expanduser(), start, end)
    check_outputs(out, [MANIFEST])
    usual = language or (model.features.language if model else "en")
    visits = {index: row for index, row in enumerate(rows) if row.is_visit}
    files: dict[int, SplitFile] = {}
    grids: dict[str, str] = {}
    with using_device(device):
        for index, name in zip(visits, file_names(r.name for r in visits.values()), strict=True):
            row = visits[index]
            request = _Request(items, language_of(row.language or usual), model, checkpoint)
            try:
                files[index], grid = _split(row, out / name, request)
                grids |= {name: grid} if grid else {}
            except UnusableAudio as error:
                if len(rows) == 1:
                    raise UserError(f"{row.path} cannot be split ({error}).") from None
                files[index] = SplitFile(row.path, out / name, reason=f"not split ({error}).")
    files = {i: replace(file, speaker=rows[i].cells["speaker"]) for i, file in files.items()}
    table = _manifest(rows, files, out)
    ignore_in_git(out, [file.grid.name for file in files.values()])
    with private_outputs(out, [MANIFEST, *grids]) as draft:
        write_csv(draft / MANIFEST, table)
        for name, text in grids.items():
            write_bytes(draft / name, text.encode())
    return Split(out / MANIFEST, tuple(files.values()), int((table.text + table.task != "").sum()))


def _rows(source: Path, start: float | None, end: float | None) -> list[Row]:
    if not source.exists():
        raise UserError(f"{source} does not exist. Give a recording or a manifest.")
    if is_recording(source, has_prompt=True) and source.name != "wav.scp":
        first, last = (nan if t is None else t for t in (start, end))
        return [Row(source, {"speaker": source.stem}, first, last)]
    if start is not None or end is not None:
        raise UserError(
            "--start and --end describe one recording. A manifest gives them as columns."
        )
    manifest = entry_file(source.absolute())
    if manifest.name == "wav.scp":
        raise UserError(
            "A Kaldi folder cannot be split. List the visits in a CSV file, "
            "with the columns path and speaker."
        )
    read_manifest(manifest)  # its faults are told before the slow part, by its own line numbers
    table = read_manifest_table(manifest)[0]
    table = table.loc[table["path"] != "", [column for column in table if column in SYNONYMS]]
    paths = locate(texts(table, "path"), manifest.parent)
    parts = zip(
        paths,
        table.to_dict("records"),
        times(table, "start"),
        times(table, "end"),
        row_languages(table),
        strict=True,
    )
    rows = list(
        {
            repr((path, cells["speaker"], start, end)): Row(path, cells, start, end, language)
            for path, cells, start, end, language in parts
        }.values()
    )
    if not any(row.is_visit for row in rows):
        raise UserError(
            f"Every row of {manifest} has a text or a task, so there is nothing to split. Leave "
            "both empty for a whole visit."
        )
    return rows


def _split(row: Row, grid: Path, request: _Request) -> tuple[SplitFile, str]:
    """The file's items, and the text of a new TextGrid; "" where the one that is there holds."""
    if not row.path.is_file():
        raise UnusableAudio("missing: no such file")
    audio = f"audio {_digest(digest_of(row.path), row.start, row.end)}"
    source = f"{row.path.name}, {audio}, protocol {_digest(request.items, request.language)}"
    if grid.exists():
        tiers, corrected = read_tiers(grid), bool(foreign_files(grid.parent, [grid.name]))
        if corrected and "audio " in source_of(tiers) and audio not in source_of(tiers):
            raise UserError(
                f"{grid} was corrected for another recording, or {row.path.name} has changed "
                f"since. Give another --out. If it does fit, remove its tier '{SOURCE}'."
            )
        if corrected or source_of(tiers) == source:
            marks = marks_in(tiers, request.items, grid)
            return replace(_file(row, grid, marks, request.items), corrected=corrected), ""

    from dysgrade.assess.splitting.hearing.ears import ear_for  # imports PyTorch
    from dysgrade.assess.splitting.placing import place_items

    samples = read_long_sound(row.path).samples
    seconds = len(samples) / SAMPLE_RATE
    start, end = 0 if isnan(row.start) else row.start, seconds if isnan(row.end) else row.end
    if not 0 <= start < seconds or end > seconds + OVERSHOOT_S:
        raise UnusableAudio(f"the start or the end is outside the file, of {seconds:.2f} s")
    if min(end, seconds) - start < SHORTEST_S:
        raise UnusableAudio(f"too short: under {SHORTEST_S:g} s")
    part = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    ear, prompts, reason = ear_for(
        request.items, request.language, request.model, request.checkpoint
    )
    marks = [
        replace(mark, start=round(start + mark.start, 3), end=round(start + mark.end, 3))
        for mark in place_items(part, request.items, prompts, ear)
    ]
    # Without the protocol's digest the file is searched again, and so the reason is told again.
    text = grid_of(
        marks, f"{row.path.name}, {audio}" if reason else source, start, len(part) / SAMPLE_RATE
    )
    return replace(_file(row, grid, marks, request.items), reason=reason), text


def _file(row: Row, grid: Path, marks: Sequence[Mark], items: Sequence[Item]) -> SplitFile:
    found = tuple(mark for mark in marks if mark.note != EARLIER)
    said = {mark.item for mark in found}
    return SplitFile(row.path, grid, found, tuple(item for item in items if item not in said))


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:DIGEST_LENGTH]


def _manifest(rows: Sequence[Row], files: dict[int, SplitFile], out: Path) -> pd.DataFrame:
    """A row for each item, with its visit's other columns. Any other row stays.

    So does a visit with no item, which would otherwise vanish from its patient's series.
    """
    records = []
    for index, row in enumerate(rows):
        cells = row.cells | {"path": _from(out, row.path)}
        records += (
            [cells]
            if index not in files or not files[index].found
            else [
                cells
                | {
                    "text": m.item.text,
                    "task": m.item.task,
                    "start": f"{m.start:.3f}",
                    "end": f"{m.end:.3f}",
                }
                for m in files[index].found
            ]
        )
    columns = list(dict.fromkeys([*COLUMNS, *rows[0].cells]))
    return pd.DataFrame(records, columns=columns, dtype=object).fillna("")


def _from(folder: Path, path: Path) -> str:
    """Relative, so that the two can move together, and never the start of a formula."""
    path = path.parent.resolve() / path.name
    if path.anchor != folder.resolve().anchor:
        return path.as_posix()
    relative = Path(os.path.relpath(path, folder.resolve())).as_posix()
    return relative if relative.startswith(".") else f"./{relative}"
