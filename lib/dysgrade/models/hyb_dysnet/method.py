"""Hyb-DysNet on a run's features: its folds, its ablations and its final ensemble."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dysgrade.archive.files import write_bytes
from dysgrade.archive.parallel import run_jobs
from dysgrade.evaluation.folds import Partition, permutations
from dysgrade.evaluation.predictions import (
    Cohort,
    majority_vote,
    prediction_table,
    with_speaker_rows,
)
from dysgrade.features import feature_set
from dysgrade.features.design import matrix
from dysgrade.models.hyb_dysnet.ensemble import fit_ensemble, vote
from dysgrade.models.old_tables import Tables, submission
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load
from dysgrade.pipeline.speakers import challenge_speakers, cohort, graded_rows, protocols
from dysgrade.pipeline.steps import Files

Voters = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Fit:
    variant: str
    suffix: str  # of the protocol
    people: Cohort
    partition: Partition
    fold: int
    dropped: str = ""  # a stream
    ablate_voters: bool = False


def streams_of(run: Run) -> dict[str, np.ndarray]:
    study, read = run.study, partial(load, run)
    streams = {}
    if "egemaps" in study.acoustics:
        streams["egemaps"] = matrix(read, feature_set.acoustics(study, "egemaps"), "values")
    if encoded := feature_set.first_encoded(study, run.checkpoints):
        streams["encoder"] = matrix(read, encoded, "last")
    if "spectral" in study.acoustics:
        streams["spectral"] = matrix(read, feature_set.acoustics(study, "spectral"), "values")
    if run.extra_features is not None:
        streams["extra"] = run.extra_features.to_numpy(float)
    return streams


def hyb_dysnet(run: Run) -> Files:
    streams, people, tables = streams_of(run), cohort(run), Tables()
    if not streams:
        return tables.skipped("hyb_dysnet", "the study computes none of its streams")
    x, owner = _with_missing_rows(run, people, np.hstack(list(streams.values())))
    stream = np.repeat(list(streams), [values.shape[1] for values in streams.values()])
    recorded = np.arange(len(x)) < len(run.manifest)
    speaker = run.manifest.speaker.reindex(range(len(x)))

    def job(version: Cohort, train: np.ndarray, test: np.ndarray, dropped: str = "") -> tuple:
        labels, settings = version.truth[owner[train]], run.study.hyb_dysnet
        fitting = (len(people.classes), settings.rounds, run.study.seed)
        return x, stream != dropped, train, labels, test & recorded, *fitting

    fits = list(_planned_fits(run, people, list(streams)))
    challenge = speaker.isin(challenge_speakers(run)).to_numpy()
    jobs = [(*job(people, owner >= 0, challenge), True)]
    for fit in fits:
        held_out = (owner >= 0) & (fit.partition.part[owner] == fit.fold)
        jobs.append((*job(fit.people, (owner >= 0) & ~held_out, held_out, fit.dropped), False))
    (final, saved), *found = run_jobs(_fit_and_predict, jobs, run.workers, "hyb_dysnet")

    for fit, (voters, _) in zip(fits, found, strict=True):
        _tabulate(tables, fit, voters)
    for name, content in saved.items():
        write_bytes(run.stores / "hyb_dysnet" / name, content)
    files = tables.files()
    if speakers := challenge_speakers(run):
        decisions = [majority_vote(vote(final)[speaker[challenge] == one]) for one in speakers]
        files |= submission(run, "submission_hyb_dysnet", speakers, decisions)
    return files


def _with_missing_rows(run: Run, people: Cohort, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The manifest's rows, then one of zeros per missing task; and each row's cohort index or -1.

    The zeros are trained on, as described, but never predicted, so they cast no vote.
    """
    graded = graded_rows(run)
    tasks = run.manifest.task[graded]
    absent = tasks.nunique() - tasks.groupby(people.owner).nunique().to_numpy()
    owner = np.full(len(x), -1)
    owner[graded] = people.owner
    missing = np.repeat(np.arange(len(absent)), absent)
    return np.pad(x, ((0, len(missing)), (0, 0))), np.append(owner, missing)


def _planned_fits(run: Run, people: Cohort, streams: list[str]) -> Iterator[_Fit]:
    for suffix, partition in protocols(run, run.study.folds.costly_repeats):
        ablate = run.study.hyb_dysnet.ablations and partition.repeat == 0
        for fold in partition.tested:
            whole = _Fit("", suffix, people, partition, fold)
            yield replace(whole, ablate_voters=ablate)
            for name in streams if ablate and len(streams) > 1 else ():
                yield replace(whole, variant=f"_without_{name}", dropped=name)
            if partition is run.partitions[0]:
                order = permutations(partition, 1, run.study.seed)[0]
                yield replace(whole, variant="_permuted", people=people.relabelled(order))


def _fit_and_predict(
    x: np.ndarray,
    columns: np.ndarray,
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    classes: int,
    rounds: int,
    seed: int,
    keep: bool,
) -> tuple[Voters, dict[str, bytes]]:
    ensemble = fit_ensemble(x[train][:, columns], labels, classes, rounds, seed)
    return ensemble.voter_probabilities(x[test][:, columns]), ensemble.to_files() if keep else {}


def _tabulate(tables: Tables, fit: _Fit, voters: Voters) -> None:
    ensembles = {fit.variant: voters}
    for dropped in voters if fit.ablate_voters else ():
        ensembles[f"_without_{dropped}"] = {n: p for n, p in voters.items() if n != dropped}
    rows = np.flatnonzero(fit.partition.part[fit.people.owner] == fit.fold)
    for variant, members in ensembles.items():
        table = prediction_table(fit.people, fit.partition, "utterance", rows, vote(members))
        by_majority = partial(with_speaker_rows, cohort=fit.people, rule="majority")
        tables.predict(f"hyb_dysnet{variant}{fit.suffix}", table, by_majority)
