"""The contents of summary.json: every model's metrics by level, by site and between visits."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.intervals import (
    effective_count,
    exact_binomial,
    metric_intervals,
    percentiles,
    resample_weights,
)
from dysgrade.evaluation.metrics import CONSTANT, plain, score_table, speakers_of
from dysgrade.evaluation.predictions import row_columns

LEVELS = ("speaker", "utterance")
DECIMALS = 6  # hides the last bits, which differ between machines
FEWEST_CONTRASTS = 2  # speakers beyond one to a site; with a single contrast, r is always 1 or -1


def summarise(
    corpus: Mapping[str, Any],
    models: Mapping[Entry, pd.DataFrame],
    baselines: Mapping[Entry, pd.DataFrame],
    audit: Mapping[str, Any] | None,
    sites: pd.Series | None = None,
) -> dict[str, Any]:
    """The content of summary.json, from the tables of the models and of the audit's baselines.

    With the `sites` of the speakers, each level also has its figures `within_sites`.
    """
    scored = partial(score_levels, corpus=corpus, sites=sites)
    described = ("name", "synthetic", "smoke", "headline", "classes")
    return _rounded(
        {
            **{key: corpus[key] for key in described},
            "audit": audit,
            "models": {
                entry.name: {"exploratory": entry.role == "exploratory", **scored(t)}
                for entry, t in models.items()
            },
            "baselines": {entry.name: scored(t) for entry, t in baselines.items()},
        }
    )


def score_levels(
    table: pd.DataFrame, corpus: Mapping[str, Any], sites: pd.Series | None = None
) -> dict[str, Any]:
    """One table's metrics and intervals, by level."""
    levels = {}
    for level in LEVELS:
        rows = table[table["level"] == level]
        scores = score_table(rows)
        for label, entry in zip(corpus["classes"], scores["per_class"], strict=False):
            entry["label"] = label
        levels[level] = {**scores, "intervals": metric_intervals(rows, corpus["seed"])}
        if sites is not None and (within := within_sites(rows, sites, corpus["seed"])):
            levels[level]["within_sites"] = within
        if level == "speaker" and (change := change_agreement(rows, corpus["seed"])):
            levels[level]["change"] = change
    return levels


def within_sites(rows: pd.DataFrame, sites: pd.Series, seed: int) -> dict[str, Any]:
    """Pearson's r of one level's rows about their site's means, pooled and for each site.

    It is the mean over repeats. Every resample of speakers takes the sites' means afresh.
    `sites` is indexed by the `row_columns`, and a row that is not in it counts in nothing.
    """
    placed = sites.reindex(rows.set_index(row_columns(rows)).index).to_numpy()
    rows = rows.assign(site=placed).dropna(subset="site")
    if rows.empty:
        return {}
    speakers = speakers_of(rows)
    weights = _weights(speakers, seed)
    each, pooled = {}, np.zeros(())
    for site, own in rows.groupby("site"):
        there = speakers_of(own)
        moments = _moments(weights[:, speakers.get_indexer(there)] @ _sums(own, there))
        accuracy = float((own["truth"] == own["decision"]).mean())
        each[site] = _figures(moments, len(there), 1) | {"accuracy": accuracy}
        pooled = pooled + moments
    return _figures(pooled, len(speakers), len(each)) | {"sites": each}


def change_agreement(rows: pd.DataFrame, seed: int) -> dict[str, Any]:
    """How the score's change follows the label's from each visit to the next; {} without any.

    `rows` are a table's speaker rows, where one fold's model scored all of a person's visits.
    """
    steps = rows.groupby(["repeat", "speaker"])[["score", "true_score"]].diff().round(DECIMALS)
    pairs = pd.concat([rows[["repeat", "speaker"]], steps], axis=1).dropna()
    if pairs.empty:
        return {}
    speakers, repeats = speakers_of(pairs), pairs["repeat"].nunique()
    found = _figures(_moments(_weights(speakers, seed) @ _sums(pairs, speakers)), len(speakers), 1)
    changed, share, interval = pairs[pairs["true_score"] != 0], None, None
    if len(changed):
        share = float((np.sign(changed["score"]) == np.sign(changed["true_score"])).mean())
        count = effective_count(changed["speaker"])
        interval = exact_binomial(share * count, count)
    found["intervals"]["same_direction"] = interval
    counts = {"pairs": len(pairs) // repeats, "changed": len(changed) // repeats}
    return found | counts | {"same_direction": share}


def _weights(speakers: pd.Index, seed: int) -> np.ndarray:
    """(weighting, speaker): the point estimate's, then each resample's."""
    return np.vstack([np.ones(len(speakers)), resample_weights(len(speakers), seed)])


def _sums(rows: pd.DataFrame, speakers: pd.Index) -> np.ndarray:
    """(repeat, speaker, term), where the terms are the count, x, y, xx, yy and xy."""
    x, y = (rows[name].to_numpy(float) for name in ("score", "true_score"))
    x, y = x - x[0], y - y[0]  # shifted, against cancellation
    repeats, repeat = np.unique(rows["repeat"], return_inverse=True)
    sums = np.zeros((len(repeats), len(speakers), 6))
    terms = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])
    np.add.at(sums, (repeat, speakers.get_indexer(pd.Index(rows["speaker"]))), terms)
    return sums


def _moments(sums: np.ndarray) -> np.ndarray:
    """xx, yy and xy about one site's means, each (repeat, weighting). A constant gives zero."""
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    n = n.clip(1)  # a resample may draw nobody from the site
    squares = [
        np.where(raw - total**2 / n > CONSTANT * raw, raw - total**2 / n, 0)
        for raw, total in ((xx, x), (yy, y))
    ]
    return np.array([*squares, xy - x * y / n])


def _figures(moments: np.ndarray, speakers: int, sites: int) -> dict[str, Any]:
    xx, yy, xy = moments
    defined = (xx * yy > 0) & (speakers - sites >= FEWEST_CONTRASTS)
    r = np.divide(xy, np.sqrt(xx * yy), out=np.full(xy.shape, np.nan), where=defined)
    r = r.clip(-1, 1).mean(axis=0)
    return {
        "speakers": speakers,
        "pearson": plain(r[0]),
        "intervals": {"pearson": percentiles(r[1:])},
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    # Adding zero turns -0.0 into 0.0.
    return round(value, DECIMALS) + 0.0 if isinstance(value, float) else value
