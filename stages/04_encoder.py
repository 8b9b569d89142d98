"""Stage 4: hidden-state statistics and recogniser scores, from one pass per checkpoint."""

import pandas as pd

from dysgrade.archive.run import Run
from dysgrade.archive.steps import Files
from dysgrade.features import sets
from dysgrade.features.names import RECOGNISER_MEASURES

from .common.shards import ensure, load
from .common.steps import step


def main(run: Run) -> None:
    for encoder in run.study.encoders:
        ensure(run, sets.encoded(run.study, encoder, run.checkpoints[encoder.name]))
    recognisers = sets.recognisers(run.study, run.checkpoints)
    for recogniser in recognisers.values():
        ensure(run, recogniser)
    if recognisers:
        this = step(run, 4, "encoder", list(recognisers.values()), names=list(recognisers))
        this.update(lambda: speaker_means(run, recognisers))


def speaker_means(run: Run, recognisers: dict[str, sets.FeatureSet]) -> Files:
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
