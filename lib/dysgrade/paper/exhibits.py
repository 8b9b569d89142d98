"""All of one run's tables and figures, and how the prose points to them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from dysgrade.paper.figures import pictures
from dysgrade.paper.results import Results
from dysgrade.paper.tables import ablations, audit, material, models, published, sites
from dysgrade.paper.text.document import SYNTHETIC, Exhibit, Table, has_content
from dysgrade.paper.text.numbering import ref
from dysgrade.paper.text.wording import listed

# The supplement's groups: a heading, then what each set of exhibits shows.
Groups = dict[str, dict[str, list[Exhibit]]]


class Exhibits:
    """Only those with something to show. Their names are short here, without the run's."""

    def __init__(self, results: Results, alone: bool = False) -> None:
        """A run that is `alone` in its paper is not named in its captions."""
        self.results, self._alone = results, alone
        self.in_text = self._owned(_in_text(results))
        self.further: Groups = {
            heading: {what: own for what, each in group.items() if (own := self._owned(each))}
            for heading, group in _further(results).items()
        }
        further = (
            each for group in self.further.values() for own in group.values() for each in own
        )
        self._names = {exhibit.name for exhibit in (*self.in_text, *further)}

    def ref(self, *names: str) -> str:
        """Such as "Table 2 and Figure 1", or "" if the run has none of these."""
        full = (f"{self.results.name}/{name}" for name in names)
        return listed(ref(name) for name in full if name in self._names)

    def see(self, *names: str) -> str:
        """The same in brackets, after a space."""
        return f" ({found})" if (found := self.ref(*names)) else ""

    def _owned(self, exhibits: Iterable[Exhibit]) -> list[Exhibit]:
        """Name the run in each file and caption, and mark synthetic speech."""
        results = self.results
        marks = ", ".join([*[SYNTHETIC] * results.synthetic, *["smoke run"] * results.smoke])
        owner = (
            f"{results.title} ({marks}). " if marks else f"{results.title}. " * (not self._alone)
        )
        return [
            replace(each, name=f"{results.name}/{each.name}", caption=owner + each.caption)
            for each in worth_showing(exhibits, results.synthetic)
        ]


def worth_showing(exhibits: Iterable[Exhibit | None], synthetic: bool = False) -> list[Exhibit]:
    """Tables lose their empty rows and columns, and go if nothing is left."""
    tidy = (
        replace(each.pruned(), synthetic=synthetic) if isinstance(each, Table) else each
        for each in exhibits
    )
    return [each for each in tidy if each and has_content(each)]


def _in_text(results: Results) -> Iterator[Exhibit]:
    """Those that stand beside the paragraph that first cites them."""
    yield models.main_table(results)
    yield from pictures.speaker_scores(results)
    yield from pictures.prompt_curve(results)
    yield from pictures.branches(results)
    yield published.replication_table(results)
    yield models.change_table(results)
    yield audit.stress_table(results)


def _further(results: Results) -> dict[str, dict[str, Iterable[Exhibit]]]:
    levels = ("speaker", "utterance")
    return {
        "Recordings": {
            "what each class lost before any model saw it": [material.corpus_table(results)],
            "the front end at work on one word": pictures.front_end(results),
            "the recognisers' raw measures": pictures.recognisers(results),
        },
        "All models": {
            "every baseline and model": [models.model_table(results, at) for at in levels],
            "the corpus's own split": [models.model_table(results, at, True) for at in levels],
            "the paired differences": [audit.paired_table(results)],
            "further metrics": [models.other_metrics_table(results, at) for at in levels],
            "the results by class": [
                *(models.per_class_table(results, at) for at in levels),
                *pictures.confusions(results),
            ],
            "the published figures beside ours": published.against_published(results),
        },
        "Parts of the models": {
            "the ablations": [
                *ablations.ablation_tables(results),
                *ablations.ablation_tables(results, official=True),
            ],
            "the network and its training": [
                ablations.network_table(results),
                *pictures.learning_curves(results),
                *pictures.gate_weights(results),
            ],
            "the exploratory models": [models.exploratory_table(results)],
            "the choices of the inner folds": [models.choices_table(results)],
        },
        "Audit": {
            "the permutation tests": [audit.permutation_table(results)],
            "the audio that two speakers share": [audit.duplicate_table(results)],
            "the results within sites": [
                *(sites.within_sites_table(results, at) for at in levels),
                sites.per_site_table(results),
            ],
            "the results by sex": [audit.sex_table(results)],
        },
    }
