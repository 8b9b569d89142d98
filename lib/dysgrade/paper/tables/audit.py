"""Tables of audit.json. One with no rows is left out of the paper."""

from collections.abc import Sequence

from dysgrade.evaluation.findings import UNTESTABLE, untested_confounds
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.claims import comparisons, confounds, is_tolerated
from dysgrade.paper.results import Results
from dysgrade.paper.text.document import Cell, Column, Table
from dysgrade.paper.text.wording import Number, capital, tally


def confounds_table(studies: Sequence[Results]) -> Table:
    """Every confound that could be tested, in every study."""
    rows: list[list[Cell]] = []
    bold = []
    for results in studies:
        found = confounds(results)
        for name in (*found.flagged, *found.clear):
            test = results.audit["confounds"][name]
            title = results.title_of(name)
            bold += [len(rows)] * test["flagged"]
            figures = [Number(test["statistic"], decimals=2), Number(test["p_holm"])]
            rows.append([results.title + " (synthetic)" * results.synthetic, title, *figures])
    return Table(
        "confounds",
        "Correlation of the label with held-out predictions from what is not speech, in the first"
        " repeat. The p-values are from permutations, with Holm's correction."
        + " A row in bold is flagged as a confound."
        * bool(bold),
        [Column("Corpus", "label"), Column("Predictor", "text"), Column("r"), Column("p")],
        rows,
        bold,
        wide=False,
    )


def permutation_table(results: Results) -> Table:
    """The tests of the confounds, which alone get a verdict, and then those of the models."""
    if audit := results.audit:
        untested = {name: {"untestable": why} for name, why in untested_confounds(audit).items()}
        tests = audit["confounds"] | untested | audit["permutation_tests"]
    else:
        tests = {}
    verdicts = {True: "confound", False: "not flagged", None: ""}
    titles = ("r", "Null mean", "Permutations", "p", "Holm's p")
    return Table(
        "permutations",
        "Permutation tests in the first repeat. The statistic r correlates held-out scores with"
        " the truth, and its null comes from rerunning the whole procedure.",
        [Column("Predictor", "text"), *map(Column, titles), Column("Verdict", "text")],
        [
            [
                results.title_of(name),
                Number(test["statistic"]),
                Number(test.get("null_mean")),
                tally(test.get("permutations")),
                Number(test["p"]),
                Number(test.get("p_holm")),
                verdicts[test.get("flagged")],
            ]
            if not test.get("untestable")
            else [results.title_of(name), *[Number(None)] * len(titles), UNTESTABLE]
            for name, test in tests.items()
        ],
    )


def paired_table(results: Results) -> Table:
    """Differences per speaker and per utterance never share a column."""
    paired = [each for each in comparisons(results) if each.number]
    rivals = [(each.model, each.rival) for each in paired]
    paired.sort(key=lambda each: rivals.index((each.model, each.rival)))
    levels = list(dict.fromkeys(each.level for each in paired))
    return Table(
        "paired",
        "Paired differences, model minus rival, on the same speakers and recordings. Where an"
        " interval reaches zero, these speakers cannot tell the two apart.",
        [
            Column("Model", "label"),
            Column("Rival", "label"),
            Column("Metric", "text"),
            *(Column(f"Per {results.unit_of(each)}", "estimate", "Difference") for each in levels),
            Column("Verdict", "text"),
        ],
        [
            [
                results.title_of(each.model),
                results.title_of(each.rival),
                METRIC_TITLES[each.metric],
                *(each.number if level == each.level else "" for level in levels),
                each.verdict.value,
            ]
            for each in paired
        ],
    )


def sex_table(results: Results) -> Table:
    sexes = {"f": "Female", "m": "Male"}
    return Table(
        "by-sex",
        f"The main model by sex, per {results.unit}.",
        [
            Column("Sex", "text"),
            *map(Column, ("n", METRIC_TITLES["accuracy"], METRIC_TITLES["pearson"])),
        ],
        [
            [sexes.get(sex, sex), tally(row["n"]), Number(row["accuracy"]), Number(row["pearson"])]
            for sex, row in results.audit.get("by_sex", {}).items()
        ],
    )


def duplicate_table(results: Results) -> Table:
    pairs = results.audit.get("duplicates", [])
    names = dict.fromkeys(name for pair in pairs for name in pair[:2])
    shown = {name: name if results.names_speakers else str(n) for n, name in enumerate(names, 1)}
    return Table(
        "duplicates",
        "The same audio filed under two speakers."
        + " They are numbered here, and the run's audit.json names them."
        * (not results.names_speakers),
        [Column("Speaker", "text"), Column("Other speaker", "text"), Column("Recordings")],
        [[shown[one], shown[other], tally(times)] for one, other, times in pairs],
    )


def stress_table(results: Results) -> Table:
    conditions = results.audit.get("stress") or []
    failed = [row for row, each in enumerate(conditions) if not is_tolerated(each)]
    return Table(
        "stress",
        "How far the dysgrade model's held-out score moves under simulated degradation: the mean"
        " shift, its mean size, and the share of grades that change. Noise is given by the"
        " signal-to-noise ratio, and a room by its reverberation time."
        + " A row in bold is not tolerated."
        * bool(failed),
        [Column("Condition", "text"), *map(Column, ("Shift", "Size", "Grades changed"))],
        [
            [
                capital(each["title"]),
                Number(each["shift"], decimals=2, signed=True),
                *(Number(each[name], decimals=2) for name in ("size", "grades_changed")),
            ]
            for each in conditions
        ],
        failed,
        wide=False,
    )
