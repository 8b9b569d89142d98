"""Train the folds of the network that are still waiting."""

import time
from math import inf

import torch

from dysgrade.archive.parallel import run_jobs
from dysgrade.features.encoders.devices import asked_device, best_device, device_name, using_device
from dysgrade.features.encoders.kernels import Packing
from dysgrade.features.encoders.wav2vec2 import load_encoder
from dysgrade.memory import release_memory
from dysgrade.models.network.branches import Backbone
from dysgrade.models.network.fitting import Budget, FoldFailed, fit_fold, prepare_device, time_steps
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.split import steps_per_round
from dysgrade.models.network.trainer import Fold
from dysgrade.pipeline.network.fold_folder import FoldFolder
from dysgrade.pipeline.network.plan import Plan
from dysgrade.pipeline.network.results import save_fold
from dysgrade.studies.network import VARIANTS


def train(plan: Plan) -> list[str]:
    """A phrase for each fold that failed. On Dask, each fold is a job with one thread."""
    settings, workers = plan.run.study.network, plan.run.workers
    stop_at = time.time() + 3600 * (settings.max_hours or inf)  # a clock that all nodes share
    plan.attempts.places(plan.tracks)  # names a missing stage before the front end's long work
    for feature_set in (*plan.convolved.inputs, plan.convolved):
        plan.shards.compute(feature_set)
    waiting = {model: plan.waiting(model) for model in settings.models}
    if not workers.scheduler:
        return train_folds(plan, waiting, stop_at, workers.local_count())
    device = asked_device()
    jobs = [(plan, model, n, stop_at, device) for model, folds in waiting.items() for n in folds]
    return [failure for found in run_jobs(fold_job, jobs, workers, "folds") for failure in found]


def fold_job(plan: Plan, model: str, number: int, stop_at: float, device: str) -> list[str]:
    with using_device(device):
        return train_folds(plan, {model: [number]}, stop_at, threads=1)


def train_folds(
    plan: Plan, waiting: dict[str, list[int]], stop_at: float, threads: int
) -> list[str]:
    settings, device = plan.run.study.network, best_device()
    deadline = time.monotonic() + stop_at - time.time()
    prepare_device(device, settings.gpu_memory_share)
    utterances = load_utterances(plan)
    torch.set_num_threads(threads)
    backbone = Backbone(load_encoder(plan.convolved.unkeyed["folder"], device), Packing)
    failures = []
    for model, numbers in waiting.items():
        folds = {
            n: Fold(VARIANTS[model], settings, backbone, plan.cohort, utterances, plan.splits[n])
            for n in numbers
        }
        budget = Budget(settings.max_steps or inf, deadline)
        if folds and not budget.spent():
            failures += train_model(plan, model, folds, budget)
    return failures


def load_utterances(plan: Plan) -> dict[int, Utterance]:
    tracks = plan.attempts.read(plan.tracks, ["segmental", "suprasegmental"])
    heard = zip(plan.rows, plan.shards.read(plan.convolved), plan.dataset_rows, strict=True)
    return {row: Utterance(front["frames"], **tracks[index]) for row, front, index in heard}


def train_model(plan: Plan, model: str, folds: dict[int, Fold], budget: Budget) -> list[str]:
    on_gpu = best_device().type == "cuda"
    device = device_name()
    mixed = on_gpu and plan.run.study.network.mixed_precision
    print(f"  {model} on {device}: {expected_time(plan, model, folds, mixed)}", flush=True)
    failures = []
    for number, fold in folds.items():
        with FoldFolder(plan.folder(model, number)) as journal:
            try:
                outputs = fit_fold(fold, journal, budget, mixed)
            except FoldFailed as cause:
                failures.append(f"fold {number} of {model} failed ({cause})")
                print(f"    {failures[-1]}", flush=True)
                continue
        if outputs is None:
            print("    Stopped at the cap. The same command goes on from here.", flush=True)
            break
        save_fold(plan, model, number, outputs, device)
        release_memory()
        progress = journal.progress()
        best = f"round {progress['best_round']} of {len(progress['rounds'])} is the best"
        retries = "".join(f"; {retry['cause']}, {retry['remedy']}" for retry in journal.retries())
        print(f"    fold {number}: {best}{retries}", flush=True)
    return failures


def expected_time(plan: Plan, model: str, folds: dict[int, Fold], mixed: bool) -> str:
    timed = time_steps(next(iter(folds.values())), mixed)
    if timed is None:
        return "the timed steps failed, so the run time is unknown"
    steps = predictions = 0
    for number, fold in folds.items():
        split, rounds = fold.split, fold.settings.rounds
        done = FoldFolder(plan.folder(model, number)).progress()
        steps += rounds * steps_per_round(len(split.train), fold.settings) - done["step"]
        predictions += (rounds - len(done["rounds"])) * len(split.validation) + len(split.test)
    minutes = (steps * timed[0] + predictions * timed[1]) / 60
    return (
        f"{timed[0]:.2f} s a step, so about {minutes:.1f} min for the {len(folds)} folds left "
        f"({steps} steps) if none stops early"
    )
