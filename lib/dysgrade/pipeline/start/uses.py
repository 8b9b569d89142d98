"""The stores that a run's stages read and write, named for `dysgrade clean`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dysgrade.errors import UserError
from dysgrade.evaluation.folds import deal_folds
from dysgrade.pipeline.attempts import last_attempts
from dysgrade.pipeline.copies import DegradedTakes
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.run import Run
from dysgrade.studies.network import VARIANTS


def keyed_stores(run: Run) -> Iterator[Path]:
    """Every shard and network folder that can be named by now, whether computed or not."""
    speech = run.speech
    for feature_set in (*speech.feature_sets, *speech.attempt_inputs):
        yield from run.shards.paths(feature_set).values()
    # An outdated step will most likely give the same again, and training is dear to repeat.
    attempts = last_attempts(run)
    for feature_set in speech.feature_sets:
        yield from attempts.trimmed.paths(feature_set).values()
    for shards, feature_set in DegradedTakes(attempts).shards:
        yield from shards.paths(feature_set).values()
    if (inputs := speech.network_inputs) and run.dataset.classes:
        with suppress(UserError):  # stage 7 refuses this corpus
            folding = deal_folds(run.dataset, run.study).among(attempts.still_graded)
            plan = make_plan(attempts, *inputs, folding.repeats[0])
            for feature_set in (*plan.convolved.inputs, plan.convolved):
                yield from plan.shards.paths(feature_set).values()
            yield from (plan.folder(model, 0).parent for model in VARIANTS)
