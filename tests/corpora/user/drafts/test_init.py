"""`dysgrade init` on folders and sheets as clinics keep them."""

import random
import re
from itertools import product
from pathlib import PurePath

import openpyxl
import pytest

from dysgrade.corpora.user.drafts.filenames import guess_speech
from dysgrade.corpora.user.drafts.path_speakers import guess_speakers
from dysgrade.corpora.user.drafts.sheet_speakers import match_speakers
from dysgrade.errors import UserError


def cells(rows, *columns):
    return {name: tuple(row.get(column, "") for column in columns) for name, row in rows.items()}


def workbook(**tabs):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in tabs.items():
        tab = book.create_sheet(name)
        for line in lines:
            tab.append([cell or None for cell in line.split(",")])
    return book


@pytest.mark.parametrize("folder", ["controls", "Healthy controls", "HC"])
@pytest.mark.parametrize("patient", ["01", "02"])
def test_a_control_never_gets_the_label_of_the_patient_with_that_number(init, folder, patient):
    names = [f"patients/{patient}_a.wav", f"{folder}/02_a.wav"]
    rows = init(names, "ID,Severity\n01,severe\n02,severe\n")
    assert cells(rows, "speaker", "label", "control") == {
        names[0]: (patient, "severe", ""),
        names[1]: ("control-02", "", "yes"),
    }


def test_ids_may_span_a_folder_and_a_name(init):
    rows = init(["ALS/02_a.wav", "PD/02_a.wav"], "ID,Severity\nALS 02,mild\nPD 02,severe\n")
    assert cells(rows, "label") == {"ALS/02_a.wav": ("mild",), "PD/02_a.wav": ("severe",)}


def test_a_control_that_the_sheet_lists_keeps_its_row(init):
    rows = init(["patients/1_a.wav", "controls/2_a.wav"], "ID,Severity\n1,mild\n2,healthy\n")
    assert sorted(cells(rows, "speaker", "label").values()) == [("1", "mild"), ("2", "healthy")]


def test_folders_of_groups_are_not_speakers(init):
    rows = init(["patients/P01/water.wav", "controls/C01/water.wav"])
    assert sorted(cells(rows, "speaker", "text", "control").values()) == [
        ("C01", "water", "yes"),
        ("P01", "water", ""),
    ]


CLEAR = [
    "{who}_{word}", "{who}/{word}", "{who}/{who}_{word}", "{who}-{word}-{n}", "{who}_v{n}_{word}",
    "2024-03-0{n}_{who}_{word}", "0{n}.03.2024 {who} {word}", "2024030{n}_10153{n}_{who}_{word}",
    "{n} March 2024/{who}_{word}", "2024/03/0{n}/{who}_{word}", "visit {n}/{who}/{word}",
    "{who}/Session_{n}/{word}", "{who}_baseline_{word}{n}", "{who}_{word}_take_{n}",
    "{who}_{word} ({n})", "T{n}_{who}_{word}", "{who}_{n} months_{word}", "ALS2024_{who}_{word}",
]  # fmt: skip
DOUBTFUL = [
    "{n}_{who}_{word}", "{who}_{n}_{word}", "{n}/{who}_{word}", "{who}_S{n}_{word}",
    "S{n}_{who}_{word}", "{word}/{who}", "{word}_{who}", "0{item}_{word}_{who}",
    "{who}/0{item}_{word}", "03-0{n}_{who}_{word}", "site{n}/{who}_{word}", "B{n}/{who}/{word}",
]  # fmt: skip


def layout(pattern, people, words):
    return {
        PurePath(pattern.format(who=who, word=word, item=item, n=n) + ".wav"): (who, word)
        for who, (item, word), n in product(people, enumerate(words, 1), (1, 2))
    }


@pytest.mark.parametrize("pattern", CLEAR)
def test_ordinary_folders_need_no_option(pattern):
    for people, ids in [("P01 P02 P03", "P01 P02 P03 P04"), ("02 03 04", "01 02 03 04 05")]:
        truth = layout(pattern, people.split(), ["ladle", "whisk"])
        files, speakers = list(truth), {file: who for file, (who, _) in truth.items()}
        assert guess_speakers(files)[0] == speakers == match_speakers(files, ids.split())
        assert all(guess_speech(file, who) == (word, "") for file, (who, word) in truth.items())


