"""Put the paper and its supplement together, and number them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from dysgrade.paper.exhibits import Exhibits, worth_showing
from dysgrade.paper.figures import pictures
from dysgrade.paper.methods_paragraph import methods_paragraph
from dysgrade.paper.prose import closing, material, method, opening
from dysgrade.paper.prose.findings import findings
from dysgrade.paper.results import Results, titled
from dysgrade.paper.tables import audit, models, published
from dysgrade.paper.tables.material import checkpoints_table, provenance_table, speakers_table
from dysgrade.paper.text.document import (
    SYNTHETIC,
    Block,
    Bullets,
    Exhibit,
    Heading,
    Paragraph,
    has_content,
    paragraph,
    section,
)
from dysgrade.paper.text.numbering import Numbering, Reference, labels_of, names_in, ref
from dysgrade.paper.text.wording import listed, sentence, spelled


@dataclass(frozen=True)
class Document:
    blocks: list[tuple[Block, str]]  # each with its label, such as "Table 2"
    references: list[Reference]
    note: str  # on the references


@dataclass(frozen=True)
class Manuscript:
    title: str
    abstract: str
    paper: Document
    supplement: Document
    methods: dict[str, str]  # a paragraph for each run


def write_manuscript(runs: Sequence[Results]) -> Manuscript:
    """The paper is about the runs that can show the most. The others go to the supplement."""
    runs = sorted(titled(runs), key=lambda run: (_remoteness(run), run.corpus["speech"], run.name))
    shown = [Exhibits(run, alone=len(runs) == 1) for run in runs]
    main = [each for each in shown if _remoteness(each.results) == _remoteness(runs[0])]
    parts = [_paper(main, shown[len(main) :]), _supplement(shown, len(main))]
    labelled = [
        list(zip(blocks, labels_of(blocks, prefix), strict=True))
        for blocks, prefix in zip(parts, ("", "S"), strict=True)
    ]
    documents = []
    for own in labelled:
        numbering = Numbering([*labelled[0], *labelled[1]])
        blocks = [(numbering.block(block), label) for block, label in own]
        documents.append(Document(blocks, numbering.references, numbering.note))
    studies = runs[: len(main)]
    methods = {run.name: methods_paragraph(run) for run in runs}
    paper, supplement = documents
    return Manuscript(opening.title(studies), opening.abstract(studies), paper, supplement, methods)


def _remoteness(run: Results) -> tuple[bool, bool]:
    """How far a run is from a result on real speech."""
    return run.smoke, run.synthetic


def _paper(main: Sequence[Exhibits], others: Sequence[Exhibits]) -> list[Block]:
    studies = [shown.results for shown in main]
    tables = [speakers_table(studies), audit.confounds_table(studies)]
    shared = {each.name: each for each in worth_showing([*tables, pictures.headline(studies)])}
    blocks = [
        *opening.introduction(studies),
        *opening.related_work(studies),
        *method.method(studies, "material" in shared),
        Heading("Results"),
        *_content(_signposts(studies, shared)),
        *(block for shown in main for block in _study(shown, alone=len(main) == 1 and not others)),
        *section(Heading("Checks of the pipeline", 2), _elsewhere(others)),
        *closing.discussion(studies),
        *closing.conclusion(studies),
    ]
    return _placed(blocks, [*shared.values(), *(each for shown in main for each in shown.in_text)])


def _study(shown: Exhibits, alone: bool) -> list[Block]:
    found = _content(*findings(shown))
    return found if alone else section(Heading(shown.results.title, 2), *found)


def _signposts(studies: Sequence[Results], shared: dict[str, Exhibit]) -> Paragraph:
    overview = {"headline": "gives an overview", "confounds": "lists the tests for confounds"}
    return paragraph(
        sentence(
            listed(f"{ref(name)} {does}" for name, does in overview.items() if name in shared)
        ),
        "The corpora differ in their speakers and in what their labels mean, so models are"
        " compared only within one." * (len(studies) > 1),
        "Tables, figures and sections whose numbers begin with S are in the supplement.",
    )


def _elsewhere(others: Sequence[Exhibits]) -> Paragraph:
    """Where the synthetic and smoke runs are. None of their figures enters the paper."""
    synthetic = [s for s in others if not s.results.smoke]
    smoke = [ref(f"run/{s.results.name}") for s in others if s.results.smoke]
    ablated = [s.ref("network") for s in synthetic if s.results.trained_ablations]
    where = listed(ref(f"run/{shown.results.name}") for shown in synthetic)
    return paragraph(
        f"The whole pipeline was also run on {SYNTHETIC} with simulated impairment, where the"
        f" truth is known by construction ({where})." * bool(synthetic),
        f"Ablations of the gated-fusion network were trained there ({listed(ablated)})."
        * any(ablated),
        "Those runs test the software, and we draw no conclusion about dysarthria from them."
        * bool(synthetic),
        sentence(f"{listed(smoke)} reports smoke runs, which test one fold per class")
        * bool(smoke),
    )


def _supplement(shown: Sequence[Exhibits], in_paper: int) -> list[Block]:
    runs = [each.results for each in shown]
    graders = {model for run in runs for model in run.graders}
    tables = {
        "the code and settings behind each study": provenance_table(runs),
        "the checkpoints": checkpoints_table(runs),
        "the leading models' results": models.overview(runs),
        "the figures that the original systems report": published.published_claims(graders),
    }
    group = {what: kept for what, table in tables.items() if (kept := worth_showing([table]))}
    reading = paragraph(
        f"This supplement holds the full results of {spelled(len(runs), 'run')}.",
        "Brackets hold 95% intervals over speakers, and a dash marks an undefined value. A"
        " predictor that learns nothing gives its training mean, which moves against the held-out"
        " speakers, so its pooled correlation is negative.",
    )
    blocks: list[Block] = [Heading("Provenance and overview"), reading, *_listing("", group)]
    for at, own in enumerate(shown):
        results = own.results
        blocks.append(Heading(results.title, name=f"run/{results.name}"))
        if at < in_paper:
            blocks += material.warnings(results)
        else:
            described = paragraph(material.corpus(results), f"We ran {material.folds(results)}.")
            blocks += _placed(_content(described, *findings(own)), own.in_text)
        blocks += _content(Bullets(material.notes(results)))
        for heading, group in own.further.items():
            blocks += _listing(heading, group)
    return blocks


def _listing(heading: str, group: dict[str, list[Exhibit]]) -> Iterator[Block]:
    """The exhibits, after a paragraph that says what each shows."""
    if group:
        clauses = [
            listed(listed(ref(each.name) for each in kind) for _, kind in groupby(own, type))
            + f" show{'s' * (len(own) == 1)} {what}."
            for what, own in group.items()
        ]
        yield from [Heading(heading, 2)] * bool(heading)
        yield paragraph(*clauses)
        yield from (each for own in group.values() for each in own)


def _placed(blocks: Sequence[Block], exhibits: Sequence[Exhibit]) -> list[Block]:
    """Each exhibit goes after the block that first cites it. One that none cites is left out."""
    waiting, placed = {each.name: each for each in exhibits}, []
    for block in blocks:
        placed += [block, *(waiting.pop(name) for name in names_in(block) if name in waiting)]
    return placed


def _content(*blocks: Block) -> list[Block]:
    return list(filter(has_content, blocks))
