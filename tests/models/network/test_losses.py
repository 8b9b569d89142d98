from math import log

import numpy as np
import pytest
import torch

from dysgrade.models.network import losses


def test_coral_matches_a_worked_case():
    above = torch.tensor([[0.8, 0.5, 0.1], [0.9, 0.6, 0.25]])
    class_1 = -log(0.8) - log(0.5) - log(0.9)
    class_3 = -log(0.9) - log(0.6) - log(0.25)
    weights = torch.tensor([9.0, 1.0, 9.0, 3.0])
    loss = losses.coral_loss(above.logit(), torch.tensor([1, 3]), weights)
    assert loss.item() == pytest.approx((class_1 + 3 * class_3) / 4)


def test_class_weights_balance_the_classes_and_survive_an_absent_one():
    assert losses.class_weights(torch.tensor([6, 2, 0, 4])).tolist() == [0.5, 1.5, 3, 0.75]


def test_thresholds_start_in_order_at_the_priors():
    thresholds = losses.prior_thresholds(torch.tensor([3, 0, 1, 2]))
    assert (thresholds.diff() < 0).all()
    shares = losses.class_probabilities(thresholds[None])[0]
    assert shares.tolist() == pytest.approx([0.4, 0.1, 0.2, 0.3], abs=1e-6)


def test_the_decision_is_the_median_and_not_the_mode():
    probabilities = losses.class_probabilities(torch.tensor([[0.6, 0.55, 0.35]]).logit())
    assert probabilities[0].tolist() == pytest.approx([0.4, 0.05, 0.2, 0.35], abs=1e-6)
    assert losses.median_class(probabilities).item() == 2


def test_crossed_thresholds_still_give_probabilities():
    torch.manual_seed(0)
    probabilities = losses.class_probabilities(20 * torch.randn(200, 4))
    assert (probabilities > 0).all()
    assert torch.allclose(probabilities.sum(1), torch.ones(200))


def test_redundancy_matches_a_worked_case():
    a = torch.tensor([[1.0], [1], [-1], [-1]])
    unrelated = torch.tensor([[1.0], [-1], [1], [-1]])
    both = torch.cat([5 - 3 * a, unrelated], dim=1)
    # Pairs: (a, unrelated) gives 0, and each against `both` gives the mean of 1 and 0.
    assert losses.redundancy([a, unrelated, both]).item() == pytest.approx(1, abs=1e-4)
    assert losses.redundancy([a[:1], both[:1]]).item() == 0


def test_redundancy_matches_numpy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(12, 5)), rng.normal(size=(12, 3))
    expected = (np.corrcoef(a.T, b.T)[:5, 5:] ** 2).mean()
    penalty = losses.redundancy([torch.tensor(a), torch.tensor(b)])
    assert penalty.item() == pytest.approx(expected, rel=1e-3)


def test_reversal_keeps_the_value_and_negates_the_gradient():
    x = torch.tensor([0.1, -3.0], requires_grad=True)
    reversed_x = losses.reverse_gradient(x)
    reversed_x.square().sum().backward()
    assert torch.equal(reversed_x, x)
    assert torch.equal(x.grad, -2 * x)
