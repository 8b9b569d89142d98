"""An English speaker's weak sounds, by class and by phone.

tests/benchmarks/words/sounds.py checks them against listeners' marks.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import isnan, sqrt

import numpy as np

from dysgrade.assess.records import Word
from dysgrade.assess.words.hearing import Heard
from dysgrade.assess.words.scoring import BEST
from dysgrade.assess.words.spelling import spelled_phones

FEWEST, FEWEST_WORDS = 10, 3  # times that a sound is said, and different words that hold it
# A weak sound's fault passes the speaker's mean by this much, and by so many standard errors.
LEAST_EXCESS, LEAST_ERRORS = 0.03, 2.0

VOWELS = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ~ə", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "EH": "ɛ", "ER": "ɝ",  # noqa: RUF001
    "EY": "eɪ", "IH": "ɪ", "IY": "i", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊ", "UW": "u",  # noqa: RUF001
}  # fmt: skip
# Of the dictionary's phones. The rest are their own letter.
IPA = VOWELS | {
    "CH": "tʃ", "DH": "ð", "HH": "h", "JH": "dʒ", "NG": "ŋ", "SH": "ʃ", "TH": "θ", "Y": "j",
    "ZH": "ʒ",
}  # fmt: skip
CLASSES = {
    "plosives": {"P", "B", "T", "D", "K", "G"},
    "fricatives": {"F", "V", "TH", "DH", "S", "Z", "SH", "ZH", "HH"},
    "nasals": {"M", "N", "NG"},
    "liquids": {"L", "R"},
    "vowels": set(VOWELS),
}


@dataclass(frozen=True)
class Sound:
    level: str  # "class" or "phone"
    sound: str  # a class, or one of the dictionary's phones
    count: int
    fault: float  # its mean, from 0 to 1
    weak: bool  # against the speaker's other sounds

    @property
    def name(self) -> str:
        """A phone is in the phonetic alphabet."""
        is_phone = self.level == "phone"
        return f"/{IPA.get(self.sound, self.sound.lower())}/" if is_phone else self.sound


def phone_faults(heard: Heard, score: float) -> tuple[tuple[str, float], ...]:
    """An English word's phones, each at fault as far as its letters and its word both are.

    One recogniser alone gives none.
    """
    return tuple(
        (phone, (1 - float(said.posteriors[letters].mean())) * (1 - score / BEST))
        for said in (() if isnan(heard.fit) else heard.spoken)
        for phone, letters in spelled_phones(said.word)
    )


def sounds_of(words: Iterable[Word]) -> list[Sound]:
    """The classes and then the phones that these words hold often enough, the worst first."""
    faults, holders, every = defaultdict(list), defaultdict(set), []
    for word in words:
        every += [fault for _, fault in word.phones]
        for key, fault in _members(word.phones):
            faults[key].append(fault)
            holders[key].add(word.word.casefold())
    if not every:
        return []
    usual, spread, found = float(np.mean(every)), float(np.std(every)), []
    for (level, sound), own in faults.items():
        if len(own) >= FEWEST and len(holders[level, sound]) >= FEWEST_WORDS:
            fault = float(np.mean(own))
            weak = fault - usual > max(LEAST_EXCESS, LEAST_ERRORS * spread / sqrt(len(own)))
            found.append(Sound(level, sound, len(own), fault, weak))
    return sorted(found, key=lambda each: (each.level, -each.fault))


def in_words(sounds: Sequence[Sound]) -> str:
    """A sentence for the report, or "" where no sound was said often enough."""
    if weak := [f"{each.name} ({each.count} said)" for each in sounds if each.weak]:
        return f"Weaker than this speaker's other sounds: {', '.join(weak)}."
    return "No sound that was said often enough is weaker than the rest." if sounds else ""


def _members(phones: Sequence[tuple[str, float]]) -> Iterator[tuple[tuple[str, str], float]]:
    """Each phone's fault, under the phone and under each class that it belongs to."""
    consonant = [False, *(phone not in VOWELS for phone, _ in phones), False]
    for index, (phone, fault) in enumerate(phones, 1):
        classes = [name for name, members in CLASSES.items() if phone in members]
        if consonant[index] and (consonant[index - 1] or consonant[index + 1]):
            classes.append("clusters")
        yield ("phone", phone), fault
        yield from ((("class", name), fault) for name in classes)
