"""Each recording's warping distance from the controls, read from the shards in bounded memory."""

import numpy as np
import pandas as pd

from dysgrade.archive.parallel import run_jobs
from dysgrade.archive.stores import stream_column
from dysgrade.features.prompted.reference import distances_from_controls
from dysgrade.pipeline.attempts import Attempts

RECORDINGS_PER_JOB = 600
LONGEST_S = 60  # the cost grows with the square of the length


def warping_distances(attempts: Attempts, recordings: pd.DataFrame) -> np.ndarray:
    """Each recording's distance, or NaN where no control says its prompt.

    `recordings` are the attempts', with the column `control`.
    """
    distances, run = pd.Series(np.nan, index=recordings.index), attempts.run
    if states := run.speech.without_whisper.states:
        rows = recordings.join(pd.DataFrame(attempts.places(states), columns=["shard", "row"]))
        rows = rows[rows.prompt.isin(rows.prompt[rows.control]) & (rows.duration < LONGEST_S)]
        job_of_prompt = rows.groupby("prompt").size().cumsum() // RECORDINGS_PER_JOB
        chunks = rows.groupby(rows.prompt.map(job_of_prompt))
        jobs = [(chunk[["prompt", "speaker", "control", "shard", "row"]],) for _, chunk in chunks]
        for found in run_jobs(_of_prompts, jobs, run.workers, "warping", threads=True):
            distances[found.index] = found
    return distances.to_numpy()


def _of_prompts(rows: pd.DataFrame) -> pd.Series:
    frames: dict[object, np.ndarray] = {}
    for _, own in rows.groupby("shard", sort=False):
        with stream_column(own.shard.iloc[0], "frames") as column:
            frames |= {index: column[row] for index, row in own.row.items()}
    found = []
    for _, same in rows.groupby("prompt"):
        said = [frames[index] for index in same.index]
        values = distances_from_controls(said, same.speaker.to_numpy(), same.control.to_numpy())
        found.append(pd.Series(values, same.index))
    return pd.concat(found)