@pytest.mark.parametrize("pattern", CLEAR + DOUBTFUL)
def test_a_speaker_is_right_or_one_of_the_options_makes_it_so(pattern):
    chance = random.Random(pattern)
    for form, words, listed in product(
        ["P{:02}", "{}", "{:03}", ""], ["ladle whisk", "a i"], [0, 1]
    ):
        everyone = [form.format(n) or name for n, name in enumerate(["Ia", "Bo", "Cy", "Dee"], 1)]
        truth = layout(pattern, chance.sample(everyone, 3), words.split())

        def outcomes(truth=truth, ids=everyone * listed, **answers):
            try:
                if ids:
                    return [match_speakers(list(truth), ids, **answers)]
                return [guess_speakers(list(truth), **answers)[0]]
            except UserError as error:
                offers = re.findall(r"^  --(?:speaker-)?(at|group) ([\w+-]+)", str(error), re.M)
                new = [{key: value} for key, value in offers if key not in answers]
                return [found for answer in new for found in outcomes(**answers, **answer)]

        assert {file: who for file, (who, _) in truth.items()} in outcomes(), (form, words, listed)


def test_two_places_stop_it_until_the_option_is_given(init, tmp_path):
    names = [f"{visit}_{who}_apple.wav" for visit in (1, 2, 3) for who in (1, 2)]
    sheet = "ID,Severity\n1,mild\n2,severe\n3,mild\n"
    with pytest.raises(UserError, match=r"--speaker-at name1 +1, 2, 3\n  --speaker-at name2 +1, 2"):
        init(names, sheet)
    assert not (tmp_path / "out").exists()
    rows = init(names, sheet, "--speaker-at name2")
    assert cells(rows, "speaker", "label")["3_2_apple.wav"] == ("2", "severe")


@pytest.mark.parametrize(
    ("names", "group"),
    [
        (["ALS/02_a.wav", "PD/02_a.wav"], "als"),
        (["P02_a.wav", "C02_a.wav"], "p"),
        (["P02_a.wav", "C01_a.wav"], "p"),
        (["02/a.wav", "02/spouse/a.wav"], "-"),
        (["Leeds 02 a.wav", "York 02 a.wav"], "leeds"),
    ],
)
def test_groups_that_share_numbers_are_not_one_patient(init, names, group):
    sheet = "ID,Severity\n01,mild\n02,severe\n"
    with pytest.raises(UserError, match=f"--group {group}"):
        init(names, sheet)
    assert cells(init(names, sheet, f"--group {group}"), "label") == {names[0]: ("severe",)}


def test_sites_that_each_count_from_one_can_be_joined_to_the_number(init):
    names = ["Leeds/01_a.wav", "York/01_a.wav", "York/02_a.wav"]
    rows = init(names, None, "--speaker-at folder1+name1")
    assert [row["speaker"] for row in rows.values()] == ["Leeds-01", "York-01", "York-02"]


def test_a_take_number_is_not_a_patient():
    files = [PurePath(f"{who}_take_{n}.wav") for who in ("001", "002", "099") for n in (1, 2)]
    assert match_speakers(files, ["1", "2", "3"]) == dict(zip(files[:4], "1122", strict=True))
    assert match_speakers([PurePath("P07_water_1.wav")], ["1", "2"]) == {}


@pytest.mark.parametrize("people", ["anna bob", "101 102"])
def test_takes_are_not_matched_to_a_sheet_of_other_ids(people):
    with pytest.raises(UserError, match="both match the ID 1"):
        match_speakers(list(layout("{who}_{word}_{n}", people.split(), ["water"])), ["1", "2"])


def test_a_file_in_another_patients_folder_goes_to_neither():
    files = list(map(PurePath, ["P1/P1_a.wav", "P2/P2_a.wav", "P1/P2_a.wav"]))
    assert match_speakers(files, ["P1", "P2"]) == {files[0]: "P1", files[1]: "P2"}


