"""Stage 5: features relative to controls who say the same prompt."""

from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.archive.parallel import run_jobs
from dysgrade.archive.stores import stream_column
from dysgrade.features import feature_set
from dysgrade.features.prompted.reference import distances_from_controls, referenced
from dysgrade.pipeline.branches import raw_branches, reference_step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import require
from dysgrade.pipeline.steps import STORED, Files

RECORDINGS_PER_JOB = 600
LONGEST_FOR_DTW_S = 60  # its cost grows with the square of the length


def main(run: Run) -> None:
    reference_step(run).update(lambda: relative_to_controls(run))


def relative_to_controls(run: Run) -> Files:
    manifest = run.manifest.assign(control=run.manifest.speaker.map(run.speakers.control))
    if reason := why_no_reference(run, manifest):
        print(f"  No control reference: {reason}.")
        return {"reference.json": {"used": False, "reason": reason}}

    prompts, control = manifest.prompt.to_numpy(), manifest.control.to_numpy()
    matrices, distances = {}, pd.DataFrame({"dtw": dtw(run, manifest)})
    for branch, variants in raw_branches(run).items():
        for variant, features in variants.items():
            matrices[f"{branch}.{variant}"] = z = referenced(features(), prompts, control)
            distances[f"distance_{branch}"] = z[:, -1]  # the last variant's stands for the branch
    return {
        "reference.json": {"used": True, "reason": ""},
        "reference.csv": distances.groupby(manifest.speaker).mean().reset_index(),
        STORED: [matrices] if matrices else [],
    }


def why_no_reference(run: Run, manifest: pd.DataFrame) -> str:
    controls, others = manifest[manifest.control], manifest[~manifest.control]
    if run.study.speech != "prompts":
        return "the study has no prompted speech"
    if controls.empty:
        return "the corpus has no controls"
    # With one control to a prompt, the spread about that prompt's mean is zero.
    sayers = controls.groupby("prompt").speaker.nunique()
    if not others.prompt.isin(sayers.index[sayers > 1]).any():
        return "no prompt of the other speakers is said by two controls"
    return ""


def dtw(run: Run, manifest: pd.DataFrame) -> pd.Series:
    """Each recording's warping distance from the controls, a few prompts at a time."""
    distances = pd.Series(np.nan, index=manifest.index)
    if encoded := feature_set.first_encoded(run.study, run.checkpoints):
        rows = manifest.assign(row=manifest.groupby("speaker").cumcount())
        rows = rows[
            rows.prompt.isin(rows.prompt[rows.control]) & (rows.duration < LONGEST_FOR_DTW_S)
        ]
        job_of_prompt = rows.groupby("prompt").size().cumsum() // RECORDINGS_PER_JOB
        chunks = rows.groupby(rows.prompt.map(job_of_prompt))
        shards = require(run, encoded)
        jobs = [(chunk[["prompt", "speaker", "control", "row"]], shards) for _, chunk in chunks]
        for found in run_jobs(_dtw_of_prompts, jobs, run.workers, "warping", threads=True):
            distances[found.index] = found
    return distances


def _dtw_of_prompts(rows: pd.DataFrame, shards: dict[str, Path]) -> pd.Series:
    frames: dict[object, np.ndarray] = {}
    for speaker, own in rows.groupby("speaker"):
        with stream_column(shards[str(speaker)], "frames") as column:
            frames |= {index: column[row] for index, row in own.row.items()}
    found = []
    for _, same in rows.groupby("prompt"):
        said = [frames[index] for index in same.index]
        values = distances_from_controls(said, same.speaker.to_numpy(), same.control.to_numpy())
        found.append(pd.Series(values, same.index))
    return pd.concat(found)
