import pytest
from pydantic import ValidationError

from dysgrade.studies.network import Network


def test_models_can_be_named_briefly():
    chosen = Network(models="ab2, gated_fusion,ab2").models
    assert chosen == ("ab2_acoustic_only", "gated_fusion")
    assert len(Network(models="all").models) == len(Network(models=["ablations"]).models) + 1 == 9


def test_how_much_one_call_does_is_not_part_of_the_frozen_settings():
    partial = Network(models="ab1", max_steps=20, max_hours=1, gpu_memory_share=0.5)
    assert partial.model_dump() == Network().model_dump() != Network(epochs=6).model_dump()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"models": "ab9"}, "'ab9' is not one of"), ({"epochs": 2}, "first_eligible_round is 6")],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        Network(**settings)
