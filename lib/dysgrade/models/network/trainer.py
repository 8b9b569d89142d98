"""One fold's model and optimiser: a training step, a validation round, a prediction."""

from dataclasses import dataclass, field
from math import inf, isfinite
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from dysgrade.evaluation.predictions import Cohort
from dysgrade.models.network import losses
from dysgrade.models.network.branches import Backbone
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.model import GatedFusion, Output, make_branches
from dysgrade.models.network.split import Split, batches_per_epoch, length_batches, steps_per_round
from dysgrade.studies.network import Network, Variant

MOST_GRADIENT_NORM = 1.0


class Diverged(ArithmeticError):
    """A loss or a prediction is not a number."""


@dataclass(frozen=True)
class Fold:
    """All that decides one fit."""

    variant: Variant
    settings: Network
    backbone: Backbone
    cohort: Cohort
    utterances: dict[int, Utterance]  # by index into the cohort's recordings
    split: Split

    def truth(self, rows: np.ndarray) -> np.ndarray:
        return self.cohort.truth[self.cohort.speaker_of[rows]]

    def people(self, rows: np.ndarray) -> np.ndarray:
        return self.cohort.person_of[self.cohort.speaker_of[rows]]

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return np.array([len(self.utterances[row].convolved) for row in rows])


@dataclass
class Progress:
    """Plain values, so that a checkpoint needs no class to load."""

    step: int = 0
    losses: list[dict[str, float]] = field(default_factory=list)  # of the round under way
    rounds: list[dict[str, float]] = field(default_factory=list)
    best_round: int = 0
    best_value: float = inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def finished(self, settings: Network) -> bool:
        waited = len(self.rounds) - self.best_round if self.best_round else 0
        return len(self.rounds) >= settings.rounds or waited >= settings.patience_rounds


