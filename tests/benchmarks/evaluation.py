"""The nested fusion of four branches, on simulated features of UA-Speech's shape."""

from functools import partial

import numpy as np

from benchmarks.case import Case, quiet
from benchmarks.plain_evaluation import fit_settings
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.evaluation.folds import make_partitions
from dysgrade.models.aaf_lite.fusion import REDUCED_BY_PCA, branch_models
from dysgrade.models.aaf_lite.weighted_sum import fuse
from dysgrade.studies.settings import Folds
from simulated import simulated_cohort

CLASS_SIZES, PROMPTS = (4, 3, 3, 5), 765
WIDTHS = {"recogniser": [7] * 2, "learned": [1537] * 4, "segmental": [216], "suprasegmental": [20]}


def simulated_features(people, width, rng):
    """Variances fall as 1/n. Speakers account for a fifth of them, and the class for a part."""
    voices = rng.normal(0, 0.4, (len(people.truth), width))
    voices += np.outer(people.truth - people.truth.mean(), rng.normal(0, 0.25, width))
    sources = voices[people.speaker_of] + rng.normal(size=(len(people.speaker_of), width))
    mixing = rng.normal(size=(width, width)) / np.sqrt(np.arange(1, width + 1))[:, None]
    return (sources @ mixing).astype(np.float32)


def case(data, checkpoint):
    """Ours does it all. The loop fits one of its 225 folds on each core, and chooses nothing."""
    people, rng = simulated_cohort(CLASS_SIZES, recordings=PROMPTS), np.random.default_rng(0)
    features = {b: [simulated_features(people, w, rng) for w in WIDTHS[b]] for b in WIDTHS}
    y, (partition,) = people.truth[people.speaker_of], make_partitions(people.truth, Folds(), 0)

    cores, folds = Workers().local_count(), len(partition.tested)

    def baseline():
        jobs = [(features, y, people.speaker_of, 1 + inner % (folds - 1)) for inner in range(cores)]
        with quiet():
            run_jobs(plain_inner_fold, jobs, Workers(), "")

    def ours():
        branches = {
            name: {str(index): partial(np.asarray, x) for index, x in enumerate(own)}
            for name, own in features.items()
        }
        with quiet():
            (by_fold,) = branch_models(branches, y >= 0, [people], partition, Workers())
        for fold, chosen in zip(partition.tested, by_fold, strict=True):
            fuse({name: p for name, (_, p) in chosen.items()}, y, people.speaker_of == fold)

    return Case(baseline, ours, folds * folds / cores)


def plain_inner_fold(features, y, speaker_of, inner):
    """With the original's solvers: randomised PCA, and L-BFGS at its default tolerance."""
    train, test = ~np.isin(speaker_of, (0, inner)), speaker_of == inner
    for name, variants in features.items():
        for x in variants:
            fit_settings(
                x, y, train, test, len(CLASS_SIZES), name in REDUCED_BY_PCA, "randomized", 1e-4
            )
