"""Speaker-disjoint folds.

A partition deals the speakers into parts. An outer fold tests one part, and its inner folds are
the other parts. So outer a with inner b trains on the same speakers as the reverse, and one fit
serves both.

Two sites would leave no inner fold that way. So where the parts are sites, each has a partition of
its own, in which it is the one outer fold and the other sites' speakers are dealt into inner folds.

In a study with visits, a partition has a row for each. People are dealt, and their visits follow.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from dysgrade.corpora.dataset import Dataset
from dysgrade.studies.settings import Folds, Study

MOST_FOR_LEAVE_ONE_OUT = 20  # speakers


@dataclass(frozen=True)
class Partition:
    part: np.ndarray  # of each speaker, from 0
    tested: tuple[int, ...]  # the parts that serve as outer folds
    repeat: int = 0
    official: bool = False  # the corpus's own split
    site: np.ndarray | None = None  # of each speaker, where sites are left out
    person: np.ndarray | None = None  # a number for the person of each row, where rows are visits

    @property
    def person_of(self) -> np.ndarray:
        """Each row's person, numbered from 0."""
        person = np.arange(len(self.part)) if self.person is None else self.person
        return np.unique(person, return_inverse=True)[1]

    @property
    def is_first(self) -> bool:
        """The first repeat of the cross-validation, on which labels are also shuffled."""
        return self.repeat == 0 and not self.official

    @property
    def parts(self) -> range:
        return range(int(self.part.max()) + 1)

    @property
    def leave_one_out(self) -> bool:
        return len(self.parts) == self.person_of.max() + 1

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
    # Where the one repeat's parts are sites: a partition for each tested one, in their order,
    per_site: tuple[Partition, ...] = ()
    mixed: Partition | None = None  # and folds that mix the sites, for what must see them all

    def nested(self, partition: Partition) -> tuple[Partition, ...]:
        """The partitions, with inner folds, that together test the parts of this one."""
        return self.per_site if self.per_site and not partition.official else (partition,)

    @property
    def description(self) -> str:
        if not self.repeats:
            return "None, as there are no labels."
        inner = "the other folds"
        if self.per_site:
            text = f"Leave-one-site-out over {len(self.repeats[0].parts)} sites"
            inner = "speaker-grouped, stratified folds of the remaining speakers"
        elif self.repeats[0].leave_one_out:
            text = "Leave-one-speaker-out"
        else:
            text = f"Speaker-grouped, stratified {len(self.repeats[0].parts)}-fold cross-validation"
            text += f", repeated {len(self.repeats)} times" * (len(self.repeats) > 1)
        text += f"; each fold's inner folds are {inner}."
        text += " A speaker's visits stay together." * (self.repeats[0].person is not None)
        return text + " Smoke mode: one fold per class, so not a result." * self.smoke

    def among(self, kept: np.ndarray) -> Self:
        """The same folds for only some of the speakers. A part that is left empty goes."""

        def narrowed(partition: Partition) -> Partition:
            parts, part = np.unique(partition.part[kept], return_inverse=True)
            tested = tuple(np.flatnonzero(np.isin(parts, partition.tested)).tolist())
            site = None if partition.site is None else partition.site[kept]
            person = None if partition.person is None else partition.person[kept]
            return replace(partition, part=part, tested=tested, site=site, person=person)

        found = self._mapped(narrowed)
        return replace(
            found,
            official=found.official if found.official and found.official.tested else None,
            per_site=tuple(own for own in found.per_site if own.tested),
        )

    def of_visits(self, person: np.ndarray) -> Self:
        """These folds of people, with a row for each visit. `person` indexes the people."""

        def spread(partition: Partition) -> Partition:
            site = None if partition.site is None else partition.site[person]
            return replace(partition, part=partition.part[person], site=site, person=person)

        return self._mapped(spread)

    def _mapped(self, change: Callable[[Partition], Partition]) -> Self:
        return replace(
            self,
            repeats=tuple(map(change, self.repeats)),
            official=self.official and change(self.official),
            per_site=tuple(map(change, self.per_site)),
            mixed=self.mixed and change(self.mixed),
        )

    def stored(self) -> dict[str, Any]:
        """It all, as values that JSON holds."""
        partitions = (*self.repeats, *filter(None, [self.official]))
        listed = [[p.part.tolist(), p.tested, p.repeat, p.official] for p in partitions]
        stored = {"partitions": listed, "smoke": self.smoke}
        if self.mixed:
            stored["per_site"] = [partition.part.tolist() for partition in self.per_site]
            stored["mixed"] = self.mixed.part.tolist()
        if self.repeats and (person := self.repeats[0].person) is not None:
            stored["person"] = person.tolist()
        return stored

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        listed = stored["partitions"]
        found = [Partition(np.array(part), tuple(tested), *rest) for part, tested, *rest in listed]
        official = next((partition for partition in found if partition.official), None)
        folding = cls(tuple(p for p in found if not p.official), official, stored["smoke"])
        if "mixed" in stored:
            per_site = map(np.array, stored["per_site"])
            folding = folding.with_sites(per_site, np.array(stored["mixed"]))
        if "person" in stored:
            folding = folding._mapped(lambda own: replace(own, person=np.array(stored["person"])))
        return folding

    def with_sites(self, per_site: Iterable[np.ndarray], mixed: np.ndarray) -> Self:
        """These folds, whose parts are sites, given the parts of `per_site` and of `mixed`."""
        (outer,) = self.repeats
        return replace(
            self,
            repeats=(replace(outer, site=outer.part),),
            per_site=tuple(Partition(part, (0,), site=outer.part) for part in per_site),
            mixed=_testing_all(mixed),
        )


