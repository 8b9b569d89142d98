"""AAF-Lite's utterance-level fusion of every subset of its branches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.predictions import Cohort, prediction_table
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.models.aaf_lite import weighted_sum
from dysgrade.models.aaf_lite.branches import (
    Branches,
    branch_inputs,
    raw_branches,
    referenced_branches,
    refuse_whisper_alone,
)
from dysgrade.models.method import Data, Fit, HeldOut, Method, Skipped
from dysgrade.studies.settings import Study

REDUCED_BY_PCA = ("learned", "segmental")
WIDEST_WITHOUT_PCA = 64  # for a researcher's own branch

WHOLE = Entry("fusion", "AAF-Lite, fusion", place=20)
CHOSEN_SUBSET = WHOLE.variant(
    "chosen",
    "AAF-Lite, chosen subset",
    "selection",
    phrase="the subset that the inner folds choose",
)
CHOSEN_BRANCH = WHOLE.variant(
    "best_branch",
    "AAF-Lite, chosen branch",
    "selection",
    phrase="the single branch that the inner folds choose",
)

# For one outer fold: each branch's chosen setting, and its probabilities for every row.
Chosen = dict[str, tuple[str, np.ndarray]]


class Fusion(Method):
    """The weighted sum of the branches, with the control reference, if any, and without it."""

    entry = WHOLE
    grades = (PromptedSpeech,)
    reads_reference = True
    in_workers = False
    inputs = staticmethod(branch_inputs)

    def __init__(self, data: Data) -> None:
        refuse_whisper_alone(data.speech)
        self._data, self._raw, self._referenced = (
            data,
            raw_branches(data),
            referenced_branches(data),
        )
        if not self._raw:
            raise Skipped("the study has no encoder and no tracks")

    @staticmethod
    def repeats(study: Study) -> int:
        return study.folds.costly_repeats

    def fits(self, partition: Partition) -> Iterator[Fit]:
        yield partial(self._fit_main, partition)
        if self._referenced:
            yield partial(self._fit_without_reference, partition)

    def _fit_main(self, partition: Partition) -> list[HeldOut]:
        """Shuffled labels share all that needs no label, so they are fitted alongside."""
        cohort, seed = self._data.cohort, self._data.study.seed
        versions = [cohort, cohort.shuffled(partition, seed)] if partition.is_first else [cohort]
        found = self._branch_models(self._referenced or self._raw, versions, partition)
        held_out = []
        for fold, chosen, *permuted in zip(partition.tested, *found, strict=True):
            fused = _fuse_subsets(cohort, partition, fold, chosen)
            if subsets := [each for entry, each in fused.items() if entry != WHOLE]:
                fused[CHOSEN_SUBSET] = weighted_sum.best_fusion(subsets)
                fused[CHOSEN_BRANCH] = weighted_sum.best_fusion(subsets[: len(chosen)])
            held_out += [
                _held_out(*pair, cohort, partition, fold, chosen) for pair in fused.items()
            ]
            for shuffled, own in zip(versions[1:], permuted, strict=True):
                whole = _fuse(shuffled, partition, fold, own)
                held_out.append(_held_out(WHOLE.permuted(), whole, shuffled, partition, fold, own))
        return held_out

    def _fit_without_reference(self, partition: Partition) -> list[HeldOut]:
        cohort = self._data.cohort
        (found,) = self._branch_models(self._raw, [cohort], partition)
        return [
            _held_out(entry.without_reference(), fused, cohort, partition, fold, chosen)
            for fold, chosen in zip(partition.tested, found, strict=True)
            for entry, fused in _fuse_subsets(cohort, partition, fold, chosen).items()
        ]

    def _branch_models(
        self, branches: Branches, versions: Sequence[Cohort], partition: Partition
    ) -> list[list[Chosen]]:
        rows = self._data.dataset.graded_rows
        return branch_models(branches, rows, versions, partition, self._data.workers)


def branch_models(
    branches: Branches,
    rows: np.ndarray,
    versions: Sequence[Cohort],
    partition: Partition,
    workers: Workers,
) -> list[list[Chosen]]:
    """Each branch's best model, by label set and then by outer fold.

    `rows` are the cohort's, among those of the branches.
    """
    cohort, labels = versions[0], np.array([version.truth for version in versions])
    variants = [(branch, variant) for branch, own in branches.items() for variant in own]
    jobs = []
    for branch, variant in variants:
        x = branches[branch][variant]()[rows]
        pca = branch in REDUCED_BY_PCA or x.shape[1] > WIDEST_WITHOUT_PCA
        jobs.append((x, cohort.speaker_of, labels, partition, len(cohort.classes), pca))
    found = run_jobs(weighted_sum.variant_probabilities, jobs, workers, "fusion branches")
    names: dict[str, list[str]] = defaultdict(list)
    arrays = defaultdict(list)
    for (branch, variant), (*_, pca), probabilities in zip(variants, jobs, found, strict=True):
        prefix = f"{variant}, " if len(branches[branch]) > 1 else ""
        names[branch] += [prefix + setting for setting in weighted_sum.settings_of(pca)]
        arrays[branch].append(probabilities)

    def choose(version: int, fold: int, branch: str) -> tuple[str, np.ndarray]:
        options = np.concatenate([array[version, fold] for array in arrays[branch]])
        inner = partition.part[cohort.speaker_of] != partition.tested[fold]
        best = weighted_sum.best_of(options[:, inner], labels[version, cohort.speaker_of[inner]])[0]
        return names[branch][best], options[best].copy()

    return [
        [{b: choose(version, fold, b) for b in branches} for fold in range(len(partition.tested))]
        for version in range(len(versions))
    ]


def _fuse_subsets(
    cohort: Cohort, partition: Partition, fold: int, chosen: Chosen
) -> dict[Entry, weighted_sum.Fused]:
    """The single branches first, and all of them last."""
    subsets = {
        WHOLE.variant("+".join(subset), " + ".join(subset).capitalize(), "ablation", subset): subset
        for size in range(1, len(chosen))
        for subset in combinations(chosen, size)
    }
    return {
        entry: _fuse(cohort, partition, fold, {branch: chosen[branch] for branch in subset})
        for entry, subset in (subsets | {WHOLE: tuple(chosen)}).items()
    }


def _fuse(cohort: Cohort, partition: Partition, fold: int, chosen: Chosen) -> weighted_sum.Fused:
    branches = {branch: probabilities for branch, (_, probabilities) in chosen.items()}
    test = partition.part[cohort.speaker_of] == fold
    return weighted_sum.fuse(branches, cohort.truth[cohort.speaker_of], test)


def _held_out(
    entry: Entry,
    fused: weighted_sum.Fused,
    cohort: Cohort,
    partition: Partition,
    fold: int,
    chosen: Chosen,
) -> HeldOut:
    rows = np.flatnonzero(partition.part[cohort.speaker_of] == fold)
    table = prediction_table(
        cohort, partition, "utterance", rows, fused.probabilities, fused.decision
    )
    choice: dict[str, Any] = {branch: chosen[branch][0] for branch in fused.weights}
    choice |= {f"weight_{branch}": weight for branch, weight in fused.weights.items()}
    return HeldOut(entry, cohort, table, {fold: choice | {"decoder": fused.decoder}})
