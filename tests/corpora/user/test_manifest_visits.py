import random
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError


def read(folder, header, *rows):
    lines = [f"path;text;speaker;{header}", *(f"{n}.wav;water;{r}" for n, r in enumerate(rows))]
    (folder / "manifest.csv").write_text("\n".join(lines), encoding="utf-8")
    return read_manifest(folder)


def names(folder, *cells, header="visit"):
    (speaker,) = read(folder, header, *(f"P1;{cell}" for cell in cells)).speakers
    return [visit.name for visit in speaker.visits]


def test_each_visit_has_its_own_values_and_recordings(tmp_path):
    corpus = read(
        tmp_path,
        "Session;label;score;age;site;sex;language",
        "P1;v10;severe;20;62;South;;",
        "P1;V2;mild;80;61;North;f;Italian",
        "P1;v02;;;;;;",
        "P2;;mild;70;50;North;m;it-IT",
    )
    first, second = corpus.speakers
    assert [(v.name, v.label, v.score, v.age, v.site) for v in first.visits] == [
        ("V2", "mild", 80, 61, "North"),
        ("v10", "severe", 20, 62, "South"),
    ]
    assert [[r.path.stem for r in v.recordings] for v in first.visits] == [["1", "2"], ["0"]]
    assert [r.visit for r in corpus.recordings] == ["V2", "V2", "v10", ""]
    assert (first.sex, second.visit.name, corpus.language) == ("f", "", "it")
    assert not any("vary" in note for note in corpus.notes)


def test_an_age_or_a_site_that_is_given_once_holds_for_every_visit(tmp_path):
    (one,) = read(tmp_path, "visit;age;site;label", "P1;1;61;North;mild", "P1;2;;;").speakers
    assert [(v.age, v.site, v.label) for v in one.visits] == [
        (61, "North", "mild"),
        (61, "North", ""),
    ]


def test_only_a_language_that_every_speaker_has_is_the_corpuss(tmp_path):
    corpus = read(tmp_path, "language", "P1;it", "P1;", "P2;")
    assert ([r.language for r in corpus.recordings], corpus.language) == (["it", "it", ""], "")


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-04", "2024/3/4", "20240304", "4.3.2024", "04.03.24", "4. 3. 2024", "45355"),
        *("4 March 2024", "March 4th, 2024", "4-Mar-24", "04MAR2024", "Monday, 4 March 2024"),
        *("4. März 2024", "4 marzo 2024", "4 de marzo de 2024", "2024-03-04T23:10:00+01:00"),
        *("2024-03-04 09:30:00", "4.3.2024 9.30", "4 Mar 2024, 2:05 PM", "20240304_093000"),
    ],
)
def test_a_date_is_read_as_people_write_it(tmp_path, cell):
    assert names(tmp_path, cell, header="Date") == ["2024-03-04"]


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y %H:%M", "%m.%d.%Y", "%d-%m-%Y"])
def test_the_column_as_a_whole_settles_day_and_month(tmp_path, form):
    rng = random.Random(0)
    days = [date(2023, 1, 25) + timedelta(n) for n in (0, *rng.sample(range(1, 900), 40))]
    assert names(tmp_path, *(f"{day:{form}}" for day in days)) == sorted(map(str, days))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["04/03/2024", "05/06/2024"], r"line 2\), which may be 2024-03-04 or 2024-04-03"),
        (["13/03/2024", "03/14/2024"], "different orders"),
        (["31.2.2024"], "no day of the calendar"),
        (["v1", ""], "line 3: no visit, though P1"),
    ],
)
def test_doubtful_visits_are_refused_with_the_cause(tmp_path, cells, message):
    with pytest.raises(UserError, match=message):
        names(tmp_path, *cells)


def test_a_workbooks_date_cells_are_read_unless_they_may_be_swapped(tmp_path):
    def saved(*cells):
        book = openpyxl.Workbook()
        for row in [
            ["File", "Patient", "Date"],
            *([f"{n}.wav", "P1", c] for n, c in enumerate(cells)),
        ]:
            book.active.append(row)
        book.save(tmp_path / "manifest.xlsx")
        return [visit.date for visit in read_manifest(tmp_path).speakers[0].visits]

    cells = date(2024, 6, 3), datetime(2024, 3, 4, 9, 30), datetime(2024, 3, 4, 9, 41)
    assert saved(*cells) == ["2024-03-04", "2024-06-03"]
    with pytest.raises(UserError, match="swapped"):
        saved(date(2024, 4, 3), "25/06/2024")


@pytest.mark.parametrize(
    "order",
    [
        ["1", "2", "10"],
        ["T0", "T1", "T12"],
        ["pre", "post", "follow-up"],
        ["Screening", "Baseline", "6 weeks", "3 months", "1 year"],
        ["baseline", "v2", "Visit 3", "final"],
        ["pre-op", "post-op", "FU 3 months", "FU 1 year"],
    ],
)
def test_names_that_say_when_are_put_in_order(tmp_path, order):
    assert names(tmp_path, *order[::-1]) == names(tmp_path, *sorted(order)) == order


def test_other_names_keep_the_order_of_their_rows_with_a_note(tmp_path):
    assert names(tmp_path, "winter", "spring") == ["winter", "spring"]
    assert names(tmp_path, "pre", "post", "3 months") == ["pre", "post", "3 months"]
    assert names(tmp_path, "9 marca 2023", "4 marca 2024") == ["9 marca 2023", "4 marca 2024"]
    assert names(tmp_path, "28 Feb", "4 Mar") == ["28 Feb", "4 Mar"]
    assert (
        "order of their rows: P1 (on, off)" in read(tmp_path, "visit", "P1;on", "P1;off").notes[0]
    )


def test_dates_beside_names_order_them(tmp_path):
    (one,) = read(tmp_path, "session;date", "P1;on;2.5.2024", "P1;off;1.4.2024").speakers
    assert [(v.name, v.date) for v in one.visits] == [("off", "2024-04-01"), ("on", "2024-05-02")]
    with pytest.raises(UserError, match=r"P1 \(1\) has the dates"):
        read(tmp_path, "session;date", "P1;1;2.5.2024", "P1;1;1.4.2024")


def test_one_recording_is_in_one_visit(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,speaker,task,visit\na.wav,P1,a,1\na.wav,P1,a,2\n")
    with pytest.raises(UserError, match="one recording in two visits"):
        read_manifest(tmp_path)


def test_a_dataframe_is_a_manifest_in_the_working_directory():
    frame = pd.DataFrame({"File": [Path("a.wav"), "b.wav"], "Patient": 7.0, "text": "water"})
    frame["date"], frame["score"] = pd.to_datetime(["2024-06-03", "2024-03-04"]), [None, 2.5]
    corpus = read_manifest(frame.set_index("Patient"))
    (one,) = corpus.speakers
    assert (one.speaker, one.visits[0].name, one.visits[0].score) == ("7", "2024-03-04", 2.5)
    assert [r.path for r in corpus.recordings] == [Path.cwd() / "b.wav", Path.cwd() / "a.wav"]
