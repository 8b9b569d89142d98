"""Ask whether a run's results can be believed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.files import read_csv
from dysgrade.archive.parallel import run_jobs
from dysgrade.evaluation import audit
from dysgrade.evaluation.findings import BASELINES, CONFOUNDS, findings
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.metrics import score_table
from dysgrade.evaluation.predictions import Cohort, class_scores
from dysgrade.features import feature_set
from dysgrade.features.design import profile_table, timing_table
from dysgrade.models.aaf_lite import gaussian_rule
from dysgrade.models.aaf_lite.old import session_candidates
from dysgrade.models.dysgrade import nested
from dysgrade.models.dysgrade.candidates import SINGLE
from dysgrade.models.dysgrade.method import problem_of
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import load
from dysgrade.pipeline.speakers import cohort, has_scores
from dysgrade.studies.network import VARIANTS

RIVALS = ("session_nested", "two_ridge", "hyb_dysnet", "corpus_features", *VARIANTS, *BASELINES)
USUAL_COVARIATES = ("noise", "age_sex", "rate")


def audit_run(
    run: Run, features: pd.DataFrame | None
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """The audit, and the predictions of its baselines. `features` are those of `dysgrade`."""
    people, study = cohort(run), run.study
    testing = (run.partitions[0], study.audit.permutations, study.seed)
    values = baseline_values(run, people)
    limits = run.limits if has_scores(run) else ()
    problems = {name: baseline_problem(people, table, limits) for name, table in values.items()}
    jobs = [(problem, run.partitions, *testing[1:]) for problem in problems.values()]
    found = dict(
        zip(problems, run_jobs(_baseline, jobs, run.workers, "baselines", True), strict=True)
    )
    baselines = {name: table for name, (table, _) in found.items()}
    tests = {name: test for name, (_, test) in found.items()}

    weak = {name: audit.weakness(table) for name, table in values.items()}
    confounds = audit.judge_confounds({n: t for n, t in tests.items() if n in CONFOUNDS}, weak)
    tests |= {
        name: audit.permutation_test(procedure, people, *testing)
        for name, procedure in _procedures(run, people, features)
    }
    values = {name: table for name, table in values.items() if not weak[name]}
    flagged = [name for name, test in confounds.items() if test["flagged"]]

    paths = [p for own in ("", "network/") for p in run.results.glob(f"{own}predictions/[!.]*.csv")]
    predictions = {name: baselines[name] for name in values} | {p.stem: read_csv(p) for p in paths}
    headline = _level(predictions.get(study.headline, predictions["majority"]), "speaker")
    report: dict[str, Any] = {
        "confounds": confounds,
        "permutation_tests": {
            name: audit.judge_alone(test, weak.get(name, ""))
            for name, test in tests.items()
            if name not in CONFOUNDS
        },
        "paired": list(_paired(run, predictions)),
        "beyond_confounds": _beyond(run, people, values, flagged, predictions),
        "by_sex": _by_sex(headline, run.speakers.sex),
        "per_class": _per_class(run),
        "duplicates": audit.shared_audio(run.manifest.digest, run.manifest.speaker),
    }
    faults = flagged + ["duplicates"] * bool(report["duplicates"])
    return report | {"faults": faults, "findings": findings(report)}, baselines


def baseline_values(run: Run, people: Cohort) -> dict[str, pd.DataFrame]:
    """For each baseline that can be tested, the columns that vary between speakers."""
    study, manifest, read = run.study, run.manifest, partial(load, run)
    speech = pd.DataFrame(read(feature_set.speech(study), ["nonspeech", "noise_db"]))
    per_recording = {
        "nonspeech": pd.DataFrame(np.stack(speech.nonspeech)),
        "noise": speech[["noise_db"]].set_axis(["noise level"], axis=1),
        "codec": pd.get_dummies(
            manifest[["codec", "rate"]].astype(str), prefix_sep=" ", dtype=float
        ),
    }
    if study.speech == "prompts":
        rate = timing_table(study, manifest, read, run.checkpoints).speaking_rate
        per_recording["rate"] = np.log(rate).to_frame("speaking rate")
    tables = {name: t.groupby(manifest.speaker).mean() for name, t in per_recording.items()}
    female = run.speakers.sex.map({"f": 1.0, "m": 0.0})
    tables["age_sex"] = pd.DataFrame({"age": run.speakers.age, "sex": female})
    if study.speech == "vowels" and "voice" in study.acoustics:
        rates = profile_table(study, manifest, read).filter(like="syllable_rate")
        tables["rate"] = rates.mean(axis=1).to_frame("syllable rate")
    tables = {name: table.loc[people.speakers] for name, table in tables.items()}
    varying = {name: table.loc[:, table.nunique() > 1] for name, table in tables.items()}
    return {name: table for name, table in varying.items() if not table.empty}


def baseline_problem(
    people: Cohort, values: pd.DataFrame, limits: tuple[float, ...] = ()
) -> nested.Problem:
    return nested.Problem(people, values.add_prefix("values:"), False, SINGLE, limits)


def _baseline(
    problem: nested.Problem, partitions: tuple[Partition, ...], count: int, seed: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    table = pd.concat(nested.cross_validate(problem, partition)[0] for partition in partitions)
    procedure = partial(nested.permuted_scores, problem, partitions[0])
    return table, audit.permutation_test(procedure, problem.cohort, partitions[0], count, seed)


def _procedures(
    run: Run, people: Cohort, features: pd.DataFrame | None
) -> Iterator[tuple[str, audit.Procedure]]:
    partition = run.partitions[0]
    if (run.results / "predictions" / "session_nested.csv").is_file():
        candidates = list(session_candidates(run).values())

        def session_scores(orders: np.ndarray) -> np.ndarray:
            labels, k = people.truth[orders], len(people.classes)
            everyone = np.arange(len(people.truth))
            found = gaussian_rule.nested(candidates, labels, partition, k)[0]
            return np.array(
                [
                    class_scores(people.relabelled(order), partition, everyone, probabilities)
                    for order, probabilities in zip(orders, found, strict=True)
                ]
            )

        yield "session_nested", session_scores
    if features is not None:
        problem = problem_of(run, features)
        yield "dysgrade", partial(nested.permuted_scores, problem, partition)


def _paired(run: Run, predictions: dict[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    main = "pearson" if has_scores(run) else "auroc"
    # Under leave-one-out, a baseline that learns nothing has r near -1, which flatters any rival.
    weak = "balanced_accuracy" if run.partitions[0].leave_one_out else main
    plans = [
        ("dysgrade", b, "speaker", metric)
        for b in RIVALS
        for metric in (weak if b in CONFOUNDS else main, "macro_f1")
    ]
    plans.append(("dysgrade", "two_ridge", "utterance", main))
    for b in ("fusion_chosen", "fusion_best_branch"):
        plans += [
            ("fusion", b, "utterance", "balanced_accuracy"),
            ("fusion", b, "speaker", "accuracy"),
        ]
    for a, b, level, metric in plans:
        if a in predictions and b in predictions:
            first, second = _level(predictions[a], level), _level(predictions[b], level)
            names = {"a": a, "b": b, "level": level, "metric": metric}
            yield names | audit.paired_test(first, second, metric, run.study.seed)


def _beyond(
    run: Run,
    people: Cohort,
    values: dict[str, pd.DataFrame],
    flagged: list[str],
    predictions: dict[str, pd.DataFrame],
) -> dict[str, Any] | None:
    usual = [name for name in USUAL_COVARIATES if name in values and name not in flagged]
    if not (flagged or usual) or run.study.headline not in predictions:
        return None
    if "nonspeech" in flagged:  # a spectrum has too many columns, so its held-out score stands in
        score = _scores(predictions["nonspeech"]).mean(axis=1)
        values = values | {"nonspeech": score.to_frame(CONFOUNDS["nonspeech"])}
    nothing = pd.DataFrame(index=people.speakers)
    first, others = (
        pd.concat([nothing, *(values[n] for n in names)], axis=1) for names in (flagged, usual)
    )
    scores, target = (
        _scores(predictions[run.study.headline]),
        pd.Series(people.scores, people.speakers),
    )
    found = audit.beyond_confounds(scores, target, first, others, run.study.seed)
    return {"model": run.study.headline, **found}


def _scores(table: pd.DataFrame) -> pd.DataFrame:
    return _level(table, "speaker").pivot(index="speaker", columns="repeat", values="score")


def _by_sex(rows: pd.DataFrame, sex: pd.Series) -> dict[str, Any]:
    scored = {name: score_table(own) for name, own in rows.groupby(rows.speaker.map(sex)) if name}
    return {
        str(s): {m: found[m] for m in ("n", "accuracy", "pearson")} for s, found in scored.items()
    }


def _per_class(run: Run) -> list[dict[str, Any]]:
    counts = read_csv(run.results / "speech.csv").drop(columns="median_speech_s")
    excluded = counts.label.map(run.exclusions.label.value_counts()).fillna(0).astype(int)
    return counts.assign(excluded=excluded).to_dict("records")


def _level(table: pd.DataFrame, level: str) -> pd.DataFrame:
    return table[table.level == level]
