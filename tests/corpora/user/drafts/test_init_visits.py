"""`dysgrade init` where patients come back."""

import pytest

from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError


@pytest.fixture
def visits(init, tmp_path):
    """Each speaker's visits in order, with their labels, as the drafted manifest is read."""

    def run(names, sheet=None, options=""):
        init([f"{name}.wav" for name in names], sheet, options)
        speakers = read_manifest(tmp_path / "out").speakers
        return {s.speaker: [f"{v.name} {v.label}".strip() for v in s.visits] for s in speakers}

    return run


@pytest.mark.parametrize(
    ("pattern", "marks", "names"),
    [
        ("{who}_{when}_a", "visit2|visit10", ""),
        ("{who}{when}_a", "V1|V2", ""),
        ("{who}/{when}/a", "pre|post", ""),
        ("{when}/{who}_water", "baseline|6 months|1 year", ""),
        ("{who}/{when}/{who}_{when}_a", "session 1|session 2", ""),
        ("{who}_{when}_a", "first visit|2nd visit", ""),
        ("{when}/{who}_a", "2023/12/04|2024/03/04", "2023-12-04|2024-03-04"),
        ("2024/{who} {when} a", "25.1.2024|4 March 2024", "2024-01-25|2024-03-04"),
        ("{who}_{when}_a", "20231204_101500|20240304093000", "2023-12-04|2024-03-04"),
        ("{who}_{when}_a", "2023-12-04-10-15|2024_03_04 9.30", "2023-12-04|2024-03-04"),
        ("{who}_{when}_a", "12252023|03042024", "2023-12-25|2024-03-04"),
        ("{who}_19560712_{when}_a", "20231204|20240304", "2023-12-04|2024-03-04"),
        ("{who}_{when}_a", "ON_2023-12-04|OFF_2024-03-04", "ON|OFF"),
    ],
)
def test_visits_are_found_in_the_paths(visits, pattern, marks, names):
    files = [pattern.format(who=w, when=m) for w in ("P01", "P02") for m in marks.split("|")]
    assert visits(files) == dict.fromkeys(("P01", "P02"), (names or marks).split("|"))


def test_a_prompt_a_take_and_a_time_of_day_are_no_visits(visits):
    names = ["the post office", "water_take 2"]
    files = [f"{who}_{name}" for who in ("P01", "P02") for name in names]
    files += ["P03_2024-03-04 10.15_a", "P03_2024-03-04 10.18_i"]
    assert visits(files) == {"P01": [""], "P02": [""], "P03": ["2024-03-04"]}


@pytest.mark.parametrize(
    ("header", "cells", "marks", "names"),
    [
        ("Visit", "1|2", "v1|v2", "v1|v2"),
        ("Session", "Baseline|Follow-up", "BL|FU", "BL|FU"),
        ("Visit", "1|2", "T0|T3", "T0|T3"),
        ("Visit ID", "1|2", "2024-03-04|2024-06-05", "1|2"),
        ("Date", "04/03/2024|05/06/2024", "2024-03-04|2024-06-05", "2024-03-04|2024-06-05"),
        ("Date of assessment", "6.3.2024|5.6.2024", "240304|240605", "2024-03-04|2024-06-05"),
    ],
)
def test_each_visit_gets_its_own_row_of_the_sheet(visits, header, cells, marks, names):
    first, second = cells.split("|")
    rows = [f"P01,{second},severe", f"P01,{first},mild", f"P02,{first},none", f"P02,{second},mild"]
    files = [f"{who}_{mark}_a" for who in ("P01", "P02") for mark in marks.split("|")]
    early, late = names.split("|")
    assert visits(files, "\n".join([f"Nr,{header},Severity", *rows])) == {
        "P01": [f"{early} mild", f"{late} severe"],
        "P02": [f"{early} none", f"{late} mild"],
    }


def test_a_visit_never_gets_the_label_of_another(visits, capsys):
    sheet = "ID,Visit,Severity\nP1,1,mild\nP1,2,severe\nP2,1,mild\n"
    found = visits(["P1_v1_a", "P1_v3_a", "P2_v2_a"], sheet)
    assert found == {"P1": ["v1 mild", "v3"], "P2": ["v2"]}
    printed = capsys.readouterr().out
    assert "no label (2): P1 (v3), P2 (v2)" in printed and "no file (2): P1 (2), P2 (1)" in printed


def test_one_row_for_a_patient_serves_each_visit(visits, capsys):
    found = visits(["P1_a", "P1_retest_a", "P2_a"], "ID,Severity\nP1,mild\nP2,severe\n")
    assert found == {"P1": ["unnamed mild", "retest mild"], "P2": ["severe"]}
    assert "all get their one row of the sheet (1): P1" in capsys.readouterr().out


def test_visits_can_be_pooled(visits):
    assert visits(["P1_v1_a", "P1_v2_a"], None, "--visit none") == {"P1": [""]}


def test_doubtful_dates_stop_it_only_where_they_order_visits(visits):
    files = ["P1_04-03-2024_a", "P1_03-06-2024_a"]
    with pytest.raises(UserError, match=r"--dates dmy .* is 2024-06-03.*\n  --dates mdy"):
        visits(files)
    assert visits(files, None, "--dates mdy") == {"P1": ["2024-03-06", "2024-04-03"]}


def test_one_doubtful_date_each_is_left_out(visits):
    assert visits(["P1_04-03-2024_a", "P2_03-06-2024_a"]) == {"P1": [""], "P2": [""]}


def test_a_visit_that_only_the_sheet_can_name_is_asked_for(visits, tmp_path):
    files = [f"{who}_{when}_water" for who in ("P1", "P2") for when in ("winter", "spring")]
    sheet = "ID,Visit,Severity\nP1,Winter,mild\nP1,Spring,severe\nP2,Winter,none\nP2,Spring,mild\n"
    with pytest.raises(UserError, match=r"--visit-at name2 +spring, winter"):
        visits(files, sheet)
    assert visits(files, sheet, "--visit-at name2")["P1"] == ["winter mild", "spring severe"]
    assert {r.text for r in read_manifest(tmp_path / "out").recordings} == {"water"}
