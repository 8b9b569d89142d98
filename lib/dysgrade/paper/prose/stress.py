"""Training on degraded copies, and how far held-out scores move under poor conditions."""

from collections.abc import Iterator, Sequence
from typing import Any

from dysgrade.paper.claims import NO, PARTLY, YES, Answer, is_tolerated
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose.phrases import corpus
from dysgrade.paper.results import OURS, Results
from dysgrade.paper.text.wording import counted, listed, number, percent, spelled


def trains_on_copies(results: Results) -> bool:
    chosen = results.table(f"choices/{OURS}.csv").get("candidate", ())
    return any(candidate.endswith(", corrected") for candidate in chosen)


def training(studies: Sequence[Results]) -> str:
    if not (own := [corpus(results) for results in studies if trains_on_copies(results)]):
        return ""
    voiced = any(trains_on_copies(results) and not results.prompted for results in studies)
    where = f"On {listed(own)}, some" if len(own) < len(studies) else "Some"
    return (
        f"{where} training recordings were also passed through a random simulated room, noise and"
        " band limit. A further regression learned to cancel the shift that this causes in the"
        " score, and the inner folds counted what was left of that shift as error."
        + " For vowels, they also chose whether to use this correction."
        * voiced
    )


def method(studies: Sequence[Results]) -> str:
    return (
        "A stress test degraded some of the held-out speakers' recordings with simulated noise,"
        " reverberation or a telephone's band, and had the dysgrade model score them again. We call"
        " a condition tolerated if it moves a speaker's score by less than the model's own mean"
        " error, and the mean of all scores by less than half of that."
    ) * any(map(_conditions, studies))


def findings(results: Results, shown: Exhibits) -> Iterator[str]:
    if not (conditions := _conditions(results)):
        return
    worst = max(conditions, key=lambda each: each["size"])
    changed = worst["grades_changed"]
    unit = "" if results.corpus["has_scores"] else " of a class"
    yield (
        f"The dysgrade model {_tolerance(conditions)}{shown.see('stress')}. Its score moved most"
        f" under {worst['title']}: by {number(worst['size'], 2)}{unit} on average over"
        f" {counted(worst['speakers'], 'speaker')}, which changed"
        f" {percent(changed) if changed else 'none'} of their grades."
    )
    if trains_on_copies(results):
        yield (
            "The training copies came from the same simulator, so real rooms and microphones may"
            " move it more."
        )


def limitations(studies: Sequence[Results]) -> Iterator[str]:
    if any(map(_conditions, studies)):
        yield "The stress test allows a model its own error, so a weak model passes it easily."
    if any(map(trains_on_copies, studies)):
        yield (
            "Echo and noise resemble slurring and breathiness. A model that learns to discount"
            " them may therefore understate an impairment that its training speakers lacked."
        )


def in_brief(results: Results) -> str:
    if not (conditions := _conditions(results)):
        return ""
    held, whose = (
        len(conditions) - len(_failed(conditions)),
        "The" if results.lead == OURS else "The dysgrade model's",
    )
    share = "all" if held == len(conditions) else f"{spelled(held) if held else 'none'} of"
    return f"{whose} score held under {share} {spelled(len(conditions), 'simulated degradation')}."


def answer(results: Results) -> Answer | None:
    if not (conditions := _conditions(results)):
        return None
    failed = _failed(conditions)
    short = NO if len(failed) == len(conditions) else PARTLY if failed else YES
    lenient = "; it was trained with the same simulator" * trains_on_copies(results)
    return short, f"the dysgrade model {_tolerance(conditions)}{lenient}"


def _conditions(results: Results) -> list[dict[str, Any]]:
    return results.audit.get("stress") or []


def _failed(conditions: Sequence[dict[str, Any]]) -> list[str]:
    return [each["title"] for each in conditions if not is_tolerated(each)]


def _tolerance(conditions: Sequence[dict[str, Any]]) -> str:
    failed, every = _failed(conditions), spelled(len(conditions), "simulated condition")
    if len(failed) in (0, len(conditions)):
        return f"tolerated {'none of the' if failed else 'all'} {every}"
    held = spelled(len(conditions) - len(failed))
    return f"tolerated {held} of the {every}, but not {listed(failed, 'or')}"
