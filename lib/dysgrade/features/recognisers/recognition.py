"""What every recogniser is. An encoder gives states; a recogniser scores a prompt from them."""

from collections.abc import Iterable
from typing import Protocol

from dysgrade.audio.clip import Clip, Row
from dysgrade.studies.languages import language_of


class Recogniser(Protocol):
    @property
    def columns(self) -> tuple[str, ...]:
        """The measures in each of its rows."""

    @property
    def languages(self) -> frozenset[str]:
        """The languages that it knows, as `language_of` names them."""

    def score(self, encoded: Row, text: str, language: str) -> Row:
        """The `columns`, `heard`, the `prompt` as it was read, and an empty `reason`."""

    def unscored(self, reason: str) -> Row:
        """A row with the same keys, and no values but the `reason`."""


def score_clips(recogniser: Recogniser, clips: Iterable[Clip], language: str) -> list[Row]:
    """A row per clip, whose one input is the output of the recogniser's encoder."""
    language = language_of(language)
    if language not in recogniser.languages:
        known = ", ".join(f"'{name}'" for name in sorted(recogniser.languages))
        reason = f"the speech is in '{language}' and the recogniser knows {known}"
        return [recogniser.unscored(reason) for _ in clips]
    rows = []
    for clip in clips:
        (encoded,) = clip.known.values()
        rows.append(recogniser.score(encoded, clip.text, language))
    return rows
