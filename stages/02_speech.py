"""Stage 2: find the speech in each recording, and describe what is around it.

The spans tell the later measures what to hear. The rest, with its noise level, goes to the audit.
Whatever a class loses here is counted, since a loss that follows the class would bias a result.
"""

import pandas as pd

from dysgrade.archive.products import Products
from dysgrade.corpora.dataset import group_of
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step
from dysgrade.studies.network import NETWORK_HEARS_S


def main(run: Run) -> None:
    run.shards.compute(run.speech.spans)
    Step(run, 2, "speech").update(count_per_class, reads=[run.speech.spans])


def count_per_class(run: Run) -> Products:
    dataset, read = run.dataset, run.shards.read
    spans = pd.DataFrame(read(run.speech.spans, ["fallback"])).assign(
        seconds=run.speech.seconds(read)
    )
    spans["long"] = spans.seconds > NETWORK_HEARS_S
    groups = dataset.recordings.speaker.map(group_of(dataset.speakers)).rename("label")
    table = spans.groupby(groups).agg(
        recordings=("seconds", "size"),
        fallbacks=("fallback", "sum"),
        over_4_s=("long", "sum"),
        median_speech_s=("seconds", "median"),
    )
    order = [*dataset.classes, *table.index.difference(list(dataset.classes))]
    return Products({"speech.csv": table.loc[order].reset_index()})
