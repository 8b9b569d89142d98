"""The audit in plain sentences. They name no speaker or site, since they go into model.json."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dysgrade.evaluation.audit import ALPHA, CONSTANT
from dysgrade.evaluation.confounds import CONFOUNDS, NOISE, SITE
from dysgrade.evaluation.index import Entry
from dysgrade.evaluation.titles import in_sentence

UNTESTABLE = "cannot be tested"


def findings(audit: Mapping[str, Any], entries: Iterable[Entry] = ()) -> list[str]:
    """A sentence for each of the audit's results. `entries` say what to call the predictors."""
    worded = {entry.name: entry for entry in entries if entry.phrase}
    return [*_faults(audit), *_models(audit, worded), *_change(audit), *_comparisons(audit, worded)]


def untested_confounds(audit: Mapping[str, Any]) -> dict[str, str]:
    """The reason for each confound that cannot be tested."""
    expected = [name for name in CONFOUNDS if name != SITE.name or name in audit["confounds"]]
    tests = {name: audit["confounds"].get(name, {"untestable": CONSTANT}) for name in expected}
    return {name: test["untestable"] for name, test in tests.items() if test.get("untestable")}


def _faults(audit: Mapping[str, Any]) -> Iterator[str]:
    for name, test in audit["confounds"].items():
        if test["flagged"]:
            verb = "predicts" if name in (NOISE.name, SITE.name) else "predict"
            yield (
                f"{CONFOUNDS[name].phrase.capitalize()} alone {verb} the class "
                f"(r = {test['statistic']:.2f}, Holm p = {test['p_holm']:.3f}), so a model may "
                "score without hearing the impairment."
            )
    untested = untested_confounds(audit)
    tested = [name for name in audit["confounds"] if name not in untested]
    if clean := [CONFOUNDS[n].phrase for n in tested if not audit["confounds"][n]["flagged"]]:
        yield f"No confound was detected in: {'; '.join(clean)}."
    for reason in dict.fromkeys(untested.values()):
        names = "; ".join(CONFOUNDS[name].phrase for name in untested if untested[name] == reason)
        yield f"What {UNTESTABLE} ({reason}), and so is not ruled out as a confound: {names}."
    if pairs := audit["duplicates"]:
        yield (
            f"The same audio is filed under two speakers ({sum(pair[2] for pair in pairs)} "
            "recordings), so the folds are not speaker-disjoint."
        )


def _models(audit: Mapping[str, Any], worded: Mapping[str, Entry]) -> Iterator[str]:
    for name, test in audit["permutation_tests"].items():
        subject = name
        if entry := worded.get(name):
            fair = f"{entry.phrase.capitalize()}, a fair baseline,"
            subject = fair if entry.role == "baseline" else f"The model of {entry.phrase}"
        if test["untestable"]:
            yield f"{subject} {UNTESTABLE} against chance ({test['untestable']})."
            continue
        verdict = "does" if test["p"] <= ALPHA else "is not shown to do"
        figures = f"r = {test['statistic']:.2f}, p = {test['p']:.3f}"
        yield f"{subject} {verdict} better than chance ({figures})."
    if not (beyond := audit["beyond_confounds"]):
        return
    subject = f"With {', '.join(beyond['adjusted_for'])} regressed out, {beyond['model']}"
    if beyond["untestable"]:
        yield f"{subject} {UNTESTABLE} ({beyond['untestable']})."
    else:
        yield (
            f"{subject} correlates {beyond['partial_pearson']:.2f} with the label "
            f"({beyond['low']:.2f} to {beyond['high']:.2f})."
        )


def _change(audit: Mapping[str, Any]) -> Iterator[str]:
    if not (change := audit.get("change")):
        return
    subject = f"Over {change['pairs']} pairs of successive visits of {change['speakers']} speakers"
    if not change["changed"]:
        yield f"{subject} the label never changes, so following a change {UNTESTABLE}."
        return
    low, high = change["intervals"]["same_direction"]
    text = (
        f"{subject}, the score of {change['model']} moves with the label in "
        f"{change['same_direction']:.0%} of the {change['changed']} where the label changes "
        f"({low:.0%} to {high:.0%}; chance is 50%)."
    )
    if change["pearson"] is not None:
        low, high = change["intervals"]["pearson"]
        text += f" The two changes correlate {change['pearson']:.2f} ({low:.2f} to {high:.2f})."
    yield text


def _comparisons(audit: Mapping[str, Any], worded: Mapping[str, Entry]) -> Iterator[str]:
    told = set(CONFOUNDS)
    for pair in audit["paired"]:  # the first row of each pair holds its main metric
        if pair["b"] in told:
            continue
        told.add(pair["b"])
        other = worded[pair["b"]].phrase if pair["b"] in worded else pair["b"]
        if pair["untestable"]:
            yield f"{pair['a']} {UNTESTABLE} against {other} ({pair['untestable']})."
            continue
        verdict = "cannot be told apart from"
        if pair["low"] > 0 or pair["high"] < 0:
            verdict = "is better than" if pair["low"] > 0 else "is worse than"
        if "recordings" in pair:
            other += f" on the same {pair['recordings']} recordings"
        yield (
            f"{pair['a']} {verdict} {other}: {pair['level']} {in_sentence(pair['metric'])} "
            f"{pair['difference']:+.3f} ({pair['low']:+.3f} to {pair['high']:+.3f})."
        )
