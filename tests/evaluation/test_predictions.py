from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dysgrade.evaluation.folds import make_partitions
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.predictions import prediction_table, with_speaker_rows
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import SINGLE
from dysgrade.studies.settings import Folds
from simulated import simulated_cohort


def cohort_and_folds(slope, seed=0):
    people = simulated_cohort((5, 4, 5), recordings=3, rng=np.random.default_rng(seed))
    scores = 50 + slope * people.scores
    people = replace(people, scores=scores, recording_scores=scores[people.speaker_of])
    return people, make_partitions(people.truth, Folds(), seed)[0]


def nearly_right(people, partition):
    probabilities = 0.1 + 0.7 * np.eye(3)[people.truth[people.speaker_of]]
    rows = np.arange(len(people.speaker_of))
    return prediction_table(people, partition, "utterance", rows, probabilities)


@pytest.mark.parametrize("slope", [20, -20])
def test_a_model_of_classes_scores_the_way_the_truth_runs(slope):
    people, partition = cohort_and_folds(slope)
    table = with_speaker_rows(nearly_right(people, partition), people)
    expected = abs(np.corrcoef(people.truth, people.scores)[0, 1])
    for _, rows in table.groupby("level"):
        found = score_table(rows)
        assert found["pearson"] == pytest.approx(expected)
        assert found["accuracy"] == found["auroc"] == 1 and found["score_mae"] is None


@pytest.mark.parametrize("slope", [20, -20])
def test_the_linear_model_scores_and_grades_either_way(slope):
    people, partition = cohort_and_folds(slope)
    features = pd.DataFrame({"values:x": people.scores})
    table, _ = nested.fit_outer_folds(nested.Regression(people, features, False, SINGLE), partition)
    found = score_table(table)
    assert found["pearson"] > 0.95 and found["accuracy"] > 0.7


@pytest.mark.parametrize("speaker", [0, 13])
@pytest.mark.parametrize("extreme", [-1e6, 1e6])
def test_a_held_out_speakers_truth_does_not_turn_their_own_score(speaker, extreme):
    people, partition = cohort_and_folds(-20)
    changed = replace(people, scores=np.where(np.arange(14) == speaker, extreme, people.scores))
    own = people.speaker_of == speaker
    before, after = (nearly_right(each, partition).score[own] for each in (people, changed))
    assert before.equals(after)


def test_a_speakers_truth_is_their_own_score_and_not_their_recordings_mean():
    people, partition = cohort_and_folds(20)
    people = replace(people, recording_scores=people.recording_scores + 7)
    table = with_speaker_rows(nearly_right(people, partition), people)
    speakers = table[table.level == "speaker"].set_index("speaker")
    assert speakers.true_score[people.speakers].tolist() == people.scores.tolist()
    assert table.true_score[table.level == "utterance"].tolist() == people.recording_scores.tolist()
