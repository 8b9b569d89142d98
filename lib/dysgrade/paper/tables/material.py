"""Tables of who was recorded, and of the code and checkpoints that heard them."""

from collections.abc import Sequence

import pandas as pd

from dysgrade.evaluation.predictions import row_columns
from dysgrade.paper.results import Results
from dysgrade.paper.text.document import Column, Table
from dysgrade.paper.text.wording import Number, tally

MOVERS = " A speaker whose class changes between visits counts in each."
WHO = ["Speakers", "Visits", "Female", "Median age", "Recordings", "Median speech (s)"]


def speakers_table(studies: Sequence[Results]) -> Table:
    """Who is in each class of each corpus."""
    frames = [(results, _per_class(results).reindex(columns=WHO)) for results in studies]
    return Table(
        "material",
        "The graded speakers and the recordings that were used, by class."
        + MOVERS * any(results.unit == "visit" for results in studies),
        [Column("Corpus", "label"), Column("Class", "text"), *map(Column, WHO)],
        [
            [results.title + " (synthetic)" * results.synthetic, str(name), *_cells(row)]
            for results, frame in frames
            for name, row in frame.iterrows()
        ],
    )


def corpus_table(results: Results) -> Table:
    """Also what each class lost before any model saw it."""
    frame = _per_class(results)
    return Table(
        "corpus",
        "The graded speakers and the recordings used. An excluded file cannot be read, and a take"
        " that is left out holds no attempt. Where speech goes undetected, the whole take is used.",
        [Column("Class", "text"), *map(Column, frame.columns)],
        [[str(name), *_cells(row)] for name, row in frame.iterrows() if len(row)],
    )


def _cells(row: pd.Series) -> list[Number]:
    return [Number(v, decimals=1) if "Median" in str(at) else tally(v) for at, v in row.items()]


def _per_class(results: Results) -> pd.DataFrame:
    speakers, speech = results.speakers, results.table("speech.csv")
    exclusions, attempts = results.table("exclusions.csv"), results.table("attempts.csv")
    parts = {}
    if len(speakers):
        speakers["class"] = speakers["rank"].map(dict(enumerate(results.classes)))
        by_class = speakers[speakers["used"] > 0].groupby("class")
        people = speakers[speakers["used"] > 0].drop_duplicates(["class", "speaker"])
        parts["Speakers"] = by_class["speaker"].nunique()
        if "visit" in speakers:
            parts["Visits"] = by_class.size()
        sexes = people.groupby("class")["sex"]
        parts["Female"] = sexes.agg(lambda sex: (sex == "f").sum() if any(sex) else None)
        parts["Median age"] = by_class["age"].median()
        parts["Recordings"] = by_class["used"].sum()
    if "label" in exclusions:
        parts["Excluded"] = (
            exclusions["label"].value_counts().reindex(results.classes, fill_value=0)
        )
    if "outcome" in attempts and len(speakers):
        keys = row_columns(speakers)
        labels = attempts.join(speakers.set_index(keys)["class"], keys)["class"]
        for outcome in ("Trimmed", "Abandoned", "Left out"):
            counts = labels[attempts["outcome"] == outcome.lower()].value_counts()
            parts[outcome] = counts.reindex(results.classes, fill_value=0)
    if len(speech):
        spans = speech.set_index("label")
        parts["Undetected"], parts["Over 4 s"] = spans["fallbacks"], spans["over_4_s"]
        parts["Median speech (s)"] = spans["median_speech_s"]
    return pd.DataFrame(parts, index=results.classes, dtype=float).dropna(axis=1, how="all")


def provenance_table(studies: Sequence[Results]) -> Table:
    return Table(
        "provenance",
        "The code and the frozen settings that gave each study's results.",
        [Column(t, "text") for t in ("Study", "Run", "Commit", "Hash of the settings", "Seed")],
        [
            [
                results.title,
                results.name,
                results.commit or "not recorded",
                results.frozen.get("config_hash", "")[:12] or "not recorded",
                str(results.corpus["seed"]),
            ]
            for results in studies
        ],
    )


def checkpoints_table(studies: Sequence[Results]) -> Table:
    return Table(
        "checkpoints",
        "The pretrained checkpoints. The revision is the commit on the Hugging Face Hub, and the"
        " digest identifies the files wherever they are kept.",
        [
            Column("Study", "label"),
            *(Column(t, "text") for t in ("Checkpoint", "Revision", "Digest")),
        ],
        [
            [results.title, each.source, each.hub_revision or "not recorded", each.digest[:12]]
            for results in studies
            for each in results.encoders
        ],
    )
