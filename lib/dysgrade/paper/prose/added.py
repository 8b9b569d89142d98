"""What only some studies have: a researcher's extra features, and repeated visits."""

from collections.abc import Iterator

from dysgrade.paper.claims import Verdict, comparison, verdict_of
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose.phrases import main_figure, metric_name, name, standing
from dysgrade.paper.results import EXTRA_ADDED, EXTRA_ALONE, OURS, Results
from dysgrade.paper.text.wording import Number, counted, equals, estimate

EFFECTS = {
    Verdict.BETTER: "improved it",
    Verdict.WORSE: "made it worse",
    Verdict.TIE: "made no detectable difference",
    Verdict.UNTESTED: "had an effect that could not be tested",
}


def extra_in_brief(results: Results) -> str:
    if not results.scores(EXTRA_ALONE):
        return ""
    text = f"The extra features alone reached {main_figure(results, EXTRA_ALONE)}."
    if not results.scores(EXTRA_ADDED):
        return text
    reached = main_figure(results, EXTRA_ADDED)
    if not (paired := comparison(results, EXTRA_ADDED, OURS)):
        return f"{text} Added to the dysgrade model, they gave {reached}."
    return (
        f"{text} Adding them to the dysgrade model {EFFECTS[paired.verdict]}, giving {reached}"
        + f" (paired difference {paired.number})" * (paired.verdict is not Verdict.UNTESTED)
        + "."
    )


def extra(results: Results) -> Iterator[str]:
    yield extra_in_brief(results)
    if paired := comparison(results, EXTRA_ALONE, OURS):
        yield (
            f"By {metric_name(paired.metric)}, the model of these features alone"
            f" {standing(results, [paired], True)}."
        )


def change_of(results: Results) -> Number:
    """How the lead model's change in score correlates with the change in label."""
    return estimate(results.scores(results.lead).get("change", {}), "pearson", 2)


def change_in_brief(results: Results, opening: str = "Between visits") -> str:
    if not (counts := results.scores(results.lead).get("change")):
        return ""
    if not (r := change_of(results)):
        why = "too few labels changed" if counts["changed"] else "no label changed"
        return f"Between visits {why}, so we cannot say whether the score follows a change."
    claim = {
        Verdict.BETTER: "followed",
        Verdict.WORSE: "ran against",
        Verdict.TIE: "was not shown to follow",
        Verdict.UNTESTED: "could not be tested against",
    }[verdict_of(r)]
    return f"{opening}, the change in score {claim} the change in the label ({equals('r', r)})."


def change(results: Results, shown: Exhibits) -> Iterator[str]:
    if not (counts := results.scores(results.lead).get("change")):
        return
    yield (
        f"There were {counted(counts['pairs'], 'pair')} of successive visits, by"
        f" {counted(counts['speakers'], 'speaker')}, and the label changed in"
        f" {counts['changed'] or 'none'} of them."
    )
    if share := estimate(counts, "same_direction", 2):
        yield (
            f"In a share of {share} of those, the score of {name(results, results.lead)} moved the"
            f" same way, where chance gives a half{shown.see('change')}."
        )
    yield change_in_brief(results, "Taking sizes into account")
