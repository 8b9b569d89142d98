"""What the audit's tests allow the paper to say. Every verdict is reached here."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

from dysgrade.evaluation.audit import ALPHA
from dysgrade.evaluation.findings import untested_confounds
from dysgrade.paper.results import FUSION, Results
from dysgrade.paper.text.wording import Number, estimate

CHANCE = {"pearson": 0.0, "auroc": 0.5}
YES, NO, PARTLY, UNSHOWN = "Yes", "No", "In part", "Not detectably"
UNKNOWN = "We cannot tell"
Answer = tuple[str, str]  # the short one, and the clause that gives its grounds


class Verdict(Enum):
    BETTER = "better"
    TIE = "not told apart"
    WORSE = "worse"
    UNTESTED = "cannot be tested"


def verdict_of(value: Number, against: float = 0.0) -> Verdict:
    """On which side of a level an interval lies. One that touches the level shows nothing."""
    low, high = value.interval or (None, None)
    if low is None or high is None:
        return Verdict.UNTESTED
    return Verdict.BETTER if low > against else Verdict.WORSE if high < against else Verdict.TIE


@dataclass(frozen=True)
class Comparison:
    """`model` minus `rival`, on the same folds and speakers."""

    model: str
    rival: str
    level: str
    metric: str
    number: Number
    recordings: int = 0  # to which both were cut, if one heard fewer

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.number)

    def reversed(self) -> Comparison:
        value, low, high = (
            None if each is None else -each
            for each in (self.number.value, *(self.number.interval or (None, None)))
        )
        turned = Number(value, (high, low), signed=True)
        return replace(self, model=self.rival, rival=self.model, number=turned)


def comparisons(results: Results) -> Iterator[Comparison]:
    """As the audit lists them: the first of each pair of models has its main metric."""
    for pair in results.audit.get("paired", []):
        interval = None if pair.get("untestable") else (pair["low"], pair["high"])
        difference = Number(pair["difference"], interval, signed=True)
        model, rival, level, metric = (pair[key] for key in ("a", "b", "level", "metric"))
        yield Comparison(model, rival, level, metric, difference, pair.get("recordings", 0))


def comparison(results: Results, model: str, rival: str, metric: str = "") -> Comparison | None:
    """The main comparison of two models, or that in `metric` per speaker, if the audit made it."""
    for each in comparisons(results):
        if not metric or (each.metric, each.level) == (metric, "speaker"):
            if (each.model, each.rival) == (model, rival):
                return each
            if (each.rival, each.model) == (model, rival):
                return each.reversed()
    return None


def permutation_p(results: Results, model: str) -> float | None:
    test = results.audit.get("permutation_tests", {}).get(model)
    return test["p"] if test and not test.get("untestable") else None


def against_chance(results: Results, model: str) -> Verdict:
    """By the model's permutation test if it has one, and otherwise by its interval."""
    if test := results.audit.get("permutation_tests", {}).get(model):
        if test.get("untestable"):
            return Verdict.UNTESTED
        return Verdict.BETTER if test["p"] <= ALPHA else Verdict.TIE
    verdict = verdict_of(estimate(results.scores(model), results.metric), CHANCE[results.metric])
    return Verdict.TIE if verdict is Verdict.WORSE else verdict  # pooled folds are biased low


@dataclass(frozen=True)
class Confounds:
    flagged: list[str]  # the strongest first
    clear: list[str]
    untested: dict[str, str]  # with the reasons
    beyond: Number  # the headline's partial correlation
    shared_recordings: int


def confounds(results: Results) -> Confounds:
    if not (audit := results.audit):
        return Confounds([], [], {}, Number(None), 0)
    untested = untested_confounds(audit)
    tests = {name: test for name, test in audit["confounds"].items() if name not in untested}
    beyond = audit.get("beyond_confounds") or {}
    return Confounds(
        sorted((n for n in tests if tests[n]["flagged"]), key=lambda n: -tests[n]["statistic"]),
        [name for name in tests if not tests[name]["flagged"]],
        untested,
        Number(beyond.get("partial_pearson"), (beyond.get("low"), beyond.get("high")), 2),
        sum(pair[2] for pair in audit.get("duplicates", [])),
    )


def is_tolerated(condition: Mapping[str, Any]) -> bool:
    """Whether the score holds under one condition of the stress test."""
    return bool(condition["strain"] <= 1)


def fusion_tests(results: Results) -> list[Comparison]:
    """The whole fusion against each smaller model that the inner folds choose."""
    found = (comparison(results, FUSION, entry.name) for entry in results.with_role("selection"))
    return [each for each in found if each]