def deal_folds(dataset: Dataset, study: Study) -> Folding:
    """The partitions of the graded speakers, with the corpus's own split where it has one."""
    if not dataset.classes:
        return Folding(())
    if not dataset.has_visits:
        return _folding(dataset.graded, study)
    # A person is stratified by the rarest of their classes, so that it reaches the most folds.
    visits = dataset.graded
    sizes = visits.groupby("rank").person.transform("nunique")
    people = visits.assign(size=sizes).sort_values(["person", "size", "rank"])
    people = people.drop_duplicates("person").set_index("person")
    return _folding(people, study).of_visits(people.index.get_indexer(pd.Index(visits.person)))


def _folding(people: pd.DataFrame, study: Study) -> Folding:
    truth, folds, seed = people["rank"].to_numpy(), study.folds, study.seed
    validation = (people.split == "validation").to_numpy()
    has_split = validation.any() and not folds.smoke
    official = official_partition(truth, validation, folds.k, seed) if has_split else None
    if folds.scheme == "by-site":
        sites = people.site.to_numpy()
        return replace(site_folding(truth, sites, folds, seed), official=official)
    return Folding(tuple(make_partitions(truth, folds, seed)), official, folds.smoke)


def site_folding(truth: np.ndarray, sites: np.ndarray, folds: Folds, seed: int) -> Folding:
    """Leave-one-site-out, with the sites numbered in the order of their names."""
    outer = _testing_all(np.unique(sites, return_inverse=True)[1])
    outer = _for_smoke(outer, truth) if folds.smoke else outer
    per_site = (_around(truth, outer.part == site, folds.k, seed) for site in outer.tested)
    mixed = _deal(truth, folds.k, (seed, 0))
    return Folding((outer,), smoke=folds.smoke).with_sites(per_site, mixed)


def make_partitions(truth: np.ndarray, folds: Folds, seed: int) -> list[Partition]:
    """One partition for leave-one-out, or one per repeat of stratified k-fold."""
    few = folds.scheme == "by-size" and len(truth) <= MOST_FOR_LEAVE_ONE_OUT
    if few or folds.scheme == "leave-one-out" or len(truth) <= folds.k:
        partitions = [_testing_all(np.arange(len(truth)))]
    else:
        partitions = [
            Partition(_deal(truth, folds.k, (seed, repeat)), tuple(range(folds.k)), repeat)
            for repeat in range(folds.repeats)
        ]
    return [_for_smoke(partitions[0], truth)] if folds.smoke else partitions


def official_partition(truth: np.ndarray, held_out: np.ndarray, k: int, seed: int) -> Partition:
    """A corpus's own split as the one outer fold, with k inner folds."""
    return Partition(_around(truth, held_out, k, seed), (0,), official=True)


def permutations(partition: Partition, count: int, seed: int) -> np.ndarray:
    """`count` rows, each naming the speaker whose label every speaker takes.

    Stratified folds are shuffled within each part. Shuffling across them would unbalance the
    folds, lower the null's scores and so raise false alarms. Where sites are left out, they
    are shuffled within each site, so the null keeps all that the site says of the label.

    A person takes the whole series of one other person, stretched to their own number of visits,
    so the null keeps how alike a person's visits are.
    """
    rng, person = np.random.default_rng(seed), partition.person_of
    rows, visits = np.argsort(person, kind="stable"), np.bincount(person)
    first = visits.cumsum() - visits
    groups = np.zeros_like(partition.part) if partition.leave_one_out else partition.part
    groups = (groups if partition.site is None else partition.site)[rows[first]]
    orders = np.tile(np.arange(len(visits)), (count, 1))
    for group in np.unique(groups):
        orders[:, groups == group] = rng.permuted(orders[:, groups == group], axis=1)
    giver, place = orders[:, person], np.argsort(rows) - first[person]
    return rows[first[giver] + (2 * place + 1) * visits[giver] // (2 * visits[person])]


def _testing_all(part: np.ndarray) -> Partition:
    return Partition(part, tuple(range(part.max() + 1)))


def _for_smoke(partition: Partition, truth: np.ndarray) -> Partition:
    first_of_each_class = np.unique(truth, return_index=True)[1]
    return replace(partition, tested=tuple(np.unique(partition.part[first_of_each_class]).tolist()))


def _around(truth: np.ndarray, held_out: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Part 0 for those held out, who have no say in how the rest are dealt into k more."""
    part = np.zeros(len(truth), dtype=int)
    part[~held_out] = 1 + _deal(truth[~held_out], k, (seed, 0))
    return part


def _deal(truth: np.ndarray, k: int, seed: tuple[int, int]) -> np.ndarray:
    """Deal shuffled speakers class by class, which also suits a class with fewer than k."""
    shuffled = np.random.default_rng(seed).permutation(len(truth))
    by_class = shuffled[np.argsort(truth[shuffled], kind="stable")]
    part = np.empty(len(truth), dtype=int)
    part[by_class] = np.arange(len(truth)) % k
    return part
