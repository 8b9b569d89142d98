"""An English word's phones, from the pronouncing dictionary, and the letters that spell each."""

import re
from functools import lru_cache

from dysgrade.features.recognisers.prompts import _dictionary

# Spellings of more than one letter, and single letters besides those in the phone's own name.
SPELLINGS = {
    "AA": "O AU AW", "AE": "", "AH": "E I O U OU IO", "AO": "AU AW OU OA OO AL", "AW": "OU OW",
    "AY": "I IE IGH EYE UY", "EH": "A AI EA", "ER": "AR ER IR OR UR EAR OUR RE",
    "EY": "A AI AY EA EI EY EIGH", "IH": "E Y A EE EA UI", "IY": "E EE EA IE EI EY",
    "OW": "OA OW OU", "OY": "OI OY", "UH": "O OO OU", "UW": "O OO OU EW UE UI",
    "CH": "CH TCH T", "DH": "TH", "F": "PH GH", "HH": "WH", "JH": "G DG", "K": "C CK CH Q",
    "NG": "NG", "S": "C SC X", "SH": "SH TI CI SSI CH", "T": "ED", "TH": "TH",
    "V": "F", "W": "WH U", "Y": "I", "Z": "S X", "ZH": "S SI G",
}  # fmt: skip
SILENT, SHARED, UNLISTED = 1.0, 1.5, 2.0  # the costs of an irregular spelling
LONGEST_SPELLING = 4


@lru_cache(maxsize=4096)
def spelled_phones(word: str) -> tuple[tuple[str, slice], ...]:
    """The first pronunciation of a word in capitals. None is guessed where the dictionary fails."""
    listed = _dictionary().get(word.lower(), [""])[0]
    phones = re.sub(r"\d", "", listed).split()
    # By the number of letters used: the cheapest way to spell the phones so far.
    best: dict[int, tuple[float, tuple[slice, ...]]] = {0: (0.0, ())}
    for phone in phones:
        ways: dict[int, list[tuple[float, tuple[slice, ...]]]] = {}
        for used, (cost, spans) in best.items():
            shared = min(used, len(word) - 1)  # as Y in "music" has the U of the next phone
            ways.setdefault(used, []).append((cost + SHARED, (*spans, slice(shared, shared + 1))))
            for start in range(used, len(word)):
                for end in range(start + 1, min(start + LONGEST_SPELLING, len(word)) + 1):
                    total = cost + SILENT * (start - used) + _cost(phone, word[start:end])
                    ways.setdefault(end, []).append((total, (*spans, slice(start, end))))
        best = {used: min(found, key=lambda way: way[0]) for used, found in ways.items()}
    last = min(best, key=lambda used: best[used][0] + SILENT * (len(word) - used))
    return tuple(zip(phones, best[last][1], strict=True))


def _cost(phone: str, letters: str) -> float:
    usual = [phone[0], *SPELLINGS.get(phone, "").split()]
    return (
        0.0
        if letters in usual or letters in (2 * way for way in usual)
        else UNLISTED * len(letters)
    )
