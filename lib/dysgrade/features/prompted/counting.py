"""What a prompt holds: its words, its syllables, and whether it is connected speech."""

import re
import unicodedata
from math import nan

from dysgrade.features.recognisers.prompts import _dictionary

FEWEST_CONNECTED_WORDS = 3
LISTED_WORDS = 1.5  # between two marks, on average; a sentence has more
UNSPACED = ("zh", "yue", "ja", "th", "lo", "km", "my", "bo")  # no space parts their words
SIGNS_PER_WORD = 2  # in those scripts, roughly
_MARKS = r"[,;:.!?/]\s|[,;/](?=\D)|[\n、。，；]"  # noqa: RUF001 (the marks of Chinese and Japanese)

# Each match is one syllable's vowel. Only spellings that say where the syllables are have a rule.
_CYRILLIC = "[аеёиіїоуыэюяє]"
NUCLEI = {
    "de": r"aa|ee|oo|ie|[ae][iy]|[aäe]u|(?<=[st])io(?=n)|(?!(?<=q)u)[aeiouyäöüé]",
    "es": r"[iuü]*[aeoáéó](?:[iu](?![aeoáéó]))?|(?:(?<=[gq])u)?[íú]|[iuü]+|\by\b",
    "it": r"[iu]*[aeoàèéòó](?:[iu](?![aeoàèéòó]))?|[iu]*[ìù]|[iuy]+",
    "pl": r"i?[aąeęoóuy]|i",
    "hu": "[aáeéiíoóöőuúüű]",
    "tr": "[aâeıiîoöuûü]",  # noqa: RUF001
    **dict.fromkeys(("ru", "uk", "be"), _CYRILLIC),
}
# For a word that the dictionary lacks: each group of vowels, but for a silent ending.
_ENGLISH_NUCLEI = r"[aeiouy]+"
_SILENT_ENDING = r"(?:(?<![^aeiouy]l)e|(?<![cgsxzh])es|(?<![dt])ed)$"


def is_connected(text: str, language: str) -> bool:
    """Whether the text is a sentence or a passage, and not a word or a list such as "cat, dog"."""
    phrases = [count for phrase in re.split(_MARKS, text) if (count := length(phrase, language))]
    listed = len(phrases) >= FEWEST_CONNECTED_WORDS and sum(phrases) < LISTED_WORDS * len(phrases)
    return sum(phrases) >= FEWEST_CONNECTED_WORDS and not listed


def length(text: str, language: str) -> float:
    """The written words, or an estimate where the script does not show them."""
    if language in UNSPACED:
        return sum(map(str.isalnum, text)) / SIGNS_PER_WORD
    return sum(any(map(str.isalnum, word)) for word in text.split())


def syllables(spoken: str, language: str) -> float:
    """Of words in spoken form. NaN without a rule, or with a figure, whose reading is unknown."""
    words = unicodedata.normalize("NFC", spoken.lower()).split()
    if language == "en":
        return sum(map(_in_english, words))
    if language not in NUCLEI or any(map(str.isnumeric, spoken)):
        return nan
    return sum(len(re.findall(NUCLEI[language], word)) for word in words) or nan


def _in_english(word: str) -> int:
    if ways := _dictionary().get(word):
        return max(1, sum(map(str.isdigit, ways[0])))  # each vowel has a mark of stress
    stem = re.sub(_SILENT_ENDING, "", word.removesuffix("'s"))
    return max(1, len(re.findall(_ENGLISH_NUCLEI, stem)))
