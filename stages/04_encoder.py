"""Stage 4: one pass of each encoder, and each recogniser's scores against the prompt.

The pass gives the statistics of the hidden states and the letters' posteriors together. A
recording that a recogniser cannot score is counted, with the reason.
"""

import pandas as pd

from dysgrade.archive.products import Products
from dysgrade.features.recognisers.columns import RECOGNISER_MEASURES
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step


def main(run: Run) -> None:
    recognisers = list(run.speech.recognisers.values())
    for feature_set in (*map(run.speech.encoder_pass, run.study.encoders), *recognisers):
        run.shards.compute(feature_set)
    if recognisers:
        Step(run, 4, "encoder").update(speaker_means, reads=recognisers)


def speaker_means(run: Run) -> Products:
    means, reasons = [], {}
    for name, recogniser in run.speech.recognisers.items():
        scores = pd.DataFrame(run.shards.read(recogniser, [*RECOGNISER_MEASURES, "reason"]))
        unscored = scores.pop("reason")
        for reason, count in unscored[unscored != ""].value_counts().items():
            print(f"  {name}: no recogniser scores for {count} recordings: {reason}")
        reasons[name] = unscored[0] if (unscored != "").all() else ""
        scores = scores[list(RECOGNISER_MEASURES)].assign(unscored=unscored != "")
        means.append(scores.groupby(run.dataset.recordings.speaker).mean().add_prefix(f"{name}_"))
    table = pd.concat(means, axis=1).reset_index()
    return Products({"recogniser.json": reasons, "recogniser.csv": table})
