"""What the prose calls models, corpora and verdicts, so that each is worded once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dysgrade.evaluation.confounds import CONFOUNDS, SITE
from dysgrade.evaluation.titles import in_sentence
from dysgrade.paper import results as models
from dysgrade.paper.claims import Comparison, Verdict, comparison, confounds
from dysgrade.paper.results import OURS, Results
from dysgrade.paper.tables.published import CORPORA
from dysgrade.paper.text.wording import count, equals, estimate, listed

NAMES = {
    OURS: "the dysgrade model",
    models.SESSION: "AAF-Lite's session model",
    models.FUSION: "AAF-Lite's fusion",
    models.NETWORK: "the gated-fusion network",
    models.HYB: "Hyb-DysNet",
    models.TWO_RIDGE: "the plain ridge baseline",
    models.AUTHORS: "the classifier on the corpus authors' features",
    models.EXTRA_ALONE: "the model of the extra features alone",
    models.EXTRA_ADDED: "the dysgrade model with the extra features",
    models.MAJORITY: "the majority class",
    f"{models.FUSION}_chosen": "the best smaller subset",
    f"{models.FUSION}_best_branch": "the best single branch",
}
# Each published system's models, and whose figures it has in published.csv.
SYSTEMS = {
    "AAF-Lite": ((models.SESSION, models.FUSION), "aaf"),
    "the gated-fusion network": ((models.NETWORK,), "aaf"),
    "Hyb-DysNet": ((models.HYB,), "hyb_dysnet"),
}
PUBLISHED_MODELS = [model for own, _ in SYSTEMS.values() for model in own]
PREDICATES = {
    Verdict.BETTER: "was better than",
    Verdict.WORSE: "was worse than",
    Verdict.TIE: "could not be told apart from",
    Verdict.UNTESTED: "could not be tested against",
}


def name(results: Results, model: str) -> str:
    """A model, a baseline or a confound, inside a sentence."""
    if model == SITE.name:
        return f"the {results.known.site}"
    if model == models.NETWORK and results.has_short_schedule:
        return "the briefly trained network"
    if model in results.given_extra:
        return f"{NAMES[model]} with the extra features"
    entry = results.entries.get(model) or CONFOUNDS.get(model)
    phrase = NAMES.get(model) or (entry and entry.phrase)
    return phrase or f"the model \u201c{results.title_of(model)}\u201d"


def corpus(results: Results) -> str:
    """A run's corpus, inside a sentence."""
    if results.known.cited:
        return results.title.replace(", with ", " with ")
    kind = "synthetic corpus" if results.synthetic else "corpus"
    return f"the {kind} \u201c{results.title}\u201d"


def ran(studies: Iterable[Results], *names: str) -> bool:
    """Whether any of the studies has results of any of these models."""
    return any(results.scores(model) for results in studies for model in names)


def systems_in(studies: Sequence[Results]) -> list[str]:
    return [system for system, (own, _) in SYSTEMS.items() if ran(studies, *own)]


def originals_not_run(studies: Sequence[Results]) -> list[str]:
    """The corpora on which these studies' systems were published, and that none of them has."""
    owners = dict.fromkeys(SYSTEMS[system][1] for system in systems_in(studies))
    held = {r.corpus["published"] for r in studies if not r.synthetic}
    return [CORPORA[owner] for owner in owners if owner not in held]


def main_figure(results: Results, model: str) -> str:
    """Such as "r = 0.95 [0.93, 0.97]"; macro-F1 stands in where the main metric is undefined."""
    scores = results.scores(model)
    nearly_perfect = 0.995 <= (scores[results.metric] or 0) < 1
    if not (value := estimate(scores, results.metric, 3 if nearly_perfect else 2)):
        return f"a macro-F1 of {estimate(scores, 'macro_f1', 2)}"
    return equals("r", value) if results.metric == "pearson" else f"an AUROC of {value}"


def right(scores: Mapping[str, Any]) -> str:
    """How many were graded correctly, on average over the repeats."""
    return count(scores["accuracy"] * scores["n"])


def metric_name(metric: str) -> str:
    return "correlation" if metric == "pearson" else in_sentence(metric)


def rivals(results: Results) -> list[str]:
    """The other whole models. Those with a user's extra features are reported apart."""
    apart = (OURS, models.EXTRA_ALONE, models.EXTRA_ADDED)
    entries = results.with_role("grader")
    return [e.name for e in entries if e.name not in apart and results.scores(e.name)]


def fair_baselines(results: Results) -> list[str]:
    entries = results.with_role("baseline")
    return [e.name for e in entries if e.name != models.MAJORITY and results.scores(e.name)]


def ours_against(results: Results, others: Iterable[str], metric: str = "") -> list[Comparison]:
    return [found for other in others if (found := comparison(results, OURS, other, metric))]


def against_published(results: Results) -> list[Comparison]:
    """A system that was given the user's features is not the published one."""
    return ours_against(results, (m for m in PUBLISHED_MODELS if m not in results.given_extra))


def standing(results: Results, paired: Sequence[Comparison], figures: bool = False) -> str:
    """Such as "was better than A and B, and could not be told apart from C"."""

    def rival(each: Comparison) -> str:
        shown = figures and each.verdict is not Verdict.UNTESTED
        return name(results, each.rival) + f" ({each.number})" * shown

    clauses, aaf_lite = [], [NAMES[models.SESSION], NAMES[models.FUSION]]
    for verdict, predicate in PREDICATES.items():
        word, both = (
            ("and", "both") if verdict in (Verdict.BETTER, Verdict.WORSE) else ("or", "either")
        )
        named = [rival(each) for each in paired if each.verdict is verdict]
        if set(aaf_lite) <= set(named):
            named[named.index(aaf_lite[0])] = f"{both} of AAF-Lite's models"
            named.remove(aaf_lite[1])
        if named:
            clauses.append(f"{predicate} {listed(named, word)}")
    return "; it ".join(clauses) if len(clauses) > 2 else ", and ".join(clauses)


def flagged(results: Results) -> str:
    """The confounds that predict the label, or ""."""
    return listed(name(results, each) for each in confounds(results).flagged)
