"""What one study found. Each clause is chosen by a verdict of claims.py."""

from collections.abc import Iterator

from dysgrade.paper import claims
from dysgrade.paper.claims import Verdict
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose import added, confounding, material, parts, phrases, replication, stress
from dysgrade.paper.prose.phrases import main_figure, metric_name, name
from dysgrade.paper.results import MAJORITY, OURS, Results
from dysgrade.paper.text.document import Paragraph, paragraph
from dysgrade.paper.text.wording import (
    capital,
    counted,
    estimate,
    listed,
    number,
    p_value,
    percent,
    spelled,
    uncapital,
)

MOST_CLASSES_TOLD = 5


def findings(shown: Exhibits) -> Iterator[Paragraph]:
    results = shown.results
    yield from material.warnings(results)
    yield paragraph(*_grading(results, shown))
    yield paragraph(*_errors(results, shown), lead="Where it errs")
    yield paragraph(*_comparison(results, shown), lead="Against the other models")
    yield paragraph(*replication.beside_published(results, shown), lead="Published figures")
    yield paragraph(*parts.fusion(results, shown), *parts.ensemble(results, shown), lead="Fusion")
    yield paragraph(*parts.network(results, shown), lead="The network")
    yield paragraph(*added.extra(results), lead="Extra features")
    yield paragraph(*added.change(results, shown), lead="Change between visits")
    yield paragraph(*confounding.findings(results, shown), lead="Confounds")
    yield paragraph(*stress.findings(results, shown), lead="Recording conditions")


def _grading(results: Results, shown: Exhibits) -> Iterator[str]:
    lead, headline = results.lead, results.corpus["headline"]
    if lead != headline:
        yield f"The study's main model, {name(results, headline)}, has no results."
    if not lead:
        yield f"{shown.ref('main')} gives the baselines." * bool(shown.ref("main"))
        return
    scores, p = results.scores(lead), claims.permutation_p(results, lead)
    chance = {
        Verdict.BETTER: "which is better than chance",
        Verdict.TIE: "which is not shown to be better than chance",
        Verdict.UNTESTED: "which could not be tested against chance",
    }[claims.against_chance(results, lead)]
    yield (
        f"{capital(name(results, lead))} reached {main_figure(results, lead)}, {chance}"
        f" ({'; '.join(filter(None, ['' if p is None else p_value(p), shown.ref('main')]))})."
    )
    majority = results.scores(MAJORITY)
    yield (
        f"It graded {'an average of ' * (scores['repeats'] > 1)}{phrases.right(scores)} of"
        f" {counted(scores['n'], results.unit)} correctly{shown.see('scores')}, with a macro-F1 of"
        f" {estimate(scores, 'macro_f1', 2)}"
        + (
            f"; always naming the largest class gets {phrases.right(majority)} right."
            if majority
            else "."
        )
    )
    if utterances := estimate(results.scores(lead, "utterance"), results.metric, 2):
        yield f"On single utterances, its {metric_name(results.metric)} was {utterances}."
    yield from _precision(results, shown)


def _precision(results: Results, shown: Exhibits) -> Iterator[str]:
    ours = results.scores(OURS)
    whose = "Its" if results.lead == OURS else "The dysgrade model's"
    if results.corpus["has_scores"] and ours.get("interval_coverage") is not None:
        yield (
            f"{whose} score for a {results.unit} was off by {number(ours['score_mae'], 2)} on"
            f" average. Its 90% intervals were {number(ours['interval_width'], 1)} wide, and held"
            f" the rated score for {percent(ours['interval_coverage'])} of {results.unit}s."
        )
        whose = "Its"
    if see := shown.see("prompts"):
        curve = results.table("prompt_curve.csv")
        points = curve.iloc[sorted({0, len(curve) // 2, len(curve) - 1})]
        errors = [
            f"{number(error, 2)} from {spelled(int(heard), 'prompt' * (at == 0))}"
            for at, (heard, error) in enumerate(points[["prompts", "score_mae"]].to_numpy())
        ]
        yield f"In the first repeat, {uncapital(whose)} mean error was {listed(errors)}{see}."


def _errors(results: Results, shown: Exhibits) -> Iterator[str]:
    """Descriptions only: none of these differences is tested."""
    if not (scores := results.scores(results.lead)):
        return
    recalls = [
        f"{percent(each['recall'])} for {each['label']}"
        for each in scores["per_class"]
        if each["support"]
    ]
    if scores["accuracy"] < 1 and len(recalls) <= MOST_CLASSES_TOLD:
        yield f"The share graded correctly was {listed(recalls)}{shown.see('confusion')}."
    if scores["accuracy"] < 1 and len(results.classes) > 2:
        far = 1 - scores["within_one"]
        subject = f"Of all grades, {percent(far)} were" if far else "No grade was"
        yield f"{subject} off by more than one class."
    sexes = results.audit.get("by_sex", {})
    if results.lead == results.corpus["headline"] and sexes.keys() >= {"f", "m"}:
        female, male = (percent(sexes[sex]["accuracy"]) for sex in "fm")
        yield f"Accuracy was {female} for female and {male} for male speakers{shown.see('by-sex')}."
    yield _extremes(results)


def _extremes(results: Results) -> str:
    """A regression pulls its scores towards the middle, which matters most at the ends."""
    if not (results.corpus["has_scores"] and results.scores(OURS)):
        return ""
    rows = results.predictions[OURS].query("level == 'speaker'")
    low, high = rows["true_score"].quantile([0.1, 0.9])
    error = rows["score"] - rows["true_score"]
    over, under = error[rows["true_score"] <= low].mean(), -error[rows["true_score"] >= high].mean()
    return (
        f"The dysgrade model's scores were drawn towards the middle: {number(over, 2)} too high in"
        f" the tenth of {results.unit}s with the lowest ratings, and {number(under, 2)} too low in"
        " the tenth with the highest."
    ) * bool(min(over, under) >= 0.005)


def _comparison(results: Results, shown: Exhibits) -> Iterator[str]:
    baselines, rivals = phrases.fair_baselines(results), phrases.rivals(results)
    others = [
        model for model in dict.fromkeys([*baselines, *rivals, OURS]) if model != results.lead
    ]
    values = {m: v for m in others if (v := results.scores(m).get(results.metric)) is not None}
    if values:
        figures = [f"{number(value, 2)} for {name(results, m)}" for m, value in values.items()]
        yield f"The {metric_name(results.metric)} was {listed(figures)}."
    if not (paired := phrases.ours_against(results, [*baselines, *rivals])):
        return
    yield f"In paired differences, the dysgrade model {phrases.standing(results, paired, True)}."
    main = {each.rival: each.verdict for each in paired}
    grades = phrases.ours_against(results, main, "macro_f1")
    decided = [each for each in grades if each.verdict is not Verdict.UNTESTED]
    if differing := [each for each in decided if each.verdict is not main[each.rival]]:
        yield (
            f"By macro-F1, however, it {phrases.standing(results, differing)}{shown.see('paired')}."
        )
    elif decided:
        yield f"Macro-F1 gave the same verdict{'s' * (len(decided) > 1)}{shown.see('paired')}."
    for each in (each for each in paired if each.recordings):
        yield (
            f"Against {name(results, each.rival)}, it was scored only on the same"
            f" {counted(each.recordings, 'recording')}, though it had trained on more."
        )
