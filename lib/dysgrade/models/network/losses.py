"""The CORAL loss and its decoding, the redundancy penalty, and gradient reversal."""

from collections.abc import Sequence
from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional as F

PROBABILITY_FLOOR = 1e-6
DEVIATION_FLOOR = 1e-5


def class_weights(counts: Tensor) -> Tensor:
    return counts.sum() / (len(counts) * counts.clamp(min=1))


def prior_thresholds(counts: Tensor) -> Tensor:
    """The log odds of "class > k". One extra count each keeps them finite and strictly falling."""
    shares = (counts + 1) / (counts + 1).sum()
    return torch.logit(1 - shares.cumsum(0)[:-1])


def coral_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Logit k predicts "class > k". `weights` has one entry per class."""
    above = truth[:, None] > torch.arange(logits.shape[1], device=logits.device)
    each = F.binary_cross_entropy_with_logits(logits, above.to(logits), reduction="none").sum(1)
    return (each * weights[truth]).sum() / weights[truth].sum()


def class_probabilities(logits: Tensor) -> Tensor:
    above = F.pad(F.pad(logits.sigmoid(), (1, 0), value=1.0), (0, 1), value=0.0)
    floored = (-above.diff(dim=1)).clamp(min=PROBABILITY_FLOOR)
    return floored / floored.sum(1, keepdim=True)


def median_class(probabilities: Tensor) -> Tensor:
    return (1 - probabilities.cumsum(1)[:, :-1] > 0.5).sum(1)


def redundancy(embeddings: Sequence[Tensor]) -> Tensor:
    """The mean squared cross-correlation over the batch, summed over pairs of branches."""
    standard = [(x - x.mean(0)) / (x.std(0, correction=0) + DEVIATION_FLOOR) for x in embeddings]
    pairs = [(a.T @ b / len(a)).square().mean() for a, b in combinations(standard, 2)]
    return torch.stack(pairs).sum()


def reverse_gradient(x: Tensor) -> Tensor:
    """The value of x with the gradient of -x."""
    return 2 * x.detach() - x
