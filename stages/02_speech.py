"""Stage 2: speech spans, recording quality, and the non-speech parts for the audit."""

import pandas as pd

from dysgrade.archive.run import Run
from dysgrade.archive.steps import Files, Step
from dysgrade.features import sets
from dysgrade.features.clip import SAMPLE_RATE

from .common.shards import ensure, load
from .common.speakers import group_of
from .common.steps import step


def main(run: Run) -> None:
    ensure(run, sets.speech(run.study))
    plan(run).update(lambda: count_per_class(run))


def plan(run: Run) -> Step:
    return step(run, 2, "speech", [sets.speech(run.study)])


def count_per_class(run: Run) -> Files:
    spans = pd.DataFrame(
        load(run, sets.speech(run.study), ["tight_start", "tight_end", "fallback"])
    )
    spans["seconds"] = (spans.tight_end - spans.tight_start) / SAMPLE_RATE
    spans["long"] = spans.seconds > 4
    table = spans.groupby(run.manifest.speaker.map(group_of(run.speakers)).rename("label")).agg(
        recordings=("seconds", "size"),
        fallbacks=("fallback", "sum"),
        over_4_s=("long", "sum"),
        median_speech_s=("seconds", "median"),
    )
    order = [*run.classes, *table.index.difference(list(run.classes))]
    return {"speech.csv": table.loc[order].reset_index()}
