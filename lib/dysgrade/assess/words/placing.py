"""A take's words as records and as TextGrid tiers, timed in seconds into the recording."""

from collections.abc import Sequence
from math import isfinite

from dysgrade.assess.records import Intervals, Word
from dysgrade.assess.words.hearing import Heard
from dysgrade.assess.words.scoring import letters_drowned, scores_and_marks
from dysgrade.assess.words.sounds import phone_faults

FRAME_S = 0.02  # of the encoders


def scored_words(heard: Sequence[Heard], start_s: float, language: str) -> tuple[Word, ...]:
    """The words of a take whose speech begins at `start_s`."""
    scores, marks = scores_and_marks(heard)
    has_phones, words = language == "en" and not letters_drowned(heard), []
    for each, score, marked in zip(heard, scores.tolist(), marks.tolist(), strict=True):
        start, end = (start_s + FRAME_S * float(frame) for frame in each.span)
        phones = phone_faults(each, score) if has_phones else ()
        words.append(Word(each.word, start, end, score, marked, phones))
    return tuple(words)


def word_tiers(
    heard: Sequence[Heard], words: Sequence[Word], start_s: float
) -> dict[str, Intervals]:
    """The spoken words and their letters, or Whisper's written words; then the marked ones."""
    placed = [word for word in words if isfinite(word.start)]
    if not placed:
        return {}
    tiers = {"words": [(word.start, word.end, word.word) for word in placed]}
    # Two written words can share a spoken one.
    if spoken := dict.fromkeys(said for each in heard for said in each.spoken):
        tiers = {"words": [], "letters": []}
        for said in spoken:
            edges = (start_s + FRAME_S * said.edges).tolist()
            tiers["words"].append((edges[0], edges[-1], said.word))
            tiers["letters"] += zip(edges[:-1], edges[1:], said.word, strict=True)
    return tiers | {"marked": [(w.start, w.end, w.word) for w in placed if w.marked]}
