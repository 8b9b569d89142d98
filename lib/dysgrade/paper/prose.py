"""The paper's sentences about a run. Every number in them comes from its result files."""

import json
from collections.abc import Mapping
from typing import Any

from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import SYNTHETIC, count, counted, estimate, listed, number, sentence
from dysgrade.paper.results import MAJORITY, Results
from dysgrade.paper.tables.models import leading_models


def abstract(results: Results) -> str:
    """The headline result, with what it is a result about and what the audit holds against it."""
    about, headline = results.corpus, results.corpus["headline"]
    if not (scores := results.scores(headline)) or about["smoke"]:
        return ""
    metric = "pearson" if about["has_scores"] else "auroc"
    speakers = counted(scores["n"], "speaker")
    population = SYNTHETIC if results.synthetic else about["population"]
    faults = listed([results.title_of(name).lower() for name in results.audit.get("faults", [])])
    return (
        f"{results.title}: on {speakers} ({population}),"
        f" {results.in_prose(headline)} reaches macro-F1 {estimate(scores, 'macro_f1')} and"
        f" {METRIC_TITLES[metric]} {estimate(scores, metric)}"
        f"{_within_sites(scores)}"
        f"{f', but the audit flags {faults}' if faults else ''}."
    )


def _within_sites(scores: Mapping[str, Any]) -> str:
    if (within := scores.get("within_sites", {})).get("pearson") is None:
        return ""
    return f" (within sites, r is {estimate(within, 'pearson')})"


def warnings(results: Results) -> list[str]:
    found = []
    if results.synthetic:
        found.append(
            f"Every result in this section comes from {SYNTHETIC}. It shows that the pipeline"
            " works, and says nothing about people with dysarthria."
        )
    if results.corpus["smoke"]:
        found.append("This smoke run tests one fold per class. It is a check, and not a result.")
    return found


def corpus(results: Results) -> str:
    about = results.corpus | _after_losses(results)
    lost = results.corpus["recordings"] - about["recordings"]
    left_out = f" It also leaves out {counted(lost, 'take')}." if lost else ""
    controls = f" and {counted(about['controls'], 'control')}" if about["controls"] else ""
    limits = listed([f"{limit:g}" for limit in about["limits"]])
    classes = listed(results.classes) + (f", with limits at {limits}" if limits else "")
    return (
        f"The corpus holds {sentence(about['population'])} The run uses"
        f" {counted(about['recordings'], 'recording')} and excludes"
        f" {about['excluded'] or 'none'}.{left_out}"
        f" It has {counted(about['speakers'], 'graded speaker')}"
        f"{controls}. The label is {sentence(about['label_meaning'])}"
        f" Its classes are, in order, {classes}."
        f" Folds: {about['folds'][:1].lower()}{sentence(about['folds'][1:])}"
    )


def _after_losses(results: Results) -> dict[str, Any]:
    """Stage 1's counts, less the takes that were left out and those who had no other."""
    if (speakers := results.speakers).empty:
        return {}
    gone = speakers[(speakers["left_out"] > 0) & (speakers["used"] == 0)]
    lost = {
        "recordings": speakers["left_out"].sum(),
        "speakers": gone["rank"].notna().sum(),
        "controls": gone["control"].sum(),
    }
    return {name: results.corpus[name] - int(count) for name, count in lost.items()}


def notes(results: Results) -> list[str]:
    """What the stages skipped or repaired, and why."""
    found = list(results.corpus["notes"])
    for path in sorted(results.folder.glob("skipped/[!.]*.json")):
        if reason := results.record(f"skipped/{path.name}").get("reason"):
            found.append(f"'{path.stem}' is skipped: {reason}")
    reference = results.record("reference.json")
    if reference.get("reason") and results.corpus["speech"] == "prompts":
        found.append(f"No control reference is used: {reference['reason']}")
    found += [
        f"The encoder '{encoder}' gives no recogniser scores: {reason}"
        for encoder, reason in results.record("recogniser.json").items()
        if reason
    ]
    return [sentence(note) for note in found]


def outcome(results: Results) -> str:
    headline = results.corpus["headline"]
    parts = [] if results.scores(headline) else [f"The headline model, {headline}, has no results."]
    parts += [_performance(results, model) for model in leading_models(results)]
    if majority := results.scores(MAJORITY):
        parts.append(
            f"Always naming the largest class gives accuracy {number(majority['accuracy'])} and"
            f" macro-F1 {number(majority['macro_f1'])}."
        )
    return " ".join(parts)


def _performance(results: Results, model: str) -> str:
    scores = results.scores(model)
    repeats = f" (means of {scores['repeats']} repeats)" if scores["repeats"] > 1 else ""
    right = count(round(scores["accuracy"] * scores["n"], 1))
    role = "The headline model" if model == results.corpus["headline"] else "This archive's model"
    text = (
        f"{role}, {results.in_prose(model)}, grades {right} of {counted(scores['n'], 'speaker')}"
        f" correctly, with macro-F1 {estimate(scores, 'macro_f1')}{repeats}."
    )
    if within := _within_sites(scores):
        text += f" Over all sites, Pearson's r is {estimate(scores, 'pearson')}{within}."
    if results.corpus["has_scores"] and scores["interval_coverage"] is not None:
        text += (
            f" Its score is off by {number(scores['score_mae'], 2)} on average. Its intervals are"
            f" {number(scores['interval_width'], 2)} wide, and the share of speakers that they"
            f" cover is {estimate(scores, 'interval_coverage')}."
        )
    return text


def network(status: Mapping[str, Any]) -> str:
    parts = list(dict.fromkeys(sentence(state["schedule"]) for state in status.values()))
    if not all(state["complete"] for state in status.values()):
        parts.append("A model that has not finished every fold gets no score.")
    if retries := sum(len(state["retries"]) for state in status.values()):
        parts.append(f"Training was retried {counted(retries, 'time')}; status.json says why.")
    return " ".join(parts)


def settings(results: Results) -> str:
    if not (frozen := results.frozen):
        return "The frozen file of this run is missing, so its settings are not known."
    sources = frozen["at_freezing"]["checkpoints"]
    encoders = [
        f"{sources[name]} (revision {revision[:12]}) as '{name}'"
        for name, revision in frozen["model_revisions"].items()
    ]
    text = (
        f"The settings are in frozen/{results.name}.json, with hash {frozen['config_hash'][:12]}"
        f" and seed {results.corpus['seed']}."
    )
    if encoders:
        text += f" The run uses {listed(encoders)}."
    for entry in results.with_role("grader"):
        if isinstance(own := frozen["settings"].get(entry.name), dict):
            values = [f"{key} = {json.dumps(value)}" for key, value in own.items()]
            text += f" {entry.title} runs with {listed(values)}."
    return text
