"""Stage 2: speech spans, recording quality, and the non-speech parts for the audit."""

import pandas as pd

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features import feature_set
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import ensure, load
from dysgrade.pipeline.speakers import group_of
from dysgrade.pipeline.steps import Files, Step


def main(run: Run) -> None:
    ensure(run, feature_set.speech(run.study))
    plan(run).update(lambda: count_per_class(run))


def plan(run: Run) -> Step:
    return step(run, 2, "speech", [feature_set.speech(run.study)])


def count_per_class(run: Run) -> Files:
    spans = pd.DataFrame(
        load(run, feature_set.speech(run.study), ["tight_start", "tight_end", "fallback"])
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
