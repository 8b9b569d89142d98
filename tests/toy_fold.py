"""A fold of random utterances, whose level and length rise with their class."""

import numpy as np

from dysgrade.evaluation.folds import Partition
from dysgrade.evaluation.predictions import Cohort
from dysgrade.features.encoders.kernels import Packing
from dysgrade.features.encoders.wav2vec2 import load_encoder
from dysgrade.models.network.branches import Backbone
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.split import make_split
from dysgrade.models.network.trainer import Fold
from dysgrade.studies.network import VARIANTS, Network

UASPEECH_CLASSES = ("Very Low", "Low", "Mid", "High")
UASPEECH_TRUTH = np.repeat([0, 1, 2, 3], [4, 3, 3, 5])
SHORT = {"batch_size": 8, "epochs": 2, "first_eligible_round": 2}


def toy_cohort(each=4, truth=UASPEECH_TRUTH, classes=UASPEECH_CLASSES):
    speaker_of = np.repeat(np.arange(len(truth)), each)
    speakers = np.array([f"{index:02}" for index in range(len(truth))])
    recordings = np.array([f"r{index}" for index in range(len(speaker_of))])
    return Cohort(
        classes, speakers, truth, truth * 1.0, recordings, speaker_of, truth[speaker_of] * 1.0
    )


def leave_one_out(cohort):
    return Partition(np.arange(len(cohort.truth)), tuple(range(len(cohort.truth))))


def toy_utterance(rng, frames, level=0.0, channels=16):
    segmental = rng.normal(level, 1, (2 * frames - 1, 43))
    segmental[rng.random(len(segmental)) < 0.2, 39:] = np.nan
    suprasegmental = rng.normal(level, 1, (2 * frames + 5, 3))
    suprasegmental[:, 1] = rng.random(len(suprasegmental)) < 0.7
    suprasegmental[:, 0] *= suprasegmental[:, 1]
    convolved = rng.normal(size=(frames, channels)).astype(np.float32)
    return Utterance(convolved, segmental, suprasegmental)


def load_backbone(checkpoint, device="cpu"):
    import torch

    return Backbone(load_encoder(checkpoint, torch.device(device)), Packing)


def toy_fold(backbone, model="gated_fusion", each=4, signal=1.0, frames=3, **settings):
    cohort, rng = toy_cohort(each), np.random.default_rng(0)
    channels = backbone.encoder.config.conv_dim[-1]
    utterances = {
        row: toy_utterance(rng, frames + rank + int(rng.integers(frames)), signal * rank, channels)
        for row, rank in enumerate(cohort.truth[cohort.speaker_of])
    }
    network = Network(**{**SHORT, **settings})
    split = make_split(cohort, leave_one_out(cohort), 0, np.arange(len(utterances)), network, 42)
    return Fold(VARIANTS[model], network, backbone, cohort, utterances, split)
