import math
import random
from datetime import datetime, time

import openpyxl
import pytest
import xlwt

from dysgrade.corpora.sheets.cells import seconds, times
from dysgrade.corpora.sheets.tables import numbers, read_table, read_tables
from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError


def write_xlsx(path, sheets, hidden, merges):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        page = book.create_sheet(name)
        page.sheet_state = "hidden" if name in hidden else "visible"
        for row, column, value, form in cells_of(rows):
            page.cell(row + 1, column + 1, value).number_format = form
        for top, bottom, left, right in merges:
            page.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def write_xls(path, sheets, hidden, merges):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        page = book.add_sheet(name)
        page.visibility = int(name in hidden)
        for row, column, value, form in cells_of(rows):
            if value == "#N/A":
                page.row(row).set_cell_error(column, "#N/A!")
            else:
                page.write(row, column, value, xlwt.easyxf(num_format_str=form))
        for merge in merges:
            page.merge(*merge)
    book.save(path)


def cells_of(rows):
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is not None:
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, "General"))


@pytest.fixture(params=["xlsx", "xls"])
def workbook(request, tmp_path):
    """Writes sheets whose cells are values, or pairs of a value and its format."""

    def write(hidden=(), merges=(), **sheets):
        path = tmp_path / f"manifest.{request.param}"
        {"xlsx": write_xlsx, "xls": write_xls}[request.param](path, sheets, hidden, merges)
        return path

    return write


def test_cells_are_read_as_they_are_shown(workbook):
    shown = {
        "007": (7, "000"),
        "P07": (7, '"P"00'),
        "85%": (0.85, "0%"),
        "7.25%": (0.0725, "0.00%"),
        "85": (85, '0"%"'),
        "6.5": 6.5,
        "True": True,
        "#N/A": "#N/A",
        "2024-03-04": (datetime(2024, 3, 4), "dd/mm/yyyy"),
        "1:05": (time(1, 5), "h:mm"),
        "0:01:10": (time(0, 1, 10), "mm:ss"),
    }
    table = read_table(workbook(a=[["value"], *([cell] for cell in shown.values())]), ["value"])
    assert table["value"].tolist() == list(shown)
    assert times(table.tail(2), "value").tolist() == [65, 70]


def test_a_percentage_is_on_the_scale_of_its_neighbours(workbook):
    table = read_table(workbook(a=[["score"], [(0.85, "0%")], [60], ["70 %"]]), ["score"])
    assert numbers(table, "score").tolist() == [85, 60, 70]
    table = read_table(workbook(a=[["score"], [(0.85, "0%")], [0.6]]), ["score"])
    with pytest.raises(UserError, match=r"'85%' and '0\.6' \(line 3\)"):
        numbers(table, "score")


def test_a_hidden_sheet_is_read_only_by_name(workbook):
    old, new = ([["ID", "Severity"], ["P1", label]] for label in ("mild", "severe"))
    path = workbook(hidden=["old"], old=old, new=new, more=new)
    table = read_table(path, ())
    assert table["severity"].tolist() == ["severe"]
    assert (table.attrs["sheet"], table.attrs["other_sheets"]) == ("new", ["more"])
    assert [table.attrs["sheet"] for table in read_tables(path, ["id"])] == ["new", "more"]
    assert read_table(path, (), "Old")["severity"].tolist() == ["mild"]


@pytest.mark.parametrize("required", [(), ("id",)])
def test_merged_cells_cover_their_rows(workbook, required):
    rows = [["Our clinic"], ["ID", "Ratings"], [None, "Severity", "Score"]]
    rows += [["P1", "mild", 1], ["P2", None, 2], ["P3", None, 3]]
    path = workbook(a=rows, merges=[(0, 0, 0, 2), (1, 2, 0, 0), (1, 1, 1, 2), (3, 4, 1, 1)])
    assert read_table(path, required).to_dict("list") == {
        "id": ["P1", "P2", "P3"],
        "severity": ["mild", "mild", ""],
        "score": ["1", "2", "3"],
    }


@pytest.mark.parametrize("header", [["ID", "Severity"], ["Nr", "Grad"]])
def test_titles_and_remarks_never_move_the_header(tmp_path, header):
    rng = random.Random(0)
    titles = [["Patient list"], ["Exported:", "2024-03-04"], []]
    for _ in range(60):
        ids = rng.choice([["P1", "P2", "P3"], ["1", "2", "3"]])[: rng.randint(2, 3)]
        rows = [[name, "mild", rng.choice(["", "patient tired"])] for name in ids]
        lines = [*rng.sample(titles, rng.randint(0, 3)), [*header, ""], *rows]
        if header[0] == "Nr" and titles[1] in lines:
            lines.remove(titles[1])
        (tmp_path / "t.csv").write_text("\n".join(map(",".join, lines)))
        assert read_table(tmp_path / "t.csv", ())[header[0].lower()].tolist() == ids


def test_a_sheet_without_a_header_loses_no_patient(workbook):
    with pytest.raises(UserError, match="no header"):
        read_table(workbook(a=[["P1", "mild"], ["P2", "severe"]]), ())


def test_a_formula_that_was_never_computed_is_not_an_empty_cell(tmp_path):
    write_xlsx(tmp_path / "t.xlsx", {"a": [["id", "score"], ["P1", "=1+1"]]}, (), ())
    with pytest.raises(UserError, match="formula in B2"):
        read_table(tmp_path / "t.xlsx", ["id"])


def test_a_damaged_workbook_is_named(workbook):
    path = workbook(a=[["path", "speaker"], ["a.wav", "P1"]])
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(UserError, match="as a workbook"):
        read_manifest(path)


def test_seconds():
    forms = ["65", "65 s", "65,0sec", "1:05", "01:05.0", "0:01:05", "65000 ms"]
    assert {seconds(form) for form in forms} == {65}
    assert seconds("1:02:03.5") == 3723.5
    assert math.isnan(seconds(""))
    for wrong in ("1:75", "1:5", "1:61:00", "soon", "5%", "inf"):
        with pytest.raises(ValueError, match="not a number"):
            seconds(wrong)


def test_every_visible_sheet_of_a_manifest_is_read(workbook):
    patients = [["path", "speaker", "label"], ["p.wav", "P1", "mild"]]
    controls = [["Healthy volunteers"], ["Subject", "File"], ["C1", "c.wav"]]
    old = [patients[0], ["p.wav", "P1", "severe"]]
    path = workbook(["Old"], Old=old, Patients=patients, Controls=controls, Key=[["a", "b"]])
    corpus = read_manifest(path)
    assert [(s.speaker, s.visit.label, s.control) for s in corpus.speakers] == [
        ("C1", "", True),
        ("P1", "mild", False),
    ]
    assert [r.path.name for r in corpus.recordings] == ["c.wav", "p.wav"]
    assert [note.split(": ")[1] for note in corpus.notes[-2:]] == ["Key.", "Old."]
    again = read_manifest(workbook(Words=patients, Vowels=[patients[0], ["a.wav", "P1"]]))
    assert "IDs on several sheets, each taken as one person: P1." in again.notes
    with pytest.raises(UserError, match=r"line 2 of 'Old'.*line 2 of 'New'"):
        read_manifest(workbook(Old=old, New=patients))
    with pytest.raises(UserError, match="P1 stands on the sheet 'Controls' and on another"):
        read_manifest(workbook(Patients=patients, Controls=[*controls, ["P1", "d.wav"]]))
