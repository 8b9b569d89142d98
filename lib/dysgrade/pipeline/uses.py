"""The stores that a run's stages read and write, named ahead of the work for `dysgrade clean`."""

from pathlib import Path

from dysgrade.errors import UserError
from dysgrade.evaluation.folds import deal_folds
from dysgrade.pipeline.network.plan import make_plan
from dysgrade.pipeline.run import Run
from dysgrade.studies.network import VARIANTS


def keyed_stores(run: Run) -> list[Path]:
    """Every shard and network folder of the run, whether or not it has been computed."""
    shards = [path for each in run.speech.feature_sets for path in run.shards.paths(each).values()]
    return shards + _network_stores(run)


def _network_stores(run: Run) -> list[Path]:
    if not (inputs := run.speech.network_inputs) or not run.dataset.classes:
        return []
    try:
        plan = make_plan(run, *inputs, deal_folds(run.dataset, run.study).repeats[0])
    except UserError:  # stage 7 refuses this corpus too
        return []
    convolved = plan.shards.paths(plan.convolved).values()
    return [*convolved, *(plan.folder(model, 0).parent for model in VARIANTS)]
