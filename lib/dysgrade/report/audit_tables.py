"""Tables of audit.json. One with no rows is left out of the paper."""

from dysgrade.report.document import Column, Table, count, estimate, number, with_interval
from dysgrade.report.names import METRICS, title_of
from dysgrade.report.results import Results


def confound_table(results: Results) -> Table:
    rows = [
        [
            title_of(name),
            estimate(results.scores(name), "accuracy"),
            number(test["statistic"]),
            number(test["p"]),
            number(test["p_holm"]),
            "flagged" if test["flagged"] else "not flagged",
        ]
        for name, test in results.audit.get("confounds", {}).items()
    ]
    return Table(
        "confounds",
        "Models of what should not predict the class, per speaker, each against its own"
        " permutation null.",
        [
            Column("Predictor", "text"),
            Column("Accuracy", "estimate"),
            *map(Column, ("Test statistic", "p", "Holm's p")),
            Column("Verdict", "text"),
        ],
        rows,
    )


def permutation_table(results: Results) -> Table:
    return Table(
        "permutations",
        "Permutation tests of the whole nested procedure, with labels shuffled between speakers.",
        [Column("Model", "text"), *map(Column, ("Test statistic", "Permutations", "p"))],
        [
            [
                title_of(name),
                number(test["statistic"]),
                count(test["permutations"]),
                number(test["p"]),
            ]
            for name, test in results.audit.get("permutation_tests", {}).items()
        ],
    )


def paired_table(results: Results) -> Table:
    """One row for each pair of models and level, and one column for each metric."""
    paired = results.audit.get("paired", [])
    metrics = [name for name in METRICS if any(entry["metric"] == name for entry in paired)]
    pairs: dict[tuple[str, ...], dict[str, str]] = {}
    for entry in paired:
        models = f"{title_of(entry['a'])} \N{MINUS SIGN} {title_of(entry['b'])}"
        cells = pairs.setdefault((models, entry["level"], count(entry["repeats"])), {})
        interval = [entry["low"], entry["high"]]
        cells[entry["metric"]] = with_interval(entry["difference"], interval, signed=True)
    return Table(
        "paired",
        "Paired differences on the same folds and speakers. An interval that includes zero shows"
        " no difference, and does not show that there is none.",
        [
            Column("Models", "text"),
            Column("Level", "text"),
            Column("Repeats"),
            *(Column(METRICS[metric], "estimate") for metric in metrics),
        ],
        [[*key, *(cells.get(m, number(None)) for m in metrics)] for key, cells in pairs.items()],
    )


def sex_table(results: Results) -> Table:
    sexes = {"f": "Female", "m": "Male"}
    return Table(
        "by-sex",
        "The audited model by sex, per speaker.",
        [Column("Sex", "text"), *map(Column, ("n", METRICS["accuracy"], METRICS["pearson"]))],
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
