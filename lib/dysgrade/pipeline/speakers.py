"""Who in a run is graded, and in which folds."""

import numpy as np
import pandas as pd

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import Cohort
from dysgrade.pipeline.run import Run


def group_of(speakers: pd.DataFrame) -> pd.Series:
    """Each speaker's class, or else "control" or "unlabelled"."""
    return speakers.label.replace("", "unlabelled").mask(speakers.control, "control")


def graded_rows(run: Run) -> np.ndarray:
    """Which manifest rows belong to the cohort."""
    return run.manifest.speaker.map(run.speakers["rank"]).to_numpy() >= 0


def has_scores(run: Run) -> bool:
    return bool(run.classes) and bool(run.speakers.score[run.speakers["rank"] >= 0].notna().all())


def cohort(run: Run) -> Cohort:
    speakers, recordings = run.speakers[run.speakers["rank"] >= 0], run.manifest[graded_rows(run)]
    owner = speakers.index.get_indexer(pd.Index(recordings.speaker))
    scores = (speakers.score if has_scores(run) else speakers["rank"]).to_numpy(float)
    rated = recordings.score.notna().to_numpy() & has_scores(run)
    return Cohort(
        classes=run.classes,
        speakers=speakers.index.to_numpy(object),
        truth=speakers["rank"].to_numpy(),
        scores=scores,
        recordings=recordings.recording.to_numpy(object),
        owner=owner,
        recording_scores=np.where(rated, recordings.score, scores[owner]),
    )


def challenge_speakers(run: Run) -> list[str]:
    """The unlabelled test speakers of a challenge. One without audio gets no grade."""
    return list(run.speakers.index[(run.speakers.split == "test") & (run.speakers.recordings > 0)])


def protocols(run: Run, repeats: int | None = None) -> list[tuple[str, Partition]]:
    """Each partition with the suffix of its models' names: the repeats, then any official split."""
    official = [("_official", run.official)] if run.official else []
    return [("", partition) for partition in run.partitions[:repeats]] + official
