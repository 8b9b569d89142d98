"""The content of model.json: a fitted `dysgrade` model and what is known about it."""

import json
from typing import Annotated, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from dysgrade.errors import UserError, some
from dysgrade.models.dysgrade.grader import Grader, groups_of
from dysgrade.models.dysgrade.ranges import Ranges
from dysgrade.models.dysgrade.stress import Moved, Tolerated
from dysgrade.models.dysgrade.training_region import TrainingRegion, block_of
from dysgrade.studies.section import Section
from dysgrade.studies.settings import (
    EncoderPass,
    FrontEnd,
    Labels,
    Language,
    Source,
    SpeechName,
    Study,
)

FORMAT_VERSION = 2


class FeatureSettings(Section):
    """The settings of the study that a new speaker's features depend on."""

    speech: SpeechName
    language: Language
    front_end: FrontEnd
    acoustics: tuple[str, ...]
    encoders: tuple[EncoderPass, ...]  # `checkpoint` is a Hub name or a folder's own name

    def study(self) -> Study:
        corpus = Source(reader="manifest")
        return Study(name="model", title="", corpus=corpus, **self.model_dump())


class Estimate(Section):
    value: float
    interval: tuple[float, float] | None  # 95 %


class Training(Section):
    title: str
    population: str
    citation: str
    synthetic: bool
    speakers: PositiveInt
    recordings: PositiveInt
    median_speech_s: PositiveFloat  # in one recording
    # In a prompt. Vowels have none, and format 1 does not say.
    median_words: NonNegativeFloat = 0
    most_words: NonNegativeInt = 0
    connected_share: Annotated[float, Field(ge=0, le=1)] | None = None  # of the prompts


class Performance(Section):
    """On held-out speakers, of the procedure that was then run on all of them."""

    folds: str
    metrics: dict[str, Estimate]


class Model(Section):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    format_version: int = FORMAT_VERSION
    trained_on: Training
    features: FeatureSettings
    revisions: dict[str, str]  # by encoder name
    tasks: tuple[str, ...]  # none for prompted speech
    labels: Labels
    has_scores: bool  # otherwise the score counts classes from 0
    performance: Performance
    findings: tuple[str, ...]
    # Format 1 has none of these four.
    chance_p: float | None = None  # of the audit's permutation test
    scale: tuple[float, float] | None = None  # the lowest and the highest possible score
    stress: tuple[Moved, ...] = ()
    tolerated: Tolerated = Tolerated()
    class_ranges: list[Ranges]
    control_ranges: Ranges
    grader: Annotated[Grader, Field(repr=False)]
    # Where the training speech lies, by block.
    regions: Annotated[dict[str, TrainingRegion], Field(alias="envelopes", repr=False)]

    @property
    def blocks(self) -> set[str]:
        """Those that the grade or the check for strange speech reads."""
        return {*map(block_of, self.grader.columns), *self.regions}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        grader, classes = self.grader, len(self.labels.classes)
        if not len(grader.columns) == len(grader.mean) == len(grader.scale) == len(grader.weights):
            raise ValueError("the grader's columns, mean, scale and weights differ in length")
        if min(*grader.scale, grader.half_width, grader.usual_recordings) <= 0:
            raise ValueError("the grader's scales and widths must be positive")
        if not set(groups_of(grader.columns)) <= grader.group_spreads.keys():
            raise ValueError("the grader lacks the spread of a group of columns")
        if not classes == len(grader.cuts) + 1 == len(self.class_ranges) or classes < 2:
            raise ValueError("the classes, their cuts and their ranges differ in number")
        if self.revisions.keys() != {encoder.name for encoder in self.features.study().encoders}:
            raise ValueError("each encoder needs one revision")
        return self


def parse_model(content: bytes, name: str) -> Model:
    """The model in a file's content. `name` stands for the file in messages."""
    way_on = "Give the model.json that a run wrote under results/<run>/."
    try:
        values = json.loads(content)
    except ValueError, RecursionError:
        raise UserError(f"{name} is not valid JSON. {way_on}") from None
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int) or version < 1:
        raise UserError(f"{name} is not a dysgrade model. {way_on}")
    if version > FORMAT_VERSION:
        raise UserError(
            f"{name} has format version {version}, and this dysgrade reads up to "
            f"{FORMAT_VERSION}. Upgrade dysgrade."
        )
    try:
        return Model.model_validate(values)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, p['loc']))} {p['msg'].removeprefix('Value error, ')}".strip()
            for p in error.errors()
        )
        raise UserError(f"{name} is damaged ({some(problems, 3)}). {way_on}") from None
