"""Figures within sites, and folds that leave a site out."""

import json

import numpy as np
import pandas as pd
import pytest

from dysgrade.corpora.dataset import check_sites
from dysgrade.errors import UserError
from dysgrade.evaluation.folds import Folding, permutations, site_folding
from dysgrade.evaluation.intervals import resample_weights
from dysgrade.evaluation.summary import within_sites
from dysgrade.studies.settings import Folds
from made_up_predictions import random_table

SITES = pd.Series(list("ab" * 6 + "c" * 7), [f"S{n:02}" for n in range(19)])  # S19 has none


def plain_r(rows):
    values = rows[["score", "true_score"]]
    centred = values - values.groupby([rows.repeat, rows.site]).transform("mean")
    return np.mean([np.corrcoef(own.T)[0, 1] for _, own in centred.groupby(rows.repeat)])


@pytest.mark.parametrize("recordings", [1, 4])
def test_r_within_sites_is_that_of_the_centred_values(recordings):
    rows = random_table(0, most_recordings=recordings, repeats=3)
    found = within_sites(rows, SITES, 0)
    rows = rows.assign(site=rows.speaker.map(SITES)).dropna()
    assert (found["speakers"], found["pearson"]) == (19, pytest.approx(plain_r(rows)))
    for site, own in rows.groupby("site"):
        assert found["sites"][site]["pearson"] == pytest.approx(plain_r(own))
        assert found["sites"][site]["accuracy"] == pytest.approx((own.truth == own.decision).mean())


def test_every_resample_takes_the_sites_means_afresh(monkeypatch):
    monkeypatch.setattr("dysgrade.evaluation.intervals.RESAMPLES", 30)
    rows = random_table(1, speakers=19).assign(site=SITES.to_numpy())
    drawn = (rows.loc[rows.index.repeat(w)] for w in resample_weights(19, 5).astype(int))
    expected = np.quantile([plain_r(each.reset_index()) for each in drawn], [0.025, 0.975])
    assert within_sites(rows, SITES, 5)["intervals"]["pearson"] == pytest.approx(expected)


def test_a_score_that_only_knows_the_site_has_no_r_and_nor_have_two_speakers():
    rows = random_table(2, speakers=19)
    knowing = rows.assign(score=SITES.map({"a": 0.1, "b": 7.3, "c": 2.2}).to_numpy())
    assert within_sites(knowing, SITES, 0)["pearson"] is None
    small = within_sites(rows, SITES.mask(SITES.index < "S02", "d"), 0)
    assert small["sites"]["d"]["pearson"] is None and small["pearson"] > 0


@pytest.mark.parametrize("count", [2, 3, 7])
def test_each_site_is_tested_once_and_has_no_say_in_its_inner_folds(count):
    rng = np.random.default_rng(count)
    sites, truth = np.arange(30) % count, rng.integers(3, size=30)
    dealt = site_folding(truth, sites, Folds(), 0)
    folding = Folding.from_stored(json.loads(json.dumps(dealt.stored())))
    orders = permutations(folding.repeats[0], 5, 0)
    assert (sites[orders] == sites).all() and len(folding.per_site) == count
    for site, own in enumerate(folding.nested(folding.repeats[0])):
        assert own.tested_speakers.tolist() == np.flatnonzero(sites == site).tolist()
        assert len(own.parts) == 6 and (permutations(own, 5, 0) == orders).all()
        other = site_folding(np.where(sites == site, 2 - truth, truth), sites, Folds(), 0)
        assert (other.per_site[site].part == own.part).all()
    fewer = folding.among(sites != 0)
    assert len(fewer.per_site) == len(fewer.repeats[0].tested) == count - 1


@pytest.mark.parametrize(
    ("sites", "message"),
    [
        ("      ", "needs sites"),
        ("aaaaaa", "every graded speaker is at 'a'"),
        ("abab b", "Give one to 4"),
        ("aaabab", "leave out 'a': no other site has a speaker of 'x'"),
        ("abbabb", "leave out 'b': the other sites have 2"),
    ],
)
def test_sites_that_cannot_be_left_out_are_refused(sites, message):
    speakers = pd.DataFrame({"site": map(str.strip, sites), "label": list("xxxyyy"), "rank": 0})
    with pytest.raises(UserError, match=message):
        check_sites(speakers.rename(index=str), ["x", "y"])
