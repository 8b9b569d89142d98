"""Speaker-disjoint folds.

A partition deals the speakers into parts. An outer fold tests one part, and its inner folds are
the other parts. So outer a with inner b trains on the same speakers as the reverse, and one fit
serves both.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from dysgrade.corpora.dataset import Dataset
from dysgrade.studies.settings import Folds, Study

MOST_FOR_LEAVE_ONE_OUT = 20  # speakers


@dataclass(frozen=True)
class Partition:
    part: np.ndarray  # of each speaker, from 0
    tested: tuple[int, ...]  # the parts that serve as outer folds
    repeat: int = 0
    official: bool = False  # the corpus's own split

    @property
    def is_first(self) -> bool:
        """The first repeat of the cross-validation, on which labels are also shuffled."""
        return self.repeat == 0 and not self.official

    @property
    def parts(self) -> range:
        return range(int(self.part.max()) + 1)

    @property
    def leave_one_out(self) -> bool:
        return len(self.parts) == len(self.part)

    @property
    def tested_speakers(self) -> np.ndarray:
        return np.flatnonzero(np.isin(self.part, self.tested))

    def left_out_sets(self) -> list[tuple[int, ...]]:
        """The parts left out of each distinct fit of a nested evaluation."""
        pairs = {tuple(sorted({outer, inner})) for outer in self.tested for inner in self.parts}
        return sorted(pairs)


@dataclass(frozen=True)
class Folding:
    """All of a run's partitions. Without labels there are none."""

    repeats: tuple[Partition, ...]
    official: Partition | None = None
    smoke: bool = False

    @property
    def description(self) -> str:
        if not self.repeats:
            return "None, as there are no labels."
        if self.repeats[0].leave_one_out:
            text = "Leave-one-speaker-out"
        else:
            text = f"Speaker-grouped, stratified {len(self.repeats[0].parts)}-fold cross-validation"
            text += f", repeated {len(self.repeats)} times" * (len(self.repeats) > 1)
        text += "; each fold's inner folds are the other folds."
        return text + " Smoke mode: one fold per class, so not a result." * self.smoke

    def among(self, kept: np.ndarray) -> Self:
        """The same folds for only some of the speakers. A part that is left empty goes."""

        def narrowed(partition: Partition) -> Partition:
            parts, part = np.unique(partition.part[kept], return_inverse=True)
            tested = tuple(np.flatnonzero(np.isin(parts, partition.tested)).tolist())
            return replace(partition, part=part, tested=tested)

        official = self.official and narrowed(self.official)
        repeats = tuple(map(narrowed, self.repeats))
        return replace(
            self, repeats=repeats, official=official if official and official.tested else None
        )

    def stored(self) -> dict[str, Any]:
        """It all, as values that JSON holds."""
        partitions = (*self.repeats, *filter(None, [self.official]))
        listed = [[p.part.tolist(), p.tested, p.repeat, p.official] for p in partitions]
        return {"partitions": listed, "smoke": self.smoke}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        listed = stored["partitions"]
        found = [Partition(np.array(part), tuple(tested), *rest) for part, tested, *rest in listed]
        official = next((partition for partition in found if partition.official), None)
        return cls(tuple(p for p in found if not p.official), official, stored["smoke"])


def deal_folds(dataset: Dataset, study: Study) -> Folding:
    """The partitions of the graded speakers, with the corpus's own split where it has one."""
    if not dataset.classes:
        return Folding(())
    truth, folds, seed = dataset.graded["rank"].to_numpy(), study.folds, study.seed
    validation = (dataset.graded.split == "validation").to_numpy()
    has_split = validation.any() and not folds.smoke
    official = official_partition(truth, validation, folds.k, seed) if has_split else None
    return Folding(tuple(make_partitions(truth, folds, seed)), official, folds.smoke)


def make_partitions(truth: np.ndarray, folds: Folds, seed: int) -> list[Partition]:
    """One partition for leave-one-out, or one per repeat of stratified k-fold."""
    few = folds.scheme == "by-size" and len(truth) <= MOST_FOR_LEAVE_ONE_OUT
    if few or folds.scheme == "leave-one-out" or len(truth) <= folds.k:
        partitions = [Partition(np.arange(len(truth)), tuple(range(len(truth))))]
    else:
        partitions = [
            Partition(_deal(truth, folds.k, (seed, repeat)), tuple(range(folds.k)), repeat)
            for repeat in range(folds.repeats)
        ]
    if not folds.smoke:
        return partitions
    first_of_each_class = np.unique(truth, return_index=True)[1]
    tested = np.unique(partitions[0].part[first_of_each_class])
    return [replace(partitions[0], tested=tuple(tested.tolist()))]


def official_partition(truth: np.ndarray, held_out: np.ndarray, k: int, seed: int) -> Partition:
    """A corpus's own split as the one outer fold, with k inner folds."""
    part = np.zeros(len(truth), dtype=int)
    part[~held_out] = 1 + _deal(truth[~held_out], k, (seed, 0))
    return Partition(part, (0,), official=True)


def permutations(partition: Partition, count: int, seed: int) -> np.ndarray:
    """`count` rows, each naming the speaker whose label every speaker takes.

    Stratified folds are shuffled within each part. Shuffling across them would unbalance the
    folds, lower the null's scores and so raise false alarms.
    """
    rng = np.random.default_rng(seed)
    orders = np.tile(np.arange(len(partition.part)), (count, 1))
    groups = np.zeros_like(partition.part) if partition.leave_one_out else partition.part
    for group in np.unique(groups):
        orders[:, groups == group] = rng.permuted(orders[:, groups == group], axis=1)
    return orders


def _deal(truth: np.ndarray, k: int, seed: tuple[int, int]) -> np.ndarray:
    """Deal shuffled speakers class by class, which also suits a class with fewer than k."""
    shuffled = np.random.default_rng(seed).permutation(len(truth))
    by_class = shuffled[np.argsort(truth[shuffled], kind="stable")]
    part = np.empty(len(truth), dtype=int)
    part[by_class] = np.arange(len(truth)) % k
    return part
