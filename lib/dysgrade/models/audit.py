"""Ask whether a run's results can be believed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.files import as_written
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.evaluation import audit
from dysgrade.evaluation.confounds import CONFOUNDS, SITE
from dysgrade.evaluation.findings import findings
from dysgrade.evaluation.folds import Folding, Partition
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.predictions import Cohort, with_speaker_rows
from dysgrade.evaluation.summary import change_agreement
from dysgrade.models.baselines import Majority, TwoRidge
from dysgrade.models.cross_validation import cross_validate
from dysgrade.models.dysgrade.method import Dysgrade
from dysgrade.models.method import Data, Method, Skipped
from dysgrade.models.predictors import PREDICTORS, AgeAndSex, Noise, NonSpeech, Predictor, Rate
from dysgrade.studies.settings import Study

USUAL_COVARIATES = [each.entry.name for each in (Noise, AgeAndSex, Rate)]

Predictions = Mapping[Entry, pd.DataFrame]
Test = dict[str, Any]


def audit_models(
    data: Data,
    folding: Folding,
    methods: Sequence[type[Method]],
    predictions: Predictions,
    losses: pd.DataFrame,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The content of audit.json, and the result files of its baselines.

    `losses` counts, for each class, the recordings that were cut or could not be used.
    """
    study, dataset = data.study, data.dataset
    predictors = _available(data)
    jobs = [(each, study, data.cohort, folding) for each in predictors]
    found = run_jobs(_evaluate, jobs, data.workers, "baselines", threads=True)
    files = {path: content for own, _ in found for path, content in own.items()}
    tests = {each.entry.name: test for each, (_, test) in zip(predictors, found, strict=True)}
    weak = {each.entry.name: audit.weakness(each.values, data.cohort.people) for each in predictors}
    confounds = audit.judge_confounds({n: t for n, t in tests.items() if n in CONFOUNDS}, weak)
    flagged = [name for name, test in confounds.items() if test["flagged"]]

    for method in methods:
        if method.entry in predictions and method.procedure is not Method.procedure:
            tests[method.entry.name] = _permutation_test(method(data), study, data.cohort, folding)
    strong = [each for each in predictors if not weak[each.entry.name]]
    paths = {each.entry: f"predictions/{each.entry.name}.csv" for each in strong}
    compared = {**predictions, **{e: as_written(files[p]) for e, p in paths.items() if p in files}}
    by_name = {entry.name: _level(table, "speaker") for entry, table in compared.items()}
    headline = by_name.get(study.headline, by_name[Majority.entry.name])
    report: dict[str, Any] = {
        "confounds": confounds,
        "permutation_tests": {
            name: audit.judge_alone(test, weak.get(name, ""))
            for name, test in tests.items()
            if name not in CONFOUNDS
        },
        "paired": list(_paired(data, folding, compared)),
        "beyond_confounds": _beyond(data, strong, flagged, by_name),
        "by_sex": _by_sex(headline, dataset.speakers.sex.groupby(dataset.people).first()),
        "per_class": losses.to_dict("records"),
        "duplicates": audit.shared_audio(
            dataset.recordings.digest, dataset.recordings.speaker.map(dataset.people)
        ),
    }
    if study.headline in by_name and (change := change_agreement(headline, study.seed)):
        report["change"] = {"model": study.headline, **change}
    entries = [*predictions, *(each.entry for each in predictors)]
    faults = flagged + ["duplicates"] * bool(report["duplicates"])
    return report | {"faults": faults, "findings": findings(report, entries)}, files


def _available(data: Data) -> list[Predictor]:
    found: list[Predictor] = []
    for predictor in PREDICTORS:
        with suppress(Skipped):
            found.append(predictor(data))
    return found


def _evaluate(
    predictor: Predictor, study: Study, cohort: Cohort, folding: Folding
) -> tuple[Mapping[str, Any], Test]:
    if predictor.entry == SITE and folding.mixed:
        # A site that is left out is one never seen, so it is tested on folds that mix the sites.
        # Those are not the models' folds, so it gets no row beside theirs.
        return {}, _permutation_test(predictor, study, cohort, Folding((folding.mixed,)))
    files = cross_validate(predictor, study, folding, Workers()).files
    return files, _permutation_test(predictor, study, cohort, folding)


def _permutation_test(method: Method, study: Study, cohort: Cohort, folding: Folding) -> Test:
    partition = folding.repeats[0]
    procedure = partial(_held_out_scores, method, folding.nested(partition))
    return audit.permutation_test(
        procedure, cohort, partition, study.audit.permutations, study.seed
    )


def _held_out_scores(
    method: Method, partitions: Sequence[Partition], orders: np.ndarray
) -> np.ndarray:
    """(orders, speakers): each speaker's scores from the partition that tests them."""
    found = np.full(orders.shape, np.nan)
    for partition in partitions:
        procedure, tested = method.procedure(partition), partition.tested_speakers
        assert procedure
        found[:, tested] = procedure(orders)[:, tested]
    return found


