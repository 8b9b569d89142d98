import pandas as pd
import pytest

from dysgrade.corpora.published.sand import CLASSES, class_numbers, read_sand, submission_table
from dysgrade.errors import UserError
from dysgrade.studies.settings import Labels

SUBJECTS = [("ID000", 61, "M", 1), ("ID007", 55, "F", 5), ("ID120", None, "F", 3)]


def write_sand(folder, subjects=SUBJECTS, train=("ID000", "ID007"), test=(4, 11)):
    root = folder / "task1"
    root.mkdir(parents=True)
    sheets = {
        "SAND - TRAINING set - Task 1": pd.DataFrame(
            subjects, columns=["ID", "Age", "Sex", "Class"]
        ),
        "Training Baseline - Task 1": pd.DataFrame({"ID": train}),
        "Validation Baseline - Task 1": pd.DataFrame({"ID": ["ID120"]}),
    }
    with pd.ExcelWriter(root / "sand_task_1.xlsx") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)
    if test:
        table = pd.DataFrame({"ID": test, "Age": 70, "Sex": "M", "Class": None})
        table.to_excel(root / "sand_task1_test.xlsx", index=False)
    return root


def test_subjects_splits_and_paths(tmp_path):
    root = write_sand(tmp_path / "SAND")
    corpus = read_sand(tmp_path)
    assert corpus.root == read_sand(root).root == read_sand(root.parent).root == root
    assert [(s.speaker, s.visit.label, s.sex, s.split) for s in corpus.speakers] == [
        ("ID000", "Severe", "m", "train"),
        ("ID007", "Healthy", "f", "train"),
        ("ID120", "Mild", "f", "validation"),
        ("ID004", "", "m", "test"),
        ("ID011", "", "m", "test"),
    ]
    assert corpus.speakers[0].visit.age == 61 and not any(s.control for s in corpus.speakers)
    paths = {(r.speaker, r.task): r.path for r in corpus.recordings}
    assert len(paths) == len({r.recording for r in corpus.recordings}) == 40
    assert paths["ID000", "a"] == root / "training/phonationA/ID000_phonationA.wav"
    assert paths["ID004", "ka"] == root / "test/rhythmKA/ID004_rhythmKA.wav"


def test_a_missing_test_set_and_a_stray_file_are_reported(tmp_path):
    stray = write_sand(tmp_path, test=()) / "training/rhythmPA/ID999_rhythmPA.wav"
    stray.parent.mkdir(parents=True)
    stray.touch()
    corpus = read_sand(tmp_path)
    assert [exclusion.path for exclusion in corpus.exclusions] == [stray]
    assert "no submission" in corpus.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"subjects": [*SUBJECTS, ("ID200", 50, "M", 6)]}, "line 5: Class must be 1 to 5"),
        ({"subjects": [*SUBJECTS, ("P1", 50, "M", 2)]}, "'P1' is not an ID"),
        ({"train": ["ID000", "ID120"]}, "lists ID120"),
        ({"train": ["ID555"]}, "lists ID555"),
        ({"test": [7]}, "ID007 more than once"),
    ],
)
def test_inconsistent_workbooks_are_refused(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        read_sand(write_sand(tmp_path, **change))


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"no sand_task_1\.xlsx"):
        read_sand(tmp_path)


def test_the_submission_lists_ids_in_order():
    table = submission_table(["ID110", "ID004"], [1, 5])
    assert table.to_csv(index=False).split() == ["ID,CLASS", "4,5", "110,1"]


@pytest.mark.parametrize(
    ("classes", "merge", "expected"),
    [
        (CLASSES, {}, [1, 2, 3, 4, 5]),
        (CLASSES[::-1], {}, [5, 4, 3, 2, 1]),
        (CLASSES[1:], {"severe": "Moderate"}, [2, 3, 4, 5]),
        (
            ("Severe", "Healthy"),
            {"Moderate": "Mild", "Mild": "Severe", CLASSES[3]: "Healthy"},
            [1, 5],
        ),
        ((*CLASSES[:4], "Control"), {"Healthy": "Control"}, [1, 2, 3, 4, 5]),
    ],
)
def test_classes_keep_sands_own_numbers(classes, merge, expected):
    assert class_numbers(Labels(classes=classes, merge=merge)) == expected


def test_a_merged_class_with_a_new_name_has_no_number():
    labels = Labels(classes=("Marked", *CLASSES[2:]), merge=dict.fromkeys(CLASSES[:2], "Marked"))
    with pytest.raises(UserError, match="'Marked' has no one number"):
        class_numbers(labels)
