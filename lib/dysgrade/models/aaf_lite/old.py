"""AAF-Lite's models on a run's features: the speaker-level rules and the utterance-level fusion."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.evaluation.folds import Partition, permutations
from dysgrade.evaluation.predictions import Cohort, prediction_table, with_speaker_rows
from dysgrade.features.design import recogniser_tables, timing_table
from dysgrade.models.aaf_lite import gaussian_rule, weighted_sum
from dysgrade.models.old_tables import Tables
from dysgrade.pipeline.branches import Branches, raw_branches, referenced_branches
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load
from dysgrade.pipeline.speakers import cohort, graded_rows
from dysgrade.pipeline.steps import Files

SCORE_SETS = (("exact",), ("cer",), ("nll_char",), ("exact", "cer"))
REDUCED_BY_PCA = ("learned", "segmental")
WIDEST_WITHOUT_PCA = 64  # for a researcher's own branch


def session_candidates(run: Run) -> dict[str, np.ndarray]:
    """Speakers' means of raw recogniser scores, the last encoder's first."""
    people, rows = cohort(run), graded_rows(run)
    tables = recogniser_tables(run.study, run.checkpoints, partial(load, run))
    return {
        "_".join((name, *scores)): people.speaker_means(table.loc[rows, list(scores)].to_numpy())
        for name, table in reversed(tables.items())
        for scores in SCORE_SETS
    }


def session_nested(run: Run) -> Files:
    candidates, people, tables = session_candidates(run), cohort(run), Tables()
    if not candidates:
        return tables.skipped("session_nested", "there are no recogniser scores")
    for partition in run.partitions:
        versions = _with_permuted("session_nested", people, partition, run.study.seed)
        for name, version in versions.items():
            table, chosen = _session(version, partition, list(candidates.values()))
            tables.predict(name, table)
            for fold in partition.tested:
                tables.choose(name, partition, fold, candidate=list(candidates)[chosen[fold]])
    return tables.files()


def session_fixed(run: Run) -> Files:
    """The original's eleven fixed feature sets, which it chose after seeing all its speakers."""
    candidates, people, tables = session_candidates(run), cohort(run), Tables()
    rows = graded_rows(run)
    referenced = referenced_branches(run)
    extras: dict[str, np.ndarray] = {
        name: people.speaker_means(referenced[name]["all"]()[rows, -1])
        for name in ("learned", "segmental", "suprasegmental")
        if name in referenced
    }
    if extras:
        extras["distances"] = np.hstack(list(extras.values()))
    spans = timing_table(run.study, run.manifest, partial(load, run)).speech_s.to_numpy()
    extras["duration"] = people.speaker_means(spans[rows])

    names = list(candidates)
    fixed = {
        name: candidates[name] for name in names[: len(SCORE_SETS)] + names[:: len(SCORE_SETS)]
    }
    if names:
        exact = candidates[names[0]]
        fixed |= {f"{names[0]}_{name}": np.hstack([exact, x]) for name, x in extras.items()}
    if "distances" in extras:
        fixed["distances_duration"] = np.hstack([extras["distances"], extras["duration"]])
    for partition in run.partitions:
        for name, x in fixed.items():
            tables.predict(f"session_fixed_{name}", _session(people, partition, [x])[0])
    return tables.files()


def fusion_models(run: Run) -> Files:
    """Every subset of the branches, with the control reference where there is one and without."""
    raw, people, tables = raw_branches(run), cohort(run), Tables()
    if not raw:
        return tables.skipped("fusion", "the study has no encoder and no tracks")
    referenced = referenced_branches(run)
    views = {"": referenced, "_unreferenced": raw} if referenced else {"": raw}
    for partition in run.partitions[: run.study.folds.costly_repeats]:
        for suffix, branches in views.items():
            versions = _with_permuted("", people, partition, run.study.seed)
            if suffix:
                versions = {suffix: people}
            chosen = branch_models(
                branches, graded_rows(run), list(versions.values()), partition, run.workers
            )
            for (name, version), folds in zip(versions.items(), chosen, strict=True):
                _fuse_subsets(tables, name, version, partition, folds)
    return tables.files()


def corpus_features(run: Run) -> Files:
    """A logistic regression on the features that the corpus's authors publish."""
    people, tables = cohort(run), Tables()
    if run.corpus_features is None:
        return tables.skipped("corpus_features", "the corpus comes with no features")
    x, owner = (
        run.corpus_features.reindex(people.speakers).to_numpy(float),
        np.arange(len(people.truth)),
    )
    jobs = [(x, owner, people.truth[None], p, len(people.classes), False) for p in run.partitions]
    found = run_jobs(weighted_sum.variant_probabilities, jobs, run.workers, "corpus features")
    for partition, (folds,) in zip(run.partitions, found, strict=True):
        for fold, options in zip(partition.tested, folds, strict=True):
            test = partition.part == fold
            best = weighted_sum.best_of(options[:, ~test], people.truth[~test])[0]
            table = prediction_table(people, partition, "speaker", owner[test], options[best, test])
            tables.predict("corpus_features", table)
            tables.choose(
                "corpus_features", partition, fold, setting=weighted_sum.settings_of(False)[best]
            )
    return tables.files()


