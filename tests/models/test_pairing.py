from types import SimpleNamespace

import numpy as np
import pytest

from dysgrade.evaluation.folds import Folding, Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import prediction_table, with_speaker_rows
from dysgrade.models.audit import Dysgrade, _paired
from simulated import simulated_cohort


def test_a_rival_that_hears_fewer_recordings_is_paired_on_those():
    rng = np.random.default_rng(0)
    cohort, partition = simulated_cohort([5, 5], 4, rng), Partition(np.arange(10) % 5, (*range(5),))
    probabilities = rng.dirichlet([1, 1], 40)

    def table(rows):
        found = prediction_table(cohort, partition, "utterance", rows, probabilities[rows])
        return with_speaker_rows(found, cohort)

    data = SimpleNamespace(
        cohort=cohort, dataset=SimpleNamespace(has_scores=True), study=SimpleNamespace(seed=0)
    )
    every = table(np.arange(40))
    tables = {Dysgrade.entry: every, Entry("all", ""): every}
    tables[Entry("few", "")] = table(np.arange(0, 40, 2))
    found = list(_paired(data, Folding((partition,)), tables))
    assert [(p["b"], p["level"], p.get("recordings")) for p in found] == [
        *[("all", "speaker", None)] * 2,
        *[("few", "speaker", 20), ("few", "utterance", 20)] * 2,
    ]
    assert [p["difference"] for p in found] == pytest.approx([0] * 6)
