"""Settings of the gated-fusion network. The defaults are the published ones."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from dysgrade.studies.section import Section

NETWORK_HEARS_S = 4  # of each recording, as published
BRANCHES = ("learned", "segmental", "suprasegmental")


@dataclass(frozen=True)
class Variant:
    """The parts of the network that a model keeps."""

    branches: tuple[str, ...] = BRANCHES
    gate: bool = True
    redundancy: bool = False
    adversary: bool = False


VARIANTS = {
    "gated_fusion": Variant(redundancy=True, adversary=True),
    "ab1_wav2vec2_only": Variant(("learned",), gate=False),
    "ab2_acoustic_only": Variant(("segmental", "suprasegmental")),
    "ab3_wav2vec2_acoustic_concat": Variant(gate=False),
    "ab4_wav2vec2_segmental": Variant(("learned", "segmental")),
    "ab5_wav2vec2_suprasegmental": Variant(("learned", "suprasegmental")),
    "ab6_full_fusion": Variant(),
    "ab7_full_complementarity": Variant(redundancy=True),
    "ab8_full_speaker_grl": Variant(adversary=True),
}
SHORT_NAMES = {
    "all": tuple(VARIANTS),
    "ablations": tuple(VARIANTS)[1:],
    **{name[:3]: (name,) for name in tuple(VARIANTS)[1:]},
}


class Network(Section):
    folds: Annotated[int, Field(ge=3)] | None = None  # grouped ones, in place of the study's
    recordings_per_speaker: PositiveInt | None = None
    batch_size: Annotated[int, Field(ge=2)] = 32
    epochs: PositiveInt = 12
    rounds_per_epoch: PositiveInt = 2  # a round ends with a validation
    smoothing_rounds: PositiveInt = 2
    first_eligible_round: PositiveInt = 6
    patience_rounds: PositiveInt = 10
    plateau_rounds: NonNegativeInt = 5
    lora_rate: PositiveFloat = 1e-4
    head_rate: PositiveFloat = 3e-4
    weight_decay: NonNegativeFloat = 0.01
    redundancy_weight: NonNegativeFloat = 0.05
    speaker_weight: NonNegativeFloat = 0.1
    validation_speakers: PositiveInt = 2  # of each class, at most
    training_speakers: PositiveInt = 2  # of each class, kept back from validation
    mixed_precision: bool = True  # on a GPU

    # These choose how much work one call does, and never its outcome. So they are left out of
    # every dump, and with that out of the guard and the keys.
    models: tuple[str, ...] = Field(default=("gated_fusion",), exclude=True)
    max_steps: PositiveInt | None = Field(default=None, exclude=True)  # for each model
    max_hours: PositiveFloat | None = Field(default=None, exclude=True)  # for all models together
    gpu_memory_share: float = Field(default=0.9, gt=0, le=1, exclude=True)

    @field_validator("models", mode="before")
    @classmethod
    def _one_or_several(cls, names: Any) -> Any:
        return [name.strip() for name in names.split(",")] if isinstance(names, str) else names

    @field_validator("models")
    @classmethod
    def _full_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        full = [name for short in names for name in SHORT_NAMES.get(short, (short,))]
        if unknown := set(full) - set(VARIANTS):
            known = ", ".join([*VARIANTS, "ab1 to ab8", "ablations", "all"])
            raise ValueError(f"'{min(unknown)}' is not one of {known}")
        return tuple(dict.fromkeys(full))

    @model_validator(mode="after")
    def _some_round_is_eligible(self) -> Self:
        if self.first_eligible_round > self.rounds:
            raise ValueError(
                f"first_eligible_round is {self.first_eligible_round}, but epochs times "
                f"rounds_per_epoch is only {self.rounds}"
            )
        return self

    @property
    def rounds(self) -> int:
        return self.epochs * self.rounds_per_epoch

    def schedule(self) -> str:
        return (
            f"At most {self.epochs} epochs in batches of {self.batch_size}, on "
            f"{self.recordings_per_speaker or 'all'} recordings of each speaker, with "
            f"{self.rounds} validation rounds and learning rates of {self.lora_rate:g} (LoRA) "
            f"and {self.head_rate:g} (the rest)."
        )
