"""What rounding may do to a model's predictions, and what it may not."""

import numpy as np
import pandas as pd
import pytest

from dysgrade.archive.comparison import moved_parts
from dysgrade.archive.files import write_csv, write_json
from dysgrade.evaluation.index import index_file
from dysgrade.models.catalogue import METHODS
from dysgrade.pipeline.verifying.verdict import judge

ROWS, FOLDS = 200, 20


def predictions(shift=0.0):
    p = (np.random.default_rng(0).uniform(0.05, 0.95, ROWS) + shift).clip(0, 1)
    truth = np.arange(ROWS) % 2
    rows = {"level": "speaker", "repeat": 0, "fold": np.arange(ROWS) % FOLDS}
    rows |= {"speaker": [f"S{n}" for n in range(ROWS)], "recording": "", "truth": truth}
    scores = {"decision": (p > 0.5) * 1, "p0": 1 - p, "p1": p, "score": p, "true_score": truth}
    return pd.DataFrame(rows | scores)


def write(folder, model, table, tipped=0, misheard=0):
    write_json(
        folder / "corpus.json",
        {"headline": model, "synthetic": True, "speakers": ROWS, "controls": 0},
    )
    cer = 0.3 + 0.01 * (np.arange(ROWS) < misheard)
    write_csv(folder / "recogniser.csv", predictions()[["speaker"]].assign(base_cer=cer))
    for path, listed in index_file(model, [METHODS[model].entry]).items():
        write_json(folder / path, listed)
    write_csv(folder / "predictions" / f"{model}.csv", table)
    chosen = ["b"] * tipped + ["a"] * (FOLDS - tipped)
    choices = pd.DataFrame({"repeat": 0, "fold": range(FOLDS), "candidate": chosen})
    write_csv(folder / "choices" / f"{model}.csv", choices)
    return folder


def verdict(tmp_path, table, tipped=0, model="dysgrade", misheard=0):
    stored = write(tmp_path / "a", model, predictions())
    return judge("run", stored, write(tmp_path / "b", model, table, tipped, misheard))


def in_folds(count):
    return 0.4 * (np.arange(ROWS) % FOLDS < count)


def test_a_few_folds_may_choose_otherwise_and_the_change_is_reported(tmp_path):
    found = verdict(tmp_path, predictions(in_folds(2)), tipped=2)
    assert found.word == "reproduced" and "2 of 20 folds' choices" in str(found)
    assert "largest change in a headline figure" in str(found) and "synthetic" in str(found)


def test_many_folds_may_not_nor_may_a_fold_move_with_the_same_choice(tmp_path):
    assert "chose otherwise in 3 of 20" in str(verdict(tmp_path, predictions(in_folds(3)), 3))
    assert "moved by a step" in str(verdict(tmp_path, predictions(in_folds(2)), tipped=1))


def test_one_take_may_tip_or_be_left_out(tmp_path):
    assert verdict(tmp_path, predictions(0.4 * (np.arange(ROWS) == 7))).word == "reproduced"
    assert verdict(tmp_path, predictions()[1:]).word == "reproduced"
    assert verdict(tmp_path, predictions()[20:]).word == "differs"


@pytest.mark.parametrize(
    ("model", "size", "word"),
    [
        ("dysgrade", 0.001, "reproduced"),
        ("dysgrade", 0.01, "differs"),
        ("hyb_dysnet", 0.01, "reproduced"),
        ("hyb_dysnet", 0.08, "differs"),
    ],
)
def test_trees_may_move_further_than_a_ridge(tmp_path, model, size, word):
    moved = predictions(np.random.default_rng(1).normal(0, size, ROWS))
    assert verdict(tmp_path, moved, model=model).word == word


def test_a_few_other_transcripts_explain_more_movement_and_many_are_another_method(tmp_path):
    moved = predictions(np.random.default_rng(1).normal(0, 0.01, ROWS))
    assert "otherwise for 4 of 200 speakers" in str(verdict(tmp_path, moved, misheard=4))
    assert verdict(tmp_path, predictions(0.1), misheard=4).word == "differs"
    assert verdict(tmp_path, predictions(), misheard=21).word == "differs"


def test_one_other_label_differs(tmp_path):
    table = predictions()
    table.loc[3, "truth"] = 0
    assert "other labels" in str(verdict(tmp_path, table))


def test_small_weights_are_judged_by_their_own_size():
    weights = np.random.default_rng(0).normal(0, 1e-4, 100)
    model = {"grader": {"weights": weights.tolist(), "slope": 2.0}}
    assert not moved_parts(model, {"grader": {"weights": list(weights + 1e-8), "slope": 2.001}})
    assert moved_parts(model, {"grader": {"weights": list(weights * 1.2), "slope": 2.0}})
