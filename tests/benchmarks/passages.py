"""Whether sentences score the same in one take as in a take each. See docs/assess.md.

python -m benchmarks.passages DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.record import ROOT
from dysgrade import Assessor, load_model
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.corpora.user.kaldi import read_kaldi

SENTENCES = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=ROOT / "results/speechocean/model.json")
    parser.add_argument("--speakers", type=int, default=6)
    given = parser.parse_args()
    model, speakers = load_model(given.model), read_kaldi(given.data / "speechocean").speakers
    uncut = model.trained_on.model_copy(update={"median_words": 0})
    cutting, whole = Assessor(model), Assessor(model.model_copy(update={"trained_on": uncut}))

    def score(assessor, waves, text):
        return assessor.assess_arrays(waves, SAMPLE_RATE, text=text).speakers.score[0]

    rng, rows = np.random.default_rng(0), []
    for turn, place in enumerate(np.linspace(1, len(speakers) - 2, given.speakers)):
        takes, severity = speakers[round(place)].visits[0].recordings[-SENTENCES:], turn % 2 * 2 / 3
        waves = [impair(read_sound(take.path).resampled(), severity, rng) for take in takes]
        waves, texts = [0.5 * x / np.abs(x).max() for x in waves], [take.text for take in takes]
        apart, joined = score(cutting, waves, texts), np.concatenate(waves)
        shifts = {
            "whole": score(whole, joined, ". ".join(texts)) - apart,
            "cut": score(cutting, joined, ". ".join(texts)) - apart,
            "cut, no full stops": score(cutting, joined, " ".join(texts)) - apart,
        }
        rows.append({"severity": severity, "apart": apart, **shifts})
    print((table := pd.DataFrame(rows)).round(2), table.mean().round(2), sep="\n")


if __name__ == "__main__":
    main()
