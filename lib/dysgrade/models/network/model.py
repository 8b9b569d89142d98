"""The gated-fusion network. Each ablation is a `Variant` of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dysgrade.models.network.branches import Backbone, LearnedBranch, TrackBranch
from dysgrade.models.network.inputs import Utterance
from dysgrade.models.network.losses import prior_thresholds, reverse_gradient
from dysgrade.studies.network import Variant

GATE_WIDTH = 32
GATE_FLOOR = 0.3  # the share of the weight that is dealt evenly
BRANCH_DROPOUT = 0.15
HEAD_DROPOUT = 0.3
SPEAKER_WIDTH = 256


@dataclass(frozen=True)
class Output:
    logits: Tensor  # of "class > k"
    embeddings: dict[str, Tensor]  # before branch dropout and the gate
    fused: Tensor
    gates: Tensor | None
    speaker_logits: Tensor | None


class GatedFusion(nn.Module):
    def __init__(
        self, variant: Variant, branches: dict[str, nn.Module], counts: Tensor, speakers: int
    ) -> None:
        """`counts` holds the number of training utterances in each class."""
        super().__init__()
        self.branches = nn.ModuleDict(branches)
        width = sum(branch.width for branch in branches.values())  # type: ignore[misc]
        self.gate = _two_layers(width, GATE_WIDTH, len(branches)) if variant.gate else None
        self.ordinal = nn.Sequential(nn.Dropout(HEAD_DROPOUT), nn.Linear(width, 1, bias=False))
        self.thresholds = nn.Parameter(prior_thresholds(counts))
        self.adversary = _two_layers(width, SPEAKER_WIDTH, speakers) if variant.adversary else None

    def forward(self, utterances: Sequence[Utterance]) -> Output:
        embeddings = {name: branch(utterances).float() for name, branch in self.branches.items()}
        parts, gates, speaker_logits = list(embeddings.values()), None, None
        if self.training:
            parts = _scaled(parts, surviving_branches(len(utterances), len(parts)).to(parts[0]))
        if self.gate is not None:
            shares = self.gate(torch.cat(parts, 1)).float().softmax(1)
            gates = GATE_FLOOR / len(parts) + (1 - GATE_FLOOR) * shares
            parts = _scaled(parts, gates)
        fused = torch.cat(parts, 1)
        if self.adversary is not None:
            speaker_logits = self.adversary(reverse_gradient(fused)).float()
        logits = self.ordinal(fused).float() + self.thresholds
        return Output(logits, embeddings, fused, gates, speaker_logits)

    def learned_state(self) -> dict[str, Tensor]:
        """A copy of all but the frozen encoder: trainable weights, and fitted statistics."""
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        return {name: x.clone() for name, x in self.state_dict().items() if name not in frozen}

    def load_learned_state(self, state: dict[str, Tensor]) -> None:
        if state.keys() != self.learned_state().keys():
            raise ValueError("These weights belong to another variant of the network.")
        self.load_state_dict(state, strict=False)


def make_branches(
    variant: Variant, backbone: Backbone, training: Sequence[Utterance], accumulation: int = 1
) -> dict[str, nn.Module]:
    return {
        name: LearnedBranch(backbone, accumulation)
        if name == "learned"
        else TrackBranch(name, training)
        for name in variant.branches
    }


def surviving_branches(utterances: int, branches: int) -> Tensor:
    """Branch dropout's mask. One branch of each utterance, chosen at random, always survives."""
    survives = torch.rand(utterances, branches) >= BRANCH_DROPOUT
    survives[torch.arange(utterances), torch.randint(branches, (utterances,))] = True
    return survives


def _scaled(parts: list[Tensor], weights: Tensor) -> list[Tensor]:
    return [part * weight for part, weight in zip(parts, weights.split(1, dim=1), strict=True)]


def _two_layers(inputs: int, hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
