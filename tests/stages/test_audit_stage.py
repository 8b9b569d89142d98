import shutil

import numpy as np
import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.evaluation import audit
from dysgrade.evaluation.metrics import score_table
from dysgrade.models.predictors import NonSpeech

INTELLIGIBILITY = {"Very Low": 10, "Low": 40, "Mid": 60, "High": 90}


def speaker_rows(project, model):
    return read_csv(project.results / "predictions" / f"{model}.csv").query("level == 'speaker'")


def test_classes_listed_against_the_score_turn_no_models_correlation(project):
    table = project.table()
    table.assign(score=table.label.map(INTELLIGIBILITY)).to_csv(project.manifest, index=False)
    backwards = 'labels.classes=["High", "Mid", "Low", "Very Low"]'
    assert project.run("--refreeze", "--set", backwards) == 0
    for model in ("session_nested", "fusion"):
        rows = speaker_rows(project, model)
        by_class = rows[["p0", "p1", "p2", "p3"]].to_numpy() @ [3, 2, 1, 0]
        np.testing.assert_allclose(rows.score, by_class, atol=1e-4)
    first = speaker_rows(project, "session_nested").query("repeat == 0")
    tested = read_json(project.results / "audit.json")["permutation_tests"]["session_nested"]
    np.testing.assert_allclose(tested["statistic"], score_table(first)["pearson"], atol=1e-4)


def test_the_network_and_every_flagged_confound_enter_the_audit(project, monkeypatch):
    (network := project.results / "network" / "predictions").mkdir(parents=True)
    shutil.copy(project.results / "predictions" / "fusion.csv", network / "gated_fusion.csv")

    def planted(data):
        noise = np.random.default_rng(0).normal(size=(len(data.cohort.truth), 20))
        return pd.DataFrame(noise, data.cohort.speakers).add_prefix("band")

    alarm = {"statistic": 0.9, "p_holm": 0.01, "flagged": True, "untestable": ""}
    monkeypatch.setattr(NonSpeech, "measure", staticmethod(planted))
    monkeypatch.setattr("dysgrade.models.audit.PREDICTORS", [NonSpeech])
    monkeypatch.setattr(audit, "judge_confounds", lambda *_: {"nonspeech": alarm})
    assert project.run(stages=[8]) == 0
    found = read_json(project.results / "audit.json")
    assert found["beyond_confounds"]["adjusted_for"] == ["the non-speech parts"]
    assert any("the gated-fusion network" in sentence for sentence in found["findings"])
