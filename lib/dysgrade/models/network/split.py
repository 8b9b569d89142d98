"""Which recordings a fold trains on, validates on and tests, and in which batches."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dysgrade.errors import UserError
from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import Cohort
from dysgrade.studies.network import Network

LENGTH_JITTER = 0.2  # of log length, so that batches differ from one epoch to the next


@dataclass(frozen=True)
class Split:
    """Indices into the cohort's recordings. No speaker is in two of the three sets."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    seed: int


def cap_recordings(speaker_of: np.ndarray, prompts: np.ndarray, most: int | None) -> np.ndarray:
    """Indices of at most `most` recordings of each speaker.

    Prompts are taken in the order of their checksums: the same for everyone, and unrelated to
    the order of recording. Every prompt is taken once before any is taken twice.
    """
    table = pd.DataFrame(
        {"speaker_of": speaker_of, "prompt": [_checksum(prompt) for prompt in prompts]}
    )
    table["take"] = table.groupby(["speaker_of", "prompt"]).cumcount()
    ordered = table.sort_values(["take", "prompt"], kind="stable")
    return np.sort(ordered.groupby("speaker_of").head(most or len(table)).index)


def make_split(
    cohort: Cohort, partition: Partition, fold: int, rows: np.ndarray, settings: Network, seed: int
) -> Split:
    """Divide `rows`, drawing the validation speakers class by class."""
    held_out = partition.part == fold
    checksum = _checksum(",".join(cohort.speakers[held_out]))
    rng = np.random.default_rng((seed, checksum))
    validating, person = np.zeros_like(held_out), cohort.person_of
    for rank in np.argsort(cohort.classes):
        available = np.unique(person[~held_out & ~validating & (cohort.truth == rank)])
        count = min(settings.validation_speakers, len(available) - settings.training_speakers)
        for chosen in rng.choice(available, max(count, 0), replace=False):
            rest = ~held_out & ~validating & (person != chosen)
            # Another of their visits may be the last of its class.
            if set(cohort.truth[person == chosen]) <= set(cohort.truth[rest]):
                validating |= person == chosen
    if not validating.any():
        raise UserError(
            f"Fold {fold} can spare no speaker to validate the network: no class has more than "
            f"{settings.training_speakers} outside the fold. Add speakers, merge classes, or "
            "lower network.training_speakers."
        )
    groups = (~held_out & ~validating, validating, held_out)
    train, validation, test = (rows[group[cohort.speaker_of[rows]]] for group in groups)
    return Split(train, validation, test, seed + checksum % 10_000)


def batches_per_epoch(recordings: int, batch_size: int) -> int:
    """The last partial batch is dropped, unless it is the only one."""
    return max(1, recordings // batch_size)


def steps_per_round(recordings: int, settings: Network) -> int:
    return -(-batches_per_epoch(recordings, settings.batch_size) // settings.rounds_per_epoch)


def length_batches(
    lengths: np.ndarray, speaker_of: np.ndarray, batch_size: int, rng: np.random.Generator
) -> np.ndarray:
    """One epoch's batches, as rows of indices.

    Duration follows severity, so sorting by it would sort by class. Each recording is instead
    ranked among its own speaker's: a batch takes everyone's short words, or everyone's long ones.
    """
    count = batches_per_epoch(len(lengths), batch_size)
    kept = rng.permutation(len(lengths))[: count * batch_size]
    jittered = pd.Series(np.log(lengths[kept]) + rng.normal(0, LENGTH_JITTER, len(kept)))
    by_speaker = jittered.groupby(speaker_of[kept])
    quantile = (by_speaker.rank() - rng.random(len(kept))) / by_speaker.transform("size")
    return rng.permutation(kept[np.argsort(quantile.to_numpy())].reshape(count, -1))


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())
