from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dysgrade import load_model
from dysgrade.assess.second_corpus import compare_with_manifest

RESULTS = Path(__file__).parents[2] / "results"
TRUE = np.array([8.0, 20, 35, 45, 60, 70, 85, 95])
SCORED = TRUE + np.array([5, -4, 3, -6, 2, 4, -3, -5])


@pytest.fixture(scope="module")
def model():
    """Scores from 0 to 100, in four classes."""
    return load_model(RESULTS / "demo-words")


def compared(model, given, scored=SCORED, labelled=False):
    classes = np.array(model.labels.classes)
    ranks = (TRUE // 25).astype(int)
    speakers = pd.DataFrame(
        {"speaker": list("abcdefgh"), "grade": classes[ranks], "given_score": given}
        | {"score": scored, "score_low": scored - 10, "score_high": scored + 10}
        | {f"p_{name}": 1.0 * (ranks == rank) for rank, name in enumerate(classes)}
    )
    found = compare_with_manifest(speakers.assign(label=classes[ranks] if labelled else ""), model)
    return found, {name: estimate["value"] for name, estimate in found["metrics"].items()}


@pytest.mark.parametrize("given", [TRUE / 10, TRUE / 100, 1 + TRUE / 25, TRUE * 10, TRUE / 30 - 2])
def test_another_scale_gives_only_the_correlation(model, given):
    found, values = compared(model, given)
    assert values == {"pearson": pytest.approx(np.corrcoef(TRUE, SCORED)[0, 1])}
    assert "another scale" in found["other_scale"] and not found["grades_by_label"]


@pytest.mark.parametrize(
    ("given", "scored"),
    [(TRUE, SCORED), (TRUE, SCORED / 4), (TRUE / 3, SCORED / 3 + 50), (TRUE / 10, SCORED / 10 + 4)],
)
def test_a_biased_model_or_a_severe_group_still_shows_its_error(model, given, scored):
    found, values = compared(model, given, scored)
    assert values["score_mae"] == pytest.approx(np.abs(given - scored).mean())
    assert not found["other_scale"] and found["with_class"] == 8


@pytest.mark.parametrize("has_scores", [True, False])
@pytest.mark.parametrize("model_way", [1, -1])
@pytest.mark.parametrize("manifest_way", [1, -1])
@pytest.mark.parametrize("skill", [1, -1])
def test_the_labels_and_not_the_grades_decide_the_correlations_sign(
    model, has_scores, model_way, manifest_way, skill
):
    grader = replace(model.grader, slope=model_way * model.grader.slope)
    model = model.model_copy(update={"has_scores": has_scores, "grader": grader})
    given, scored = 50 + manifest_way * (TRUE - 50), 50 + skill * model_way * (SCORED - 50)
    _, values = compared(model, given, scored, labelled=True)
    assert values["pearson"] == pytest.approx(skill * np.corrcoef(TRUE, SCORED)[0, 1])
    assert ("score_mae" in values) == (has_scores and model_way == manifest_way)
    assert values["accuracy"] == 1