SAID = {
    ("water", ""): "P1_v1_water|P1_baseline_water|P1V2 water|P1_6 months_water (2)|P1water2",
    ("thank you", ""): "P1_thank_you|thank you/P1|2024-03-04 14.22.01 P1 thank you",
    ("i have 2 cats", ""): "P1_I have 2 cats",
    ("the post office", ""): "P1_post_the post office",
    ("", "a"): "P1_aah|P1_MPT|P1_pre_ahh|P1 sustained a|P1_a1|P1a|P1_max phonation time",
    ("", "i"): "P1/vowel_i_2|P1_ee|P1_MPT_i",
    ("", "pa"): "P1 Pa pa pa|P1_DDK_puh",
    ("", "pataka"): "pa-ta-ka/P1|P1_puh-tuh-kuh|P1_SMR",
    ("", ""): "P1/rec003|P1_grandfather passage|P1_Rainbow|P1_MPT_s|P1_loud a|monologue/P1_holiday",
}


@pytest.mark.parametrize(("expected", "names"), SAID.items())
def test_what_is_said(expected, names):
    said = {name: guess_speech(PurePath(f"{name}.wav"), "P1") for name in names.split("|")}
    assert said == dict.fromkeys(said, expected)


TWO = ["P1_a.mov", "P2_a.NSP"]


def test_columns_about_something_else_are_passed_over(init):
    sheet = (
        "ID,Age at onset,Age,MoCA score,Intelligibility,Disease severity,Dysarthria severity,"
        "Bladder control,Carer sex\nP1,50,60,28,85%,severe,mild,yes,f\n"
    )
    rows = init(TWO, sheet)
    assert cells(rows, "age", "score", "label", "control", "sex") == {
        "P1_a.mov": ("60", "85%", "mild", "", "")
    }


@pytest.mark.parametrize(
    ("role", "headers", "values"),
    [
        ("label", "Severity 2023,Severity 2024", "mild,severe"),
        ("label", "Severity,Dysarthria grade", "mild,severe"),
        ("label", "Speech grade (therapist),Speech grade (patient)", "mild,severe"),
        ("label", "Weight,Tremor severity", "70,severe"),
        ("score", "Word intelligibility,Sentence intelligibility", "n.d. 60,70"),
        ("age", "Age,Age at recording", "60,61"),
    ],
)
def test_two_columns_stop_it_until_one_is_named(init, role, headers, values):
    sheet, last = f"ID,{headers}\nP1,{values}\nP2,{values}\n", headers.split(",")[1]
    with pytest.raises(UserError, match=re.escape(f"--{role} '{last.lower()}'")):
        init(TWO, sheet)
    assert init(TWO, sheet, f"--{role} '{last}'")["P2_a.NSP"][role] == values.split(",")[1]


@pytest.mark.parametrize("header", ["Patient no,Recording ID", "Code,No."])
def test_two_columns_of_ids_stop_it(init, header):
    first, second = ("2", "1") if "Patient" in header else ("X2", "X1")
    sheet = f"{header},Severity\n{first},1,mild\n{second},2,severe\n"
    with pytest.raises(UserError, match="--id"):
        init(["1_a.wav", "2_a.wav"], sheet)
    rows = init(["1_a.wav"], sheet, f"--id '{header.split(',')[1]}'")
    assert rows["1_a.wav"]["label"] == "mild"


def test_a_workbook_is_read_as_it_is_shown_and_the_outcome_is_printed(init, capsys):
    book = workbook(
        old=["ID,Severity", "P1,severe", "P2,severe"],
        Patients=["ID,Severity", "P1,mild,,hoarse that day", "P2", "P3,#N/A"],
        Controls=["ID,Age", "C1,60"],
    )
    book["old"].sheet_state = "hidden"
    book["Patients"].merge_cells("B2:B3")
    rows = init([*TWO, "P3_water.webm", "C1_water.opus"], book)
    assert sorted(cells(rows, "speaker", "label", "control").values()) == [
        ("C1", "", "yes"), ("P1", "mild", ""), ("P2", "mild", ""), ("P3", "", ""),
    ]  # fmt: skip
    printed = capsys.readouterr().out
    assert "Read the tab 'Patients'" in printed
    assert "not read: old (hidden)" in printed
    assert re.search(r"P2_a.NSP +P2 +\[a\] +mild", printed)


