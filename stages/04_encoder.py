"""Stage 4: hidden-state statistics and recogniser scores, from one pass per checkpoint."""

import pandas as pd

from dysgrade.features import feature_set
from dysgrade.features.recognisers.columns import RECOGNISER_MEASURES
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import ensure, load
from dysgrade.pipeline.steps import Files


def main(run: Run) -> None:
    for encoder in run.study.encoders:
        ensure(run, feature_set.encoded(run.study, encoder, run.checkpoints[encoder.name]))
    recognisers = feature_set.recognisers(run.study, run.checkpoints)
    for recogniser in recognisers.values():
        ensure(run, recogniser)
    if recognisers:
        this = step(run, 4, "encoder", list(recognisers.values()), names=list(recognisers))
        this.update(lambda: speaker_means(run, recognisers))


def speaker_means(run: Run, recognisers: dict[str, feature_set.FeatureSet]) -> Files:
    means, reasons = [], {}
    for name, recogniser in recognisers.items():
        scores = pd.DataFrame(load(run, recogniser, [*RECOGNISER_MEASURES, "reason"]))
        unscored = scores.pop("reason")
        for reason, count in unscored[unscored != ""].value_counts().items():
            print(f"  {name}: no recogniser scores for {count} recordings: {reason}")
        reasons[name] = unscored[0] if (unscored != "").all() else ""
        scores = scores[list(RECOGNISER_MEASURES)].assign(unscored=unscored != "")
        means.append(scores.groupby(run.manifest.speaker).mean().add_prefix(f"{name}_"))
    return {"recogniser.json": reasons, "recogniser.csv": pd.concat(means, axis=1).reset_index()}
