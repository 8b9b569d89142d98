"""Tables of the figures within sites. A run without sites gives them no rows."""

from dysgrade.evaluation.confounds import SITE
from dysgrade.evaluation.titles import METRIC_TITLES
from dysgrade.paper.results import MAJORITY, Results
from dysgrade.paper.tables.models import MODEL, main_entries
from dysgrade.paper.text.document import Column, Table
from dysgrade.paper.text.wording import Number, estimate, tally


def within_sites_table(results: Results, level: str) -> Table:
    """Each main model's pooled r beside its r within sites."""
    return Table(
        f"{level}s-within-sites",
        f"Pearson's r per {results.unit_of(level)}, over all sites and within them. Within sites,"
        " each site's mean is taken from both the score and the truth, so telling the sites apart"
        " earns nothing. A speaker with no site counts only in the first.",
        [MODEL, Column("Pooled", "estimate"), Column("Within sites", "estimate")],
        [
            [entry.title, estimate(scores, "pearson"), estimate(scores["within_sites"], "pearson")]
            for entry in main_entries(results, False)
            if entry.name not in (MAJORITY, SITE.name)
            and "within_sites" in (scores := results.scores(entry.name, level))
        ],
    )


def per_site_table(results: Results) -> Table:
    """Each grader's figures at each site."""
    return Table(
        "by-site",
        "Results at each site. Pearson's r needs three speakers whose truth differs.",
        [
            MODEL,
            Column("Site", "text"),
            *map(Column, ("Speakers", METRIC_TITLES["accuracy"])),
            Column(METRIC_TITLES["pearson"], "estimate"),
        ],
        [
            [
                results.title_of(model),
                site,
                tally(own["speakers"]),
                Number(own["accuracy"]),
                estimate(own, "pearson"),
            ]
            for model in results.graders
            for site, own in results.scores(model).get("within_sites", {}).get("sites", {}).items()
        ],
    )