def test_a_stray_cell_is_named_and_a_row_of_totals_is_no_patient(init):
    sheet = "ID,Age,Score\nP1,70,about 80\nP2,71,60\nTotal,141,140\n"
    with pytest.raises(UserError, match=r"'about 80' \(line 2\).*--score none"):
        init(TWO, sheet)
    assert cells(init(TWO, sheet, "--score none"), "age", "score")["P2_a.NSP"] == ("71", "")


def test_tabs_with_the_same_patients_stop_it(init):
    book = workbook(Before=["ID,Severity", "P1,mild"], After=["ID,Severity", "P1,severe"])
    with pytest.raises(UserError, match="--tab After"):
        init(TWO, book)
    assert init(TWO, book, "--tab after")["P1_a.mov"]["label"] == "severe"


@pytest.mark.parametrize(
    "pattern",
    ["{who}_{name}_{word}", "{name} {who} {word}", "DYS_{who}_{word}", "{who}_{word}_iphone"],
)
@pytest.mark.parametrize("words", ["ladle", "a", "say heed,say hid", "pass the salt,a"])
def test_a_surname_or_a_studys_name_is_no_part_of_the_prompt(init, pattern, words):
    truth = {
        pattern.format(who=who, name=name, word=word) + ".wav": (who, word)
        for who, name in [("P1", "Smith"), ("P2", "Smith"), ("P3", "Roe"), ("P4", "Van Dam")]
        for word in words.split(",")
    }
    rows = init(truth, "ID,Severity\nP1,mild\nP2,mild\nP3,mild\nP4,mild\n")
    assert {file: (r["speaker"], r["text"] + r["task"]) for file, r in rows.items()} == truth


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("{who}{word}2", "a,pa"),
        ("{word}_{who}", "Say heed,Say hid"),
        ("{word}_{who}", "Pass the salt"),
        ("{word}/{who}", "spoon,ladle"),
        ("{word}/{who}", "heed,hid,head,had,hod"),
    ],
)
def test_prompts_stay_whole_wherever_they_stand(init, pattern, words):
    truth = layout(pattern, ["P01", "P02"], words.split(","))
    rows = init(list(truth), "ID,Severity\nP01,mild\nP02,severe\n")
    assert {PurePath(f): (r["speaker"], r["text"] + r["task"]) for f, r in rows.items()} == {
        file: (who, word.lower()) for file, (who, word) in truth.items()
    }


def test_names_as_folders_need_no_sheet(init):
    rows = init(["anna/spoon.wav", "ben/spoon.wav", "ben/ladle.wav"])
    assert [row["speaker"] for row in rows.values()] == ["anna", "ben", "ben"]


@pytest.mark.parametrize(
    ("patient", "stranger", "ids", "group"),
    [
        ("patients/1_a", "normal/1_a", "1 2", "-"),
        ("PD/1_a", "Spouses/2_a", "1 2", "pd"),
        ("Leeds/P1", "York/P1", "P1 P2", "leeds"),
        ("Anna Smith/a", "Anna Jones/a", "Anna Ben", "smith"),
    ],
)
def test_a_stranger_with_a_patients_id_stops_it(init, patient, stranger, ids, group):
    names = [f"{patient}.wav", f"{stranger}.wav"]
    sheet = "ID,Severity\n{},mild\n{},severe\n".format(*ids.split())
    with pytest.raises(UserError, match=f"--group {group}"):
        init(names, sheet)
    assert cells(init(names, sheet, f"--group {group}"), "label") == {names[0]: ("mild",)}


@pytest.mark.parametrize(
    ("header", "values", "folder", "control"),
    [
        ("Group", "PD HC", "", "yes"),
        ("Group", "Control Control", "", "yes"),  # the first is rated, so is in a control arm
        ("Case/Control", "case control", "", "yes"),
        ("Case/Control", "1 0", "", ""),
        ("Age", "60 61", "controls/", "yes"),
    ],
)
def test_a_listed_control_is_one_and_a_patient_is_not(init, header, values, folder, control):
    sheet = "ID,{},Severity\nA1,{},mild\nB1,{},\n".format(header, *values.split())
    rows = init(["A1_a.wav", f"{folder}B1_a.wav"], sheet)
    assert sorted(cells(rows, "speaker", "control").values()) == [("A1", ""), ("B1", control)]