class Trainer:
    """A step's batch and random numbers follow from its number, so it can resume at any step."""

    def __init__(self, fold: Fold, mixed: bool = False, accumulation: int = 1) -> None:
        self.fold, self.mixed, self.device = fold, mixed, fold.backbone.device
        train, settings = fold.split.train, fold.settings
        self.speakers = np.unique(fold.people(train))
        counts = torch.tensor(np.bincount(fold.truth(train), minlength=len(fold.cohort.classes)))
        self.class_weights = losses.class_weights(counts).to(self.device)
        torch.manual_seed(fold.split.seed)
        training = [fold.utterances[row] for row in train]
        branches = make_branches(fold.variant, fold.backbone, training, accumulation)
        self.model = GatedFusion(fold.variant, branches, counts, len(self.speakers))
        self.model.to(self.device).train()  # the encoder arrives in evaluation mode
        self.optimiser = make_optimiser(self.model, settings)
        self.scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimiser, factor=0.5, patience=settings.plateau_rounds
        )
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=mixed)
        self.progress = Progress()
        self._epoch, self._batches = -1, np.empty(0)

    def step(self) -> None:
        progress = self.progress
        seed = np.random.SeedSequence((self.fold.split.seed, progress.step)).generate_state(1)
        torch.manual_seed(int(seed[0]))
        progress.losses.append(self.learn(self._batch(progress.step)))
        progress.step += 1

    def learn(self, rows: np.ndarray) -> dict[str, float]:
        """One update on these recordings. Returns the loss and its parts."""
        if not self.model.training:
            self.model.train()
        parts = self._losses(self._forward(rows), rows)
        self.optimiser.zero_grad()
        self.scaler.scale(parts["train_loss"]).backward()
        self.scaler.unscale_(self.optimiser)
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        torch.nn.utils.clip_grad_norm_(weights, MOST_GRADIENT_NORM)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        values = {name: part.item() for name, part in parts.items()}
        if not isfinite(values["train_loss"]):
            raise Diverged
        return values

    def round_is_due(self) -> bool:
        steps = steps_per_round(len(self.fold.split.train), self.fold.settings)
        return len(self.progress.losses) == steps

    def end_round(self) -> None:
        """Validate, adjust the rates, and keep the weights if they are the best so far."""
        progress, settings, error = self.progress, self.fold.settings, self.validation_error()
        number, steps = len(progress.rounds) + 1, progress.losses
        means = {name: float(np.mean([step[name] for step in steps])) for name in steps[0]}
        progress.rounds.append(
            {"round": number, "step": progress.step, **means, "validation_mae": error}
        )
        progress.losses = []
        recent = progress.rounds[-settings.smoothing_rounds :]
        monitored = float(np.mean([each["validation_mae"] for each in recent]))
        self.scheduler.step(monitored)
        if number >= settings.first_eligible_round and monitored < progress.best_value:
            progress.best_round, progress.best_value = number, monitored
            progress.best_weights = self.model.learned_state()

    def validation_error(self) -> float:
        rows = self.fold.split.validation
        return float(np.abs(self.predict(rows)["decision"] - self.fold.truth(rows)).mean())

    @torch.no_grad()
    def predict(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Each recording's probabilities, decision, embeddings and, given a gate, weights."""
        self.model.eval()
        order, size = np.argsort(self.fold.lengths(rows)), self.fold.settings.batch_size
        batches = np.split(rows[order], range(size, len(rows), size))
        outputs = [_describe(self._forward(batch)) for batch in batches]
        joined = {name: torch.cat([output[name] for output in outputs]) for name in outputs[0]}
        if not joined["probabilities"].isfinite().all():
            raise Diverged
        return {name: values.cpu().numpy()[np.argsort(order)] for name, values in joined.items()}

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.model.learned_state(),
            "optimiser": self.optimiser.state_dict(),
            "scheduler": self.scheduler.state_dict(),
            "scaler": self.scaler.state_dict(),
            "progress": vars(self.progress),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_learned_state(state["weights"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.scheduler.load_state_dict(state["scheduler"])
        if state["scaler"]:  # empty if the fold began in float32
            self.scaler.load_state_dict(state["scaler"])
        self.progress = Progress(**state["progress"])

    def _batch(self, step: int) -> np.ndarray:
        fold, train, size = self.fold, self.fold.split.train, self.fold.settings.batch_size
        epoch, position = divmod(step, batches_per_epoch(len(train), size))
        if epoch != self._epoch:
            rng = np.random.default_rng((fold.split.seed, epoch))
            batches = length_batches(fold.lengths(train), fold.cohort.speaker_of[train], size, rng)
            self._epoch, self._batches = epoch, train[batches]
        return self._batches[position]

    def _forward(self, rows: np.ndarray) -> Output:
        with torch.autocast(self.device.type, torch.float16, enabled=self.mixed):
            return self.model([self.fold.utterances[row] for row in rows])

    def _losses(self, output: Output, rows: np.ndarray) -> dict[str, Tensor]:
        fold, settings = self.fold, self.fold.settings
        truth = torch.tensor(fold.truth(rows), device=self.device)
        total = losses.coral_loss(output.logits, truth, self.class_weights)
        parts = {"ordinal_loss": total}
        if fold.variant.redundancy:
            parts["redundancy_loss"] = losses.redundancy(list(output.embeddings.values()))
            total = total + settings.redundancy_weight * parts["redundancy_loss"]
        if output.speaker_logits is not None:
            speaker = torch.tensor(np.searchsorted(self.speakers, fold.people(rows)))
            parts["speaker_loss"] = F.cross_entropy(output.speaker_logits, speaker.to(self.device))
            total = total + settings.speaker_weight * parts["speaker_loss"]
        return {"train_loss": total, **parts}


def make_optimiser(model: torch.nn.Module, settings: Network) -> torch.optim.AdamW:
    trainable = [(name, x) for name, x in model.named_parameters() if x.requires_grad]
    groups = [
        {"params": [x for name, x in trainable if "lora_" in name], "lr": settings.lora_rate},
        {"params": [x for name, x in trainable if "lora_" not in name], "lr": settings.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _describe(output: Output) -> dict[str, Tensor]:
    probabilities = losses.class_probabilities(output.logits.double())
    return {
        "probabilities": probabilities,
        "decision": losses.median_class(probabilities),
        "fused": output.fused,
        **output.embeddings,
        **({} if output.gates is None else {"gates": output.gates}),
    }
