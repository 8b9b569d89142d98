"""Take any method through a run's folds, and gather what it gives into the result files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import call
from typing import Any

import pandas as pd

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.archive.products import Products
from dysgrade.evaluation.folds import Folding, Partition
from dysgrade.evaluation.index import Entry, index_file
from dysgrade.evaluation.predictions import with_speaker_rows
from dysgrade.models.method import HeldOut, Method
from dysgrade.studies.settings import Study


def cross_validate(method: Method, study: Study, folding: Folding, workers: Workers) -> Products:
    """A method's held-out predictions, its folds' choices, its index and its own files."""
    partitions = list(folding.repeats[: method.repeats(study)])
    if folding.official and method.runs_official_split:
        partitions.append(folding.official)
    planned = [
        (partition, nested, fit)
        for partition in partitions
        for nested in folding.nested(partition)
        for fit in method.fits(nested)
    ]
    final = method.final_fit(folding.mixed or partitions[0])
    jobs: list[tuple[Any]] = [(fit,) for *_, fit in planned]
    jobs[:0] = [(final,)] if final else []  # it is the largest, so it starts first
    if method.in_workers:
        results = run_jobs(call, jobs, workers, method.entry.name)
    else:
        results = [fit() for (fit,) in jobs]
    fitted = results.pop(0) if final else None
    found = [
        (partition, each if nested is partition else _as_fold_of(partition, nested, each))
        for (partition, nested, _), own in zip(planned, results, strict=True)
        for each in own
    ]
    more = method.finish([held_out for _, held_out in found], fitted)
    return replace(more, files={**_files(method, found), **more.files})


def _as_fold_of(sites: Partition, nested: Partition, held_out: HeldOut) -> HeldOut:
    """The predictions for one site, under that site's number."""
    fold = int(sites.part[nested.tested_speakers[0]])
    return replace(
        held_out,
        table=held_out.table.assign(fold=fold),
        choices=dict(zip([fold], held_out.choices.values(), strict=False)),
        models=dict(zip([fold], held_out.models.values(), strict=False)),
    )


def _files(method: Method, found: Sequence[tuple[Partition, HeldOut]]) -> dict[str, Any]:
    pieces: dict[Entry, list[HeldOut]] = defaultdict(list)
    choices: dict[Entry, list[dict[str, Any]]] = defaultdict(list)
    for partition, held_out in found:
        entry = held_out.entry.on_official_split() if partition.official else held_out.entry
        pieces[entry].append(held_out)
        for fold, choice in held_out.choices.items():
            choices[entry].append({"repeat": partition.repeat, "fold": fold, **choice})
    files: dict[str, Any] = index_file(method.entry.name, pieces)
    for entry, own in pieces.items():
        table = pd.concat([each.table for each in own], ignore_index=True)
        if not (table.level == "speaker").any():
            table = with_speaker_rows(table, own[0].cohort, method.speaker_rule)
        files[f"predictions/{entry.name}.csv"] = table
    return files | {f"choices/{e.name}.csv": pd.DataFrame(rows) for e, rows in choices.items()}
