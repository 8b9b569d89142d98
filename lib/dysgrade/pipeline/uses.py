"""The stores that a run's stages read and write, named ahead of the work for `dysgrade clean`."""

from pathlib import Path

from dysgrade.errors import UserError
from dysgrade.features import feature_set
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import shard_paths
from dysgrade.studies.network import VARIANTS


def keyed_stores(run: Run) -> list[Path]:
    """Every shard and network folder of the run, whether or not it has been computed."""
    feature_sets = feature_set.of_study(run.study, run.checkpoints)
    shards = [path for each in feature_sets for path in shard_paths(run, each).values()]
    return shards + _network_stores(run)


def _network_stores(run: Run) -> list[Path]:
    if run.study.speech != "prompts" or not run.study.encoders or not run.partitions:
        return []
    try:
        plan = make_plan(run)
    except UserError:  # stage 7 refuses this corpus too
        return []
    convolved = shard_paths(plan.narrowed, feature_set.convolved(run.study, plan.checkpoint))
    return [*convolved.values(), *(plan.folder(model, 0).parent for model in VARIANTS)]
