"""Tables of audit.json. One with no rows is left out of the paper."""

from dysgrade.evaluation.findings import UNTESTABLE, untested_confounds
from dysgrade.evaluation.summary import LEVELS
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.document import UNDEFINED, Column, Table, count, number, with_interval
from dysgrade.paper.results import Results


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
        " the truth, per speaker, and its null comes from rerunning the whole procedure.",
        [Column("Predictor", "text"), *map(Column, titles), Column("Verdict", "text")],
        [
            [
                results.title_of(name),
                number(test["statistic"]),
                number(test.get("null_mean")),
                count(test.get("permutations")),
                number(test["p"]),
                number(test.get("p_holm")),
                verdicts[test.get("flagged")],
            ]
            if not test.get("untestable")
            else [results.title_of(name), *[UNDEFINED] * len(titles), UNTESTABLE]
            for name, test in tests.items()
        ],
    )


def paired_table(results: Results) -> Table:
    paired = results.audit.get("paired", [])
    levels = [level for level in LEVELS if any(entry["level"] == level for entry in paired)]
    rows, previous = [], None
    for entry in paired:
        pair = [results.title_of(entry["a"]), results.title_of(entry["b"]), count(entry["repeats"])]
        difference = with_interval(entry["difference"], [entry["low"], entry["high"]], signed=True)
        difference = UNTESTABLE if entry.get("untestable") else difference
        by_level = [difference if level == entry["level"] else "" for level in levels]
        named = pair if pair != previous else [""] * len(pair)
        rows.append([*named, METRIC_TITLES[entry["metric"]], *by_level])
        previous = pair
    return Table(
        "paired",
        "Paired differences, model minus rival, on the same folds and speakers. Where an interval"
        " includes zero, these speakers cannot tell the two apart.",
        [
            Column("Model", "text"),
            Column("Rival", "text"),
            Column("Repeats"),
            Column("Metric", "text"),
            *(Column(f"Per {level}", "estimate", "Difference") for level in levels),
        ],
        rows,
    )


def sex_table(results: Results) -> Table:
    sexes = {"f": "Female", "m": "Male"}
    return Table(
        "by-sex",
        "The headline model by sex, per speaker.",
        [
            Column("Sex", "text"),
            *map(Column, ("n", METRIC_TITLES["accuracy"], METRIC_TITLES["pearson"])),
        ],
        [
            [sexes.get(sex, sex), count(row["n"]), number(row["accuracy"]), number(row["pearson"])]
            for sex, row in results.audit.get("by_sex", {}).items()
        ],
    )


def duplicate_table(results: Results) -> Table:
    return Table(
        "duplicates",
        "The same audio filed under two speakers.",
        [Column("Speaker", "text"), Column("Other speaker", "text"), Column("Recordings")],
        [[one, other, count(times)] for one, other, times in results.audit.get("duplicates", [])],
    )
