"""One training step of the gated-fusion network: written plainly, and ours.

The plain step pads every word to 4 s and recomputes the convolutional front end. It does freeze
that front end, which the original omits, so it pays for no gradient there.
"""

import csv

import numpy as np
import peft
import torch
import transformers
from torch import nn
from torch.nn import functional as F

from benchmarks.case import Case, clips_of
from dysgrade.evaluation.predictions import Cohort
from dysgrade.features.encoders.devices import best_device
from dysgrade.features.encoders.kernels import Packing
from dysgrade.features.encoders.wav2vec2 import load_encoder, standardise
from dysgrade.features.prompted.tracks import tracks
from dysgrade.models.network import losses
from dysgrade.models.network.branches import Backbone
from dysgrade.models.network.fitting import prepare_device
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.split import Split
from dysgrade.models.network.trainer import Fold, Trainer
from dysgrade.studies.network import VARIANTS, Network

WINDOW_SAMPLES, WINDOW_FRAMES = 64_000, 401
CLASSES = 4  # the words have no labels, and a step costs the same for any
WORDS = {"cpu": 6, "cuda": 32}  # in a batch


def case(data, checkpoint):
    """Both in float32 on a CPU, and both in mixed precision on a GPU."""
    device = best_device()
    words = read_words(data / "speech-commands", WORDS[device.type])
    ours = our_step(words, checkpoint, device)
    return Case(plain_step(words, checkpoint, device), ours)


def read_words(folder, count):
    """The speech and tracks of words spread evenly over the corpus."""
    rows = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    spread = np.linspace(0, len(rows) - 1, count).astype(int)
    clips = clips_of(folder / rows[index]["path"] for index in spread)
    return [{"audio": standardise(clip.span()), **tracks(clip, None, False)} for clip in clips]


def our_step(words, checkpoint, device):
    prepare_device(device, Network().gpu_memory_share)
    encoder = load_encoder(checkpoint, device)
    encoder.config.layerdrop = 0  # on both sides, so that every step does the same work
    utterances = {
        row: Utterance(
            encoder.front_end(torch.from_numpy(word["audio"]).to(device)).cpu().numpy(),
            word["segmental"],
            word["suprasegmental"],
        )
        for row, word in enumerate(words)
    }
    rows = np.arange(len(words))
    cohort = Cohort(tuple("abcd"), rows, rows % CLASSES, rows, rows, rows, rows)
    settings, backbone = Network(batch_size=len(words)), Backbone(encoder, Packing)
    split = Split(rows, rows, rows, seed=0)
    fold = Fold(VARIANTS["gated_fusion"], settings, backbone, cohort, utterances, split)
    return Trainer(fold, mixed=device.type == "cuda").step


def plain_step(words, checkpoint, device):
    mixed = device.type == "cuda"
    model = PlainNetwork(checkpoint, speakers=len(words)).to(device).train()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=1e-4)
    scaler = torch.amp.GradScaler(device.type, enabled=mixed)
    sizes = {"audio": WINDOW_SAMPLES, "segmental": WINDOW_FRAMES, "suprasegmental": WINDOW_FRAMES}
    batch = [padded([word[name] for word in words], size) for name, size in sizes.items()]
    speaker, equal = torch.arange(len(words), device=device), torch.ones(CLASSES, device=device)

    def step():
        with torch.autocast(device.type, torch.float16, enabled=mixed):
            logits, embeddings, speakers = model(*((x.to(device), n.to(device)) for x, n in batch))
        loss = (
            losses.coral_loss(logits.float(), speaker % CLASSES, equal)
            + 0.05 * losses.redundancy([each.float() for each in embeddings])
            + 0.1 * F.cross_entropy(speakers.float(), speaker)
        )
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        scaler.unscale_(optimiser)
        nn.utils.clip_grad_norm_(weights, 1.0)
        scaler.step(optimiser)
        scaler.update()
        return loss.item()

    return step


def padded(arrays, size):
    batch = np.zeros((len(arrays), size, *arrays[0].shape[1:]), dtype=np.float32)
    for row, array in zip(batch, arrays, strict=True):
        row[: len(array)] = np.nan_to_num(array)
    return torch.from_numpy(batch), torch.tensor([len(array) for array in arrays])


class PlainNetwork(nn.Module):
    def __init__(self, checkpoint, speakers):
        super().__init__()
        self.encoder = transformers.Wav2Vec2Model.from_pretrained(
            checkpoint, apply_spec_augment=False, layerdrop=0.0
        )
        self.encoder.freeze_feature_encoder()
        lora = peft.LoraConfig(
            r=8, lora_alpha=16, lora_dropout=0.1, target_modules=["q_proj", "k_proj", "v_proj"]
        )
        peft.inject_adapter_in_model(lora, self.encoder)
        width, pool = self.encoder.config.hidden_size, nn.MaxPool1d(2)
        self.learned = nn.Sequential(nn.Linear(width, 128), nn.LayerNorm(128), nn.GELU())
        self.segmental = nn.Sequential(
            block(43, 64, 5), pool, block(64, 128, 5), pool, block(128, 128, 3)
        )
        self.prosody = nn.Sequential(block(3, 32, 5), pool, block(32, 64, 5))
        self.segmental_out, self.prosody_out = nn.Linear(128, 64), nn.Linear(64, 64)
        self.gate = nn.Sequential(nn.Linear(256, 32), nn.ReLU(), nn.Linear(32, 3), nn.Softmax(1))
        self.ordinal = nn.Sequential(nn.Dropout(0.3), nn.Linear(256, 1, bias=False))
        self.thresholds = nn.Parameter(torch.zeros(CLASSES - 1))
        self.speaker = nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, speakers))

    def forward(self, audio, segmental, prosody):
        hidden = self.encoder(audio[0]).last_hidden_state.mT
        frames = self.encoder._get_feat_extract_output_lengths(audio[1])
        embeddings = [
            self.learned(mean_of_first(hidden, frames)),
            self.segmental_out(mean_of_first(self.segmental(segmental[0].mT), segmental[1] // 4)),
            self.prosody_out(mean_of_first(self.prosody(prosody[0].mT), prosody[1] // 2)),
        ]
        gates = 0.1 + 0.7 * self.gate(torch.cat(embeddings, 1))
        fused = torch.cat([x * gates[:, k, None] for k, x in enumerate(embeddings)], 1)
        speakers = self.speaker(losses.reverse_gradient(fused))
        return self.ordinal(fused) + self.thresholds, embeddings, speakers


def block(inputs, channels, kernel):
    convolution = nn.Conv1d(inputs, channels, kernel, padding="same")
    return nn.Sequential(convolution, nn.BatchNorm1d(channels), nn.ReLU())


def mean_of_first(x, counts):
    valid = torch.arange(x.shape[2], device=x.device) < counts[:, None, None]
    return (x.float() * valid).sum(2) / valid.sum(2)
