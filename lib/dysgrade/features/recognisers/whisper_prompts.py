"""A prompt as Whisper would write it, and as its tokens."""

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import transformers
from rapidfuzz.distance import Prefix

from dysgrade.errors import UserError
from dysgrade.features.recognisers.numerals import number_in
from dysgrade.features.recognisers.prompts import _TYPOGRAPHY, spoken_form

OTHER_CODES = {"jv": "jw", "nb": "no", "fil": "tl"}  # ours, and Whisper's for the same language
CAPITALISE_NOUNS = ("de", "lb")
LONGEST_NUMBER = 7  # words, as in "one thousand nine hundred and eighty four"
_SPOKEN_SIGNS = "%&#@"  # which Unicode counts as punctuation


def written_words(text: str, language: str) -> list[str]:
    """The prompt's words in sentence case, without the punctuation around them."""
    text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).lower()
    marks = {c for c in text if unicodedata.category(c)[0] == "P" and c not in _SPOKEN_SIGNS}
    words = [word for each in text.split() if (word := each.strip("".join(marks)))]
    if language == "en":
        words = [re.sub(r"^i(?=$|')", "I", word) for word in words]
    return [*map(capitalised, words[:1]), *words[1:]]


def spelled_out(words: list[str], language: str) -> list[str]:
    """The words, with each that has digits in its commonest English reading. It stays one entry."""
    if language != "en":
        return words
    said = [spoken_form(w, language).lower() or w if re.search(r"\d", w) else w for w in words]
    return [*map(capitalised, said[:1]), *said[1:]]


def in_digits(words: list[str], language: str) -> list[str]:
    """The words, with each English number of several words in digits, and then an empty entry for
    each of its other words.
    """
    found, start = list(words), 0
    while language == "en" and start < len(words):
        count = 1
        for size in range(min(LONGEST_NUMBER, len(words) - start), 0, -1):
            if digits := number_in(" ".join(words[start : start + size]).lower().replace("-", " ")):
                found[start : start + size], count = [digits, *[""] * (size - 1)], size
                break
        start += count
    return found


def capitalised(word: str) -> str:
    return word[0].title() + word[1:]


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Any
    openings: dict[str, list[int]]  # by language: the tokens that ask for a plain transcript
    end: int
    languages: dict[str, int]  # their tokens, by Whisper's codes; none if it knows only English

    def spell(self, words: list[str]) -> tuple[list[int], list[int]]:
        """The words' tokens, and the index of each token's word. An empty word has none."""
        encode = partial(self.tokenizer.encode, add_special_tokens=False)
        spelled: list[list[int]] = [encode(f" {word}").ids if word else [] for word in words]
        return (
            [token for tokens in spelled for token in tokens],
            [index for index, tokens in enumerate(spelled) for _ in tokens],
        )

    def rivals(self, words: list[str]) -> list[int]:
        """The words' tokens, with the one changed at which a capital would first show."""
        found = []
        for word in filter(None, words):
            own, other = (self.spell([way])[0] for way in (word, capitalised(word)))
            shared = Prefix.similarity(own, other)
            found += (other[: shared + 1] + own[shared + 1 :])[: len(own)]
        return found


@lru_cache(maxsize=2)
def vocabulary_of(folder: Path, revision: str) -> Vocabulary:
    """The checkpoint's tokens, with an opening for each language that it knows."""
    try:
        given = json.loads((folder / "generation_config.json").read_bytes())
        start, plain = given["decoder_start_token_id"], given["no_timestamps_token_id"]
        openings, languages = {"en": [start, plain]}, {}
        if given["is_multilingual"]:
            task, codes = given["task_to_id"]["transcribe"], given["lang_to_id"].items()
            languages = {code.strip("<|>"): token for code, token in codes}
            openings = {code: [start, token, task, plain] for code, token in languages.items()}
        openings |= {ours: openings[its] for ours, its in OTHER_CODES.items() if its in openings}
        loaded = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
        tokenizer = loaded.backend_tokenizer
        tokenizer.encode_special_tokens = True  # "<|de|>" in a prompt is text
        return Vocabulary(tokenizer, openings, given["eos_token_id"], languages)
    except Exception as error:  # the tokenizer's library raises nothing narrower
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"The Whisper checkpoint {folder} needs the tokenizer.json and generation_config.json "
            f"of the model that it comes from ({type(error).__name__}: {cause})."
        ) from None
