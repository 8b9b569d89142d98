"""How well a CTC recogniser's posteriors fit the prompt."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from dysgrade.audio.clip import Clip, Row
from dysgrade.features.recognisers.alignment import aligned, best_ways
from dysgrade.features.recognisers.columns import RECOGNISER_MEASURES
from dysgrade.features.recognisers.prompts import readings, sounds_alike
from dysgrade.features.recognisers.recognition import score_clips
from dysgrade.studies.languages import language_of

DELIMITER = "|"
UNKNOWN = "?"  # one letter that matches none
WORST_NLL_PER_LETTER = 50.0  # also what an impossible alignment scores


@dataclass(frozen=True)
class Alphabet:
    ids: dict[str, int]  # letters in capitals
    blank: int

    @classmethod
    def of(cls, folder: Path) -> Alphabet | None:
        if not (folder / "vocab.json").is_file():
            return None
        tokens = json.loads((folder / "vocab.json").read_bytes())
        blank = json.loads((folder / "config.json").read_bytes())["pad_token_id"]
        return cls({token.upper(): index for token, index in tokens.items()}, blank)

    def transcribe(self, best: np.ndarray) -> str:
        """The words of each frame's best token. Marks such as <s> are no letters."""
        tokens = {index: _as_letters(token) for token, index in self.ids.items()}
        emitted = (index for index, _ in groupby(best.tolist()) if index != self.blank)
        merged = "".join(tokens.get(index, UNKNOWN) for index in emitted)
        return merged.replace(DELIMITER, " ").strip()

    def spell(self, words: str) -> list[int]:
        """The tokens of words in spoken form, with a delimiter after each word."""
        return [self.ids[letter] for letter in words.replace(" ", DELIMITER) + DELIMITER]

    def can_spell(self, words: str) -> bool:
        return set(words.replace(" ", DELIMITER)) <= self.ids.keys()


@dataclass(frozen=True)
class CtcRecogniser:
    """Scores a prompt from the posteriors of letters that its encoder's head gives."""

    alphabet: Alphabet | None
    languages: frozenset[str]
    closing_delimiter: bool = True
    undefined_as_zero: bool = False
    columns: tuple[str, ...] = field(default=RECOGNISER_MEASURES, init=False)

    def score(self, encoded: Row, text: str, language: str) -> Row:
        if "log_posteriors" not in encoded:
            return _unscored("the checkpoint has no trained CTC head")
        if self.alphabet is None:
            return _unscored("the checkpoint has no vocab.json, which names its letters")
        conventions = (self.closing_delimiter, self.undefined_as_zero)
        return score(encoded["log_posteriors"], text, self.alphabet, language, *conventions)

    def unscored(self, reason: str) -> Row:
        return _unscored(reason)


def recogniser(
    clips: Iterable[Clip],
    folder: Path,
    language: str,
    recogniser_language: str,
    closing_delimiter: bool,
    undefined_as_zero: bool,
) -> list[Row]:
    """A row per clip from the checkpoint's CTC head."""
    languages = frozenset({language_of(recogniser_language)})
    ctc = CtcRecogniser(Alphabet.of(folder), languages, closing_delimiter, undefined_as_zero)
    return score_clips(ctc, clips, language)


def score(
    log_posteriors: np.ndarray,
    text: str,
    alphabet: Alphabet,
    language: str = "en",
    closing_delimiter: bool = True,
    undefined_as_zero: bool = False,
) -> Row:
    """The measures, the transcript, and each letter's score and frames (spaces included).

    Of the ways to read the text, the one that fits best is scored, and given as `prompt`.
    """
    prompt = _best_reading(log_posteriors, readings(text, language), alphabet)
    letters = prompt.replace(" ", DELIMITER) + DELIMITER * closing_delimiter
    if not prompt or not alphabet.can_spell(letters):
        return _unscored("the recogniser cannot spell the prompt")
    target, frames = [alphabet.ids[letter] for letter in letters], len(log_posteriors)
    nll, scores, spans = aligned(log_posteriors, target, alphabet.blank)
    letter_scores, letter_frames = scores[: len(prompt)], spans[: len(prompt)]
    if undefined_as_zero:
        nll = nll if np.isfinite(nll) else 0.0
    else:
        nll = min(nll, WORST_NLL_PER_LETTER * len(letters))

    heard = alphabet.transcribe(log_posteriors.argmax(axis=1))
    return {
        **_transcript_measures(heard, prompt, language),
        **_certainty(log_posteriors, alphabet.blank),
        "nll_char": nll / len(letters),
        "nll_frame": nll / frames,
        "posterior": float(letter_scores[np.array(list(prompt)) != " "].mean()),
        "heard": heard,
        "prompt": prompt,
        "letter_scores": letter_scores,
        "letter_frames": letter_frames,
        "reason": "",
    }


def _best_reading(
    log_posteriors: np.ndarray, stretches: list[list[str]], alphabet: Alphabet
) -> str:
    """Empty if the alphabet cannot spell any."""
    stretches = [list(filter(alphabet.can_spell, ways)) for ways in stretches]
    if not all(stretches):
        return ""
    chosen = [0] * len(stretches)
    if DELIMITER in alphabet.ids and any(len(ways) > 1 for ways in stretches):
        spelled = [list(map(alphabet.spell, ways)) for ways in stretches]
        chosen = best_ways(log_posteriors, spelled, alphabet.blank)
    return " ".join(ways[index] for ways, index in zip(stretches, chosen, strict=True))


def _as_letters(token: str) -> str:
    if not re.fullmatch(r"<.+>|\[.+\]", token):
        return token
    return UNKNOWN if "UNK" in token else ""


def _transcript_measures(heard: str, prompt: str, language: str) -> Row:
    edits = Counter(edit.tag for edit in Levenshtein.editops(prompt, heard))
    return {
        "exact": float(heard == prompt),
        "sounds_right": float(sounds_alike(heard, prompt) if language == "en" else heard == prompt),
        "cer": edits.total() / len(prompt),
        "substitutions": edits["replace"] / len(prompt),
        "deletions": edits["delete"] / len(prompt),
        "insertions": edits["insert"] / len(prompt),
    }


def _certainty(log_posteriors: np.ndarray, blank: int) -> Row:
    posteriors = np.exp(log_posteriors)
    second, first = np.sort(posteriors, axis=1)[:, -2:].T
    emitting = posteriors.argmax(axis=1) != blank
    # Blank frames are nearly certain, so with them margin and entropy would measure slowness.
    counted = emitting if emitting.any() else ~emitting
    entropy = -(posteriors * log_posteriors).sum(axis=1)
    return {
        "blank": float(1 - emitting.mean()),
        "conf": float(first.mean()),
        "margin": float((first - second)[counted].mean()),
        "entropy": float(entropy[counted].mean()),
    }


def _unscored(reason: str) -> Row:
    return dict.fromkeys(RECOGNISER_MEASURES, np.nan) | {
        "heard": "",
        "prompt": "",
        "letter_scores": np.zeros(0),
        "letter_frames": np.zeros((0, 2), dtype=int),
        "reason": reason,
    }
