"""Names of the columns that several measures and models share."""

from dataclasses import dataclass

ORIGINAL_SCORES = ("exact", "cer", "blank", "nll_char", "nll_frame", "conf")
RECOGNISER_MEASURES = (
    *ORIGINAL_SCORES,
    *("posterior", "margin", "entropy", "substitutions", "deletions", "insertions", "sounds_right"),
)
LAYER_GROUPS = ("early", "middle", "late", "all")


@dataclass(frozen=True)
class Scores:
    """The columns that a kind of recogniser declares, and how the `dysgrade` model takes them."""

    columns: tuple[str, ...]
    core: tuple[str, ...]
    # Listeners' ratings level off where these grow without bound.
    counts: tuple[str, ...]
    likelihoods: tuple[str, ...]


CTC_SCORES = Scores(
    RECOGNISER_MEASURES,
    core=("posterior", "sounds_right", "cer"),
    counts=("cer", "substitutions", "deletions", "insertions"),
    likelihoods=("nll_char", "nll_frame"),
)
WHISPER_SCORES = Scores(
    ("prompt_fit", "prompt_nll", "top_share", "token_entropy"),
    core=("prompt_fit", "prompt_nll", "top_share"),
    counts=(),
    likelihoods=("prompt_nll",),
)
