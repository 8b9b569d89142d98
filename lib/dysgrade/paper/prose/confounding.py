"""What the audit found in one study, and what is left of the result after it."""

from collections.abc import Iterator

from dysgrade.paper import claims
from dysgrade.paper.claims import Verdict
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose import phrases
from dysgrade.paper.prose.phrases import name
from dysgrade.paper.results import Results
from dysgrade.paper.text.wording import (
    capital,
    equals,
    estimate,
    listed,
    number,
    p_value,
    spelled,
)


def findings(results: Results, shown: Exhibits) -> Iterator[str]:
    found, known = claims.confounds(results), results.known
    if found.shared_recordings:
        yield (
            f"Two speakers share the audio of {spelled(found.shared_recordings, 'recording')}"
            f"{shown.see('duplicates')}, so the folds are not speaker-disjoint."
        )
    for at, confound in enumerate(found.flagged):
        test = results.audit["confounds"][confound]
        figures = f"{equals('r', number(test['statistic'], 2))}, {p_value(test['p_holm'])}"
        subject = name(results, confound)
        first = f"{capital(subject)} alone predicted {known.label} ({figures})."
        yield f"So did {subject} ({figures})." if at else first
    if clear := listed((name(results, confound) for confound in found.clear), "or"):
        yield f"We detected no confound in {clear}."
    if untested := listed((name(results, confound) for confound in found.untested), "or"):
        yield f"We could not test for a confound in {untested}, and cannot rule one out."
    yield from _within_sites(results, shown)
    if found.beyond:
        beyond = results.audit["beyond_confounds"]
        terms = [f"the {known.site}" if t == "the site" else t for t in beyond["adjusted_for"]]
        holds = claims.verdict_of(found.beyond) is Verdict.BETTER
        yield (
            f"With {listed(terms)} regressed out, {name(results, beyond['model'])}"
            f" {'still ' * holds}correlated {found.beyond} with {known.label}"
            + ("." if holds else ", so it is not shown to add anything to them.")
        )


def _within_sites(results: Results, shown: Exhibits) -> Iterator[str]:
    scores, known = results.scores(results.lead), results.known
    if not (within := estimate(scores.get("within_sites", {}), "pearson", 2)):
        return
    others = {
        name(results, model): value
        for model in phrases.fair_baselines(results)
        if (value := estimate(results.scores(model).get("within_sites", {}), "pearson", 2))
    }
    beside = listed(f"{other} {value}" for other, value in others.items())
    yield (
        f"Within a {known.site}, where telling the {known.sites} apart earns nothing,"
        f" {name(results, results.lead)} reached {equals('r', within)}"
        f"{f', and {beside}' * bool(beside)}{shown.see('by-site')}."
    )
