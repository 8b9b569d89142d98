import csv
import random

import numpy as np
import openpyxl
import pytest

from dysgrade.corpora.sheets import tables
from dysgrade.corpora.sheets.tables import numbers, read_table
from dysgrade.errors import UserError

FORMS = {
    "plain": 'id,score,text\n007,6.5,"Yes, café"\nNA,,no\n',
    "semicolons and decimal commas": "id;score;text\n007;6,5;Yes, café\nNA;;no\n",
    "tabs": "id\tscore\ttext\n007\t6.5\tYes, café\nNA\t\tno",
    "mark and Windows line ends": '\ufeffid,score,text\r\n007,6.5,"Yes, café"\r\nNA,,no\r\n',
    "case and spaces": ' ID , Score,TEXT\n 007 , 6.5, "Yes, café"\nNA,n/a,no\u00a0\n',
    "empty rows": '\nid,score,text,,\n,,\n007,6.5,"Yes, café",,\n\nNA,,no\n,,\n',
    "title": "Clinic, spring;2024\n\nid;score;text\n007;6,5;Yes, café\nNA;;no\n",
}


def saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return tmp_path / "t.csv"


@pytest.mark.parametrize("required", [("ID", "score"), ()])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(tmp_path, form, required):
    table = read_table(saved(tmp_path, FORMS[form]), required)
    assert list(table) == ["id", "score", "text"]
    assert table["id"].tolist() == ["007", "NA"]
    assert table["text"].tolist() == ["Yes, café", "no"]
    np.testing.assert_array_equal(numbers(table, "score"), [6.5, np.nan])


def test_any_cells_survive_any_delimiter(tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        rows = [
            ["x" + "".join(rng.choices('a0,;\t"\n é=', k=4)) + "x" for _ in "ab"] for _ in "123"
        ]
        with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=rng.choice(",;\t")).writerows([["a", "b"], *rows])
        assert read_table(tmp_path / "t.csv", ("a", "b")).to_numpy().tolist() == rows


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    page = book.create_sheet("Patients")
    for row in (["Our study"], [], [None, "ID", "Score "], [None, 7, 6.5], [], [None, "008", 7.0]):
        page.append(row)
    page["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ("id",))
    assert table.to_dict("index") == {
        4: {"id": "007", "score": "6.5"},
        6: {"id": "008", "score": "7"},
    }
    with pytest.raises(UserError, match="no sheet 'Other'"):
        read_table(tmp_path / "t.xlsx", ("id",), "Other")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name,score\na,1\n", "lacks the column id.*'name', 'score'"),
        ("id,score,Score\na,1,2\n", "'score' twice"),
        ("id,score\na,6,5\n", "line 2: more cells"),
        ('id,score\n"a,1\nb,2\n', "line 2: a quote"),
        ("id,score\n\na,1\nb,high\n", r"'high' \(line 4\)"),
        ("id,score\na,inf\n", "'inf'"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        numbers(read_table(saved(tmp_path, text), ("id", "score")), "score")


@pytest.mark.parametrize(("name", "message"), [("t.csv", "not UTF-8"), ("t.xlsx", "workbook")])
def test_other_bytes_are_refused(tmp_path, name, message):
    (tmp_path / name).write_bytes("id\ncafé\n".encode("cp1252"))
    with pytest.raises(UserError, match=message):
        read_table(tmp_path / name, ("id",))


def test_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LARGEST_BYTES", 10)
    with pytest.raises(UserError, match="too much"):
        read_table(saved(tmp_path, FORMS["plain"]), ("id",))
