"""Our figures beside those that were published on the same corpus."""

from collections.abc import Iterator
from typing import Any

from dysgrade.paper.claims import Verdict, verdict_of
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose.material import front_end
from dysgrade.paper.prose.phrases import name
from dysgrade.paper.results import AUTHORS, HYB, NETWORK, Results
from dysgrade.paper.tables.published import CLAIMS, CORPORA, replicated_rows
from dysgrade.paper.text.numbering import cite
from dysgrade.paper.text.wording import counted, estimate, listed, number

PLACES = {
    Verdict.TIE: "lies within our interval",
    Verdict.BETTER: "lies below our interval",
    Verdict.WORSE: "lies above our interval",
    Verdict.UNTESTED: "cannot be tested against ours",
}
CAVEATS = {
    NETWORK: "The network's published figures have no stored output, and come from a model that"
    " was given an attention mask that its checkpoint was not trained with.",
    f"{HYB}_official": "Hyb-DysNet's published validation figures came from a different model"
    " than the one that its authors describe and that we ran. Its test figure needs labels that"
    " are not released.",
}


def in_brief(results: Results) -> str:
    """The original's first claim, if this run tests as many speakers or files as it did."""
    rows = _claims(results)
    return _verdict(results, rows[0]) if rows and not _other_sizes(results, rows[:1]) else ""


def beside_published(results: Results, shown: Exhibits) -> Iterator[str]:
    yield _by_the_corpus_authors(results)
    if not (system := results.corpus["published"]):
        return
    if results.synthetic or results.smoke:
        reason = "uses synthetic speech" if results.synthetic else "tests only some of its folds"
        yield f"This run {reason}, so it replicates no figure on {CORPORA[system]}."
    if not (rows := _claims(results)):
        return
    yield f"{shown.ref('replication')} sets our results beside the published ones."
    if sizes := _other_sizes(results, rows):
        yield f"This is not a replication: the run tests {listed(sizes)}."
    comparable = [row for row in rows if row["model"] != NETWORK]
    yield from (_verdict(results, row) for row in comparable if not _other_sizes(results, [row]))
    yield from dict.fromkeys(CAVEATS.get(row["model"], "") for row in rows)
    if results.prompted and results.settings and not front_end(results).window_s:
        yield "Unlike the original, this run neither pads nor cuts the recordings to one length."


def _claims(results: Results) -> list[Any]:
    return [row for row in replicated_rows(results) if row["model"] in CLAIMS]


def _verdict(results: Results, row: Any) -> str:
    ours = estimate(results.scores(row["model"], row["level"]), "accuracy")
    called = {
        "fusion_recogniser": "the recogniser branch alone",
        f"{HYB}_official": "Hyb-DysNet on the validation files",
    }
    subject = called.get(row["model"]) or name(results, row["model"])
    return (
        f"For {subject}, we found an accuracy per {row['level']} of {ours}; the published"
        f" {row['accuracy']} {PLACES[verdict_of(ours, float(row['accuracy']))]}."
    )


def _other_sizes(results: Results, rows: list[Any]) -> list[str]:
    sizes = (
        f"{counted(ours, row['level'])} where the original has {int(row['n']):,}"
        for row in rows
        if (ours := results.scores(row["model"], row["level"])["n"]) != int(row["n"])
    )
    return list(dict.fromkeys(sizes))


def _by_the_corpus_authors(results: Results) -> str:
    model = AUTHORS if results.scores(AUTHORS) else results.lead
    if not (reported := results.known.reported) or not model:
        return ""
    ours = estimate(results.scores(model), "accuracy", 2)
    whose = "our classifier on all of their features" if model == AUTHORS else name(results, model)
    return (
        f"The corpus's authors report an accuracy of {number(reported['accuracy'])}, with"
        f" {reported['method']}{cite(results.known.reference)}. Under our folds, {whose} reached"
        f" {ours}. We did not repeat their selection or their protocol, so this is not a"
        " replication, and the two figures do not measure the same thing."
    )
