"""What the parts of the published systems add: their branches, streams and ablations."""

from collections.abc import Iterator

from dysgrade.paper import claims
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.prose import phrases
from dysgrade.paper.prose.phrases import metric_name
from dysgrade.paper.results import FUSION, HYB, NETWORK, Results
from dysgrade.paper.tables.ablations import ablations_of, on_repeats_of
from dysgrade.paper.text.wording import (
    counted,
    estimate,
    listed,
    number,
    sentence,
    spelled,
    uncapital,
)


def fusion(results: Results, shown: Exhibits) -> Iterator[str]:
    if paired := claims.fusion_tests(results):
        yield (
            f"By {metric_name(paired[0].metric)} per {results.unit_of(paired[0].level)}, AAF-Lite's"
            f" fusion of all branches {phrases.standing(results, paired, True)}."
        )
    if see := shown.ref("branches"):
        own = [e for e in results.with_role("ablation") if e.variant_of == FUSION]
        alone = {
            entry.parts[0]: scores["balanced_accuracy"]
            for entry in own
            if len(entry.parts) == 1 and not entry.unreferenced
            if (scores := results.scores(entry.name, "utterance"))
        }
        whole = number(results.scores(FUSION, "utterance")["balanced_accuracy"], 2)
        each = [f"{number(value, 2)} for the {part} branch" for part, value in alone.items()]
        yield (
            f"The whole had a balanced accuracy of {whole}"
            + f", against {listed(each)} alone" * bool(each)
            + f" ({see})."
        )


def ensemble(results: Results, shown: Exhibits) -> Iterator[str]:
    """The ablations have no paired test, so they get no verdict."""
    for whole, ablations in ablations_of(results).items():
        full = on_repeats_of(results, whole, ablations[0]) if whole.name == HYB else {}
        values = [v for e in ablations if (v := results.scores(e.name).get("auroc")) is not None]
        if full and values:
            yield (
                f"With each of its streams or voters left out in turn, Hyb-DysNet's AUROC was"
                f" {_span(values)}, against {number(full['speaker']['auroc'], 2)} for the whole in"
                f" the {spelled(full['speaker']['repeats'], 'repeat')} of the folds that they ran"
                f"{shown.see('hyb-dysnet-ablation')}. These differences were not tested."
            )


def _span(values: list[float]) -> str:
    low, high = number(min(values), 2), number(max(values), 2)
    return low if low == high else f"between {low} and {high}"


def network(results: Results, shown: Exhibits) -> Iterator[str]:
    status = results.record("network/status.json")
    done = [entry.name for entry in results.network if results.scores(entry.name)]
    if NETWORK in done:
        speakers, utterances = results.scores(NETWORK), results.scores(NETWORK, "utterance")
        yield (
            f"The gated-fusion network graded {phrases.right(speakers)} of"
            f" {counted(speakers['n'], results.unit)} correctly, and single utterances with an"
            f" accuracy of {estimate(utterances, 'accuracy', 2)}{shown.see('network')}."
        )
        yield from _against_ours(results)
        yield _gate(results, shown)
    if ablations := results.trained_ablations:
        accuracies = [results.scores(model, "utterance")["accuracy"] for model in ablations]
        yield (
            f"With parts of the network removed, in {spelled(len(ablations), 'ablation')}, the"
            f" accuracy per utterance was {_span(accuracies)}"
            f"{shown.see('network') * (NETWORK not in done)}. These differences were not tested."
        )
    for schedule in dict.fromkeys(status[model]["schedule"] for model in done if model in status):
        yield sentence(f"training took {uncapital(schedule)}")
    if done and (folds := results.settings.get("network", {}).get("folds")):
        yield f"To save time, it ran on {spelled(folds)} speaker-grouped folds of its own."
    if done and results.has_short_schedule:
        yield "That schedule is shorter than the original's, and may understate the design."
    if unfinished := len(results.network) - len(done):
        yield sentence(
            f"{spelled(unfinished, 'version')} of the network did not finish every fold, and so"
            " got no score"
        )
    if retries := sum(len(state["retries"]) for state in status.values()):
        yield f"Training was retried after {spelled(retries, 'fault')}."


def _against_ours(results: Results) -> Iterator[str]:
    for each in claims.comparisons(results):
        if (each.rival, each.level, each.metric) == (NETWORK, "utterance", results.metric):
            yield (
                f"By {metric_name(each.metric)} on those same utterances, it"
                f" {phrases.standing(results, [each.reversed()], True)}."
            )


def _gate(results: Results, shown: Exhibits) -> str:
    gates = results.table("network/gates.csv")
    if gates.empty or (own := gates[gates["model"] == NETWORK]).empty:
        return ""
    weights = own.drop(columns=["model", "label"]).mean()
    return (
        f"Its gate gave the largest weight, {number(weights.max(), 2)}, to the {weights.idxmax()}"
        f" branch{shown.see('network-gates')}."
    )
