"""Stage 1: fix the recordings, the labels and the folds, and list what was excluded and why.

The corpus has been read and has passed the guard. The graded speakers are dealt into folds, each
with all their visits. Both are stored, so that every later stage works on the same people in the
same parts.
"""

import pandas as pd

from dysgrade.archive.products import Products
from dysgrade.evaluation.folds import Folding, deal_folds
from dysgrade.pipeline.inputs import folds_step, manifest_step
from dysgrade.pipeline.run import Run

DESCRIBED = {"title", "population", "citation", "speech", "language", "published", "seed"}


def main(run: Run) -> None:
    dataset = run.dataset
    counts = f"{len(dataset.recordings)} recordings of {dataset.people.nunique()} speakers"
    counts += f" in {len(dataset.speakers)} visits" * dataset.has_visits
    print(f"  {counts}; {len(dataset.exclusions)} excluded", *dataset.notes, sep="\n  ")
    manifest_step(run).update(manifest, settings=(description(run), dataset.exclusions.to_csv()))
    folds_step(run).update(folds)


def manifest(run: Run) -> Products:
    dataset, folding = run.dataset, deal_folds(run.dataset, run.study)
    speakers = dataset.speakers[["label", "rank", "score", "control", "age", "sex", "recordings"]]
    speakers = speakers.assign(rank=speakers["rank"].astype("Int64").replace(-1, pd.NA))
    if len(dataset.sites):
        speakers["site"] = dataset.speakers.site
    tables = {
        "speakers.csv": speakers.reset_index(),
        "recordings.csv": dataset.recordings[["recording", "speaker", "text", "task"]],
        "exclusions.csv": dataset.exclusions,
    }
    files: dict[str, object] = {name: dataset.named(table) for name, table in tables.items()}
    files["corpus.json"] = description(run) | {"folds": folding.description}
    rows, rest = dataset.stored()
    return Products(files, rows, facts={"dataset": rest})


def folds(run: Run) -> Products:
    folding = deal_folds(run.dataset, run.study)
    table = fold_table(run.dataset.graded.index, folding)
    return Products({"folds.csv": run.dataset.named(table)}, facts=folding.stored())


def description(run: Run) -> dict[str, object]:
    study, dataset = run.study, run.dataset
    return study.model_dump(include=DESCRIBED) | {
        "name": run.name,
        "synthetic": dataset.synthetic,
        "label_meaning": study.labels.meaning,
        "classes": dataset.classes,
        "limits": dataset.limits,
        "has_scores": dataset.has_scores,
        "headline": study.headline,
        "smoke": study.folds.smoke,
        "speakers": dataset.people[dataset.graded.index].nunique(),
        **({"visits": len(dataset.graded)} if dataset.has_visits else {}),
        "controls": dataset.people[dataset.speakers.control].nunique(),
        "recordings": len(dataset.recordings),
        "excluded": len(dataset.exclusions),
        "notes": dataset.notes,
    }


def fold_table(speakers: pd.Index, folding: Folding) -> pd.DataFrame:
    rows = [
        ("official" if partition.official else "cross-validation", partition.repeat, speaker, fold)
        for partition in (*folding.repeats, *filter(None, [folding.official]))
        for speaker, fold in zip(speakers, partition.part, strict=True)
    ]
    return pd.DataFrame(rows, columns=["protocol", "repeat", "speaker", "fold"])