def _with_permuted(name: str, people: Cohort, partition: Partition, seed: int) -> dict[str, Cohort]:
    """The true labels and, in the first repeat, shuffled ones that should score at chance."""
    if partition.repeat:
        return {name: people}
    return {
        name: people,
        f"{name}_permuted": people.relabelled(permutations(partition, 1, seed)[0]),
    }


def _session(
    people: Cohort, partition: Partition, candidates: Sequence[np.ndarray]
) -> tuple[pd.DataFrame, np.ndarray]:
    (probabilities,), (chosen,) = gaussian_rule.nested(
        candidates, people.truth[None], partition, len(people.classes)
    )
    rows = partition.tested_speakers
    return prediction_table(people, partition, "speaker", rows, probabilities[rows]), chosen


# For one outer fold: each branch's chosen setting, and its probabilities for every row.
Chosen = dict[str, tuple[str, np.ndarray]]


def branch_models(
    branches: Branches,
    rows: np.ndarray,
    versions: Sequence[Cohort],
    partition: Partition,
    workers: Workers,
) -> list[list[Chosen]]:
    """By label set, then by outer fold. `rows` are the cohort's, among those of the branches."""
    people = versions[0]
    labels = np.array([version.truth for version in versions])
    variants = [
        (
            branch,
            variant,
            x := read()[rows],
            branch in REDUCED_BY_PCA or x.shape[1] > WIDEST_WITHOUT_PCA,
        )
        for branch, own in branches.items()
        for variant, read in own.items()
    ]
    k = len(people.classes)
    jobs = [(x, people.owner, labels, partition, k, pca) for _, _, x, pca in variants]
    found = run_jobs(weighted_sum.variant_probabilities, jobs, workers, "fusion branches")
    names: dict[str, list[str]] = defaultdict(list)
    arrays = defaultdict(list)
    for (branch, variant, _, pca), probabilities in zip(variants, found, strict=True):
        prefix = f"{variant}, " if len(branches[branch]) > 1 else ""
        names[branch] += [prefix + setting for setting in weighted_sum.settings_of(pca)]
        arrays[branch].append(probabilities)

    def choose(version: int, fold: int, branch: str) -> tuple[str, np.ndarray]:
        options = np.concatenate([array[version, fold] for array in arrays[branch]])
        inner = partition.part[people.owner] != partition.tested[fold]
        best = weighted_sum.best_of(options[:, inner], labels[version, people.owner[inner]])[0]
        return names[branch][best], options[best].copy()

    return [
        [{b: choose(version, fold, b) for b in branches} for fold in range(len(partition.tested))]
        for version in range(len(versions))
    ]


def _fuse_subsets(
    tables: Tables, suffix: str, people: Cohort, partition: Partition, folds: Sequence[Chosen]
) -> None:
    truth = people.truth[people.owner]
    for fold, chosen in zip(partition.tested, folds, strict=True):
        test = partition.part[people.owner] == fold
        sizes = [] if suffix == "_permuted" else range(1, len(chosen))
        subsets = {f"_{'+'.join(s)}": s for size in sizes for s in combinations(chosen, size)}
        models = {
            name: weighted_sum.fuse({branch: chosen[branch][1] for branch in subset}, truth, test)
            for name, subset in (subsets | {"": tuple(chosen)}).items()
        }
        if subsets and not suffix:
            proper = [models[name] for name in subsets]
            models["_chosen"] = weighted_sum.best_fusion(proper)
            models["_best_branch"] = weighted_sum.best_fusion(proper[: len(chosen)])
        for name, fused in models.items():
            table = prediction_table(
                people,
                partition,
                "utterance",
                np.flatnonzero(test),
                fused.probabilities,
                fused.decision,
            )
            by_median = partial(with_speaker_rows, cohort=people)
            tables.predict(f"fusion{name}{suffix}", table, by_median)
            tables.choose(f"fusion{name}{suffix}", partition, fold, **_described(fused, chosen))


def _described(fused: weighted_sum.Fused, chosen: Mapping[str, Any]) -> dict[str, Any]:
    settings = {
        branch: setting for branch, (setting, _) in chosen.items() if branch in fused.weights
    }
    weights = {f"weight_{branch}": weight for branch, weight in fused.weights.items()}
    return settings | weights | {"decoder": fused.decoder}
