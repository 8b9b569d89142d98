"""speechocean's words as the recognisers heard them and as its five experts rated them."""

import re

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks import untidy_prompts as made

EXPERTS = [f"phones_{n}" for n in range(1, 6)]
FAULTS = {"(": 1.0, "{": 0.5}  # wrong or missing, and heavily accented
# The experts' phones that the pronouncing dictionary writes otherwise.
VARIANTS = {
    "AX": "AH", "OO": "AA", "AXR": "ER", "EE": "ER", "AR": "AA R", "IR": "IH R", "UR": "UH R",
    "TS": "T S", "DZ": "D Z", "TR": "T R", "DR": "D R",
}  # fmt: skip


def rated_words(data):
    """A row per word. Every second speaker by rating is `held_out`, and enters no choice."""
    lines = (data / "speechocean" / "spk2score").read_text().splitlines()
    by_rating = [name for _, name in sorted((float(s), name) for name, s in map(str.split, lines))]
    words = pd.read_csv(
        data / "speechocean-words.csv", dtype={"recording": str}, keep_default_na=False
    )
    words["speaker"] = words.recording.map(made.speechocean(data).speaker)
    return words.assign(held_out=words.speaker.isin(by_rating[1::2]))


def experts_faults(row, phones):
    """The experts' mean fault on each of the dictionary's phones; NaN if none of them wrote it."""
    faults = np.full((len(EXPERTS), len(phones)), np.nan)
    for own, column in zip(faults, EXPERTS, strict=True):
        written, marks = _marked_phones(getattr(row, column))
        for tag, first, last, start, end in Levenshtein.opcodes(phones, written):
            if tag in ("equal", "replace"):
                own[first:last] = marks[start:end]
    return np.ma.masked_invalid(faults).mean(axis=0).filled(np.nan)


def _marked_phones(text):
    phones, marks, fault = [], [], 0.0
    for token in re.findall(r"[A-Z]+|[(){}]", re.sub(r"\[.*?\]", "", text)):
        if token.isalpha():
            phones += VARIANTS.get(token, token).split()
            marks += [fault] * (len(phones) - len(marks))
        else:
            fault = FAULTS.get(token, 0.0)
    return phones, marks