def _paired(data: Data, folding: Folding, predictions: Predictions) -> Iterator[Test]:
    pairs = dict.fromkeys(_pairs(data, folding, [e for e in predictions if not e.official]))
    for a, b, level, metric in pairs:
        if a not in predictions or b not in predictions:
            continue
        ours, theirs, names = predictions[a], predictions[b], {"a": a.name, "b": b.name}
        levels, heard = [level], {}
        if (narrowed := on_same_recordings(ours, theirs, data.cohort)) is not None:
            ours, heard = (
                narrowed,
                {"recordings": _level(narrowed, "utterance").recording.nunique()},
            )
            levels += ["utterance"] * ((a, b, "utterance", metric) not in pairs)
        for each in levels:
            test = audit.paired_test(
                _level(ours, each), _level(theirs, each), metric, data.study.seed
            )
            yield names | {"level": each, "metric": metric} | heard | test


def on_same_recordings(
    ours: pd.DataFrame, theirs: pd.DataFrame, cohort: Cohort
) -> pd.DataFrame | None:
    """Our table from only the recordings that a rival heard, if it heard fewer of its speakers'."""
    own, heard = _level(ours, "utterance"), _level(theirs, "utterance")
    own = own[own.speaker.isin(heard.speaker) & own["repeat"].isin(heard["repeat"])]
    shared = own.recording.isin(heard.recording)
    return None if shared.all() else with_speaker_rows(own[shared], cohort)


def _pairs(
    data: Data, folding: Folding, entries: Sequence[Entry]
) -> Iterator[tuple[Entry, Entry, str, str]]:
    """Our model against every rival, and each model against the ablations that it could choose."""
    ours, main = Dysgrade.entry, "pearson" if data.dataset.has_scores else "auroc"
    # Under leave-one-out, a baseline that learns nothing has r near -1, which flatters any rival.
    # Leaving out a site does the same.
    weak = "balanced_accuracy" if folding.repeats[0].leave_one_out or folding.per_site else main
    for rival in entries:
        if rival.role in ("grader", "baseline", "confound") and rival not in (ours, Majority.entry):
            yield ours, rival, "speaker", weak if rival.role == "confound" else main
            yield ours, rival, "speaker", "macro_f1"
    yield ours, TwoRidge.entry, "utterance", main
    by_name = {entry.name: entry for entry in entries}
    for selection in (entry for entry in entries if entry.role == "selection"):
        yield by_name[selection.variant_of], selection, "utterance", "balanced_accuracy"
        yield by_name[selection.variant_of], selection, "speaker", "accuracy"


def _beyond(
    data: Data,
    predictors: Sequence[Predictor],
    flagged: Sequence[str],
    predictions: Mapping[str, pd.DataFrame],
) -> Test | None:
    values = {each.entry.name: each.values for each in predictors}
    usual = [name for name in USUAL_COVARIATES if name in values and name not in flagged]
    headline, spectrum = data.study.headline, NonSpeech.entry.name
    if not (flagged or usual) or headline not in predictions:
        return None
    if spectrum in flagged:  # it has too many columns, so its held-out score stands in
        held_out = _scores(data.cohort, predictions[spectrum]).mean(axis=1)
        values[spectrum] = held_out.to_frame(NonSpeech.entry.phrase)
    if SITE.name in flagged:  # the intercept stands for the first site
        values[SITE.name] = values[SITE.name].iloc[:, 1:].rename(columns=lambda _: SITE.phrase)
    nothing = pd.DataFrame(index=data.cohort.speakers)
    first, others = (
        pd.concat([nothing, *(values[n] for n in names)], axis=1) for names in (flagged, usual)
    )
    target = pd.Series(data.cohort.scores, data.cohort.speakers)
    scores = _scores(data.cohort, predictions[headline])
    return {
        "model": headline,
        **audit.beyond_confounds(
            scores, target, first, others, data.study.seed, data.dataset.people
        ),
    }


def _scores(cohort: Cohort, speakers: pd.DataFrame) -> pd.DataFrame:
    keyed = speakers.assign(speaker=cohort.speakers[cohort.rows_of(speakers)])
    return keyed.pivot(index="speaker", columns="repeat", values="score")


def _by_sex(rows: pd.DataFrame, sex: pd.Series) -> dict[str, Any]:
    scored = {name: score_table(own) for name, own in rows.groupby(rows.speaker.map(sex)) if name}
    return {
        str(s): {m: found[m] for m in ("n", "accuracy", "pearson")} for s, found in scored.items()
    }


def _level(table: pd.DataFrame, level: str) -> pd.DataFrame:
    return table[table.level == level]
