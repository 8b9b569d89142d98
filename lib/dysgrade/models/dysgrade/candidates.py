"""The candidates of this project's own model, fixed before any held-out score was seen.

A candidate is the mean of one or more ridge regressions. A regression names its blocks of
columns, each with a penalty per column of the block: a block of 3,000 hidden values at 4 is
held back far more than three recogniser scores at 0.1. "block:group" names a part of a block.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dysgrade.models.solvers.ridge import Ridge


@dataclass(frozen=True)
class Recipe:
    candidates: Mapping[str, tuple[Ridge, ...]]  # simplest first, which wins a tie
    clip: float | None = None  # standardised values are limited to this size
    needs: Mapping[str, str] = field(default_factory=dict)  # a block, by candidate
    # The first of these blocks that a study has corrects each candidate for poor conditions.
    states: tuple[str, ...] = ()
    also_uncorrected: bool = False  # the inner folds choose whether to correct
    # The first of these checks new speech for strangeness, even where the grade does not use it:
    # to three recogniser scores, noise is just very poor speech.
    always_checked: tuple[str, ...] = ()


_SCORES = {"core": 0.1, "fit": 0.1}
_MEASURES = {**_SCORES, "measures": 1.0}
_WHISPER = {"fit": 0.1, "measures:timing": 1.0}
_WITH_WHISPER = {
    "measures with Whisper's states 4": ({**_MEASURES, "whisper": 4.0},),
    "Whisper alone with its states 2": ({**_WHISPER, "whisper": 2.0},),
    "mean of Whisper alone and its states 1": (_WHISPER, {"whisper": 1.0}),
}
PROMPTS = Recipe(
    {
        "core scores": (_SCORES,),
        "measures": (_MEASURES,),
        "measures with all states 8": ({**_MEASURES, "hidden": 8.0, "whisper": 8.0},),
        "measures with all states 2": ({**_MEASURES, "hidden": 2.0, "whisper": 2.0},),
        "mean of measures and each states 1": (_MEASURES, {"hidden": 1.0}, {"whisper": 1.0}),
        **_WITH_WHISPER,
    },
    needs=dict.fromkeys(_WITH_WHISPER, "whisper"),
    states=("whisper", "hidden"),
    always_checked=("hidden", "whisper"),
)

_CLINICAL, _SPECTRAL, _HIDDEN = {"clinical": 1.0}, {"spectral": 1.0}, {"hidden": 1.0}
# One bad pitch track must not decide a grade, hence the clip.
VOWELS = Recipe(
    {
        "clinical": (_CLINICAL,),
        "mean of clinical and spectral": (_CLINICAL, _SPECTRAL),
        "mean of clinical and hidden": (_CLINICAL, _HIDDEN),
        "mean of all four": (_CLINICAL, _SPECTRAL, {"egemaps": 1.0}, _HIDDEN),
    },
    clip=3.0,
    states=("hidden", "spectral"),
    also_uncorrected=True,
    always_checked=("clinical",),
)
OWN = {"prompts": PROMPTS, "vowels": VOWELS}

# The baseline that the prompted model must match: the original's scores, and pooled states.
TWO_RIDGE = Recipe(
    {f"hidden {penalty:g}": ({"scores": 0.1}, {"hidden": penalty}) for penalty in (0.25, 1, 4, 16)}
)
# The audit's baselines.
SINGLE = Recipe({"ridge": ({"values": 1.0},)}, clip=3.0)
