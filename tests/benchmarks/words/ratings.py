"""speechocean's words as the recognisers heard them and as its five experts rated them."""

import argparse
import re
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks import untidy_prompts as made
from dysgrade.assess.words.hearing import heard_words
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.studies.loading import load_study

EXPERTS = [f"phones_{n}" for n in range(1, 6)]
FAULTS = {"(": 1.0, "{": 0.5}  # wrong or missing, and heavily accented
# The experts' phones that the pronouncing dictionary writes otherwise.
VARIANTS = {
    "AX": "AH", "OO": "AA", "AXR": "ER", "EE": "ER", "AR": "AA R", "IR": "IH R", "UR": "UH R",
    "TS": "T S", "DZ": "D Z", "TR": "T R", "DR": "D R",
}  # fmt: skip


def from_command_line(description):
    """The data folder, and its rated words with what a finished run `heard` in each."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds speechocean and speechocean-words.csv")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[3], help="of the run")
    parser.add_argument("--name", default="", help="of the run")
    options = parser.parse_args()
    corpus = options.data / "speechocean"
    with open_run(Request(load_study("speechocean"), options.out, corpus, options.name)) as run:
        takes = run.dataset.recordings
        found = heard_words(run.speech, takes.text, [None] * len(takes), run.shards.read)
        heard = dict(zip(takes.recording, found, strict=True))
    words = rated_words(options.data)
    words["heard"] = [heard[row.recording][row.position] for row in words.itertuples()]
    return options.data, words


def takes_of(words):
    """Each recording's heard words, in the table's order."""
    return [list(own) for _, own in words.groupby("recording", sort=False).heard]


def interval(words, statistic, draws=1000):
    """The 95 % interval of a statistic of a table, over its speakers."""
    rng, own = np.random.default_rng(0), list(words.groupby("speaker").indices.values())
    chosen = (rng.integers(len(own), size=len(own)) for _ in range(draws))
    values = [statistic(words.iloc[np.concatenate([own[n] for n in each])]) for each in chosen]
    return np.nanquantile(values, [0.025, 0.975], axis=0)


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
