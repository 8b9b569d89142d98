"""The stores that a run's stages read and write, named ahead of the work for `dysgrade clean`."""

from pathlib import Path

from dysgrade.archive.run import Run
from dysgrade.errors import UserError
from dysgrade.features import sets
from dysgrade.studies.network import VARIANTS

from ..common.shards import shard_paths
from ..network.plan import make_plan


def keyed_stores(run: Run) -> list[Path]:
    """Every shard and network folder of the run, whether or not it has been computed."""
    feature_sets = sets.of_study(run.study, run.checkpoints)
    shards = [path for each in feature_sets for path in shard_paths(run, each).values()]
    return shards + _network_stores(run)


def _network_stores(run: Run) -> list[Path]:
    if run.study.speech != "prompts" or not run.study.encoders or not run.partitions:
        return []
    try:
        plan = make_plan(run)
    except UserError:  # stage 7 refuses this corpus too
        return []
    convolved = shard_paths(plan.narrowed, sets.convolved(run.study, plan.checkpoint))
    return [*convolved.values(), *(plan.folder(model, 0).parent for model in VARIANTS)]
