"""Stage 1: the recordings, labels and folds, and what was excluded and why."""

import pandas as pd

from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.speakers import has_scores
from dysgrade.pipeline.steps import STORED, Files, Step


def main(run: Run) -> None:
    print(
        f"  {len(run.manifest)} recordings of {len(run.speakers)} speakers; "
        f"{len(run.exclusions)} excluded",
        *run.notes,
        sep="\n  ",
    )
    plan(run).update(lambda: tables(run))


def tables(run: Run) -> Files:
    speakers = run.speakers.assign(rank=run.speakers["rank"].astype("Int64").replace(-1, pd.NA))
    columns = ["label", "rank", "score", "control", "age", "sex", "recordings"]
    return {
        "corpus.json": describe(run),
        "speakers.csv": speakers[columns].reset_index(),
        "recordings.csv": run.manifest[["recording", "speaker", "text", "task"]],
        "folds.csv": fold_table(run),
        "exclusions.csv": run.exclusions,
        STORED: run.manifest.drop(columns="path").to_dict("records"),
    }


def plan(run: Run) -> Step:
    return step(run, 1, "manifest", description=describe(run), excluded=run.exclusions.to_csv())


def describe(run: Run) -> dict[str, object]:
    study = run.study
    shown = {"title", "population", "citation", "speech", "language", "published", "seed"}
    return study.model_dump(include=shown) | {
        "name": run.name,
        "synthetic": run.synthetic,
        "label_meaning": study.labels.meaning,
        "classes": run.classes,
        "limits": run.limits,
        "has_scores": has_scores(run),
        "headline": study.headline,
        "smoke": study.folds.smoke,
        "folds": describe_folds(run),
        "speakers": int((run.speakers["rank"] >= 0).sum()),
        "controls": int(run.speakers.control.sum()),
        "recordings": len(run.manifest),
        "excluded": len(run.exclusions),
        "notes": run.notes,
    }


def describe_folds(run: Run) -> str:
    if not run.partitions:
        return "None, as there are no labels."
    first = run.partitions[0]
    if first.leave_one_out:
        text = "Leave-one-speaker-out"
    else:
        text = f"Speaker-grouped, stratified {len(first.parts)}-fold cross-validation"
        text += f", repeated {len(run.partitions)} times" * (len(run.partitions) > 1)
    text += "; each fold's inner folds are the other folds."
    return text + " Smoke mode: one fold per class, so not a result." * run.study.folds.smoke


def fold_table(run: Run) -> pd.DataFrame:
    speakers = run.speakers.index[run.speakers["rank"] >= 0]
    protocols = [("cross-validation", partition) for partition in run.partitions]
    protocols += [("official", run.official)] if run.official else []
    rows = [
        (protocol, partition.repeat, speaker, fold)
        for protocol, partition in protocols
        for speaker, fold in zip(speakers, partition.part, strict=True)
    ]
    return pd.DataFrame(rows, columns=["protocol", "repeat", "speaker", "fold"])
