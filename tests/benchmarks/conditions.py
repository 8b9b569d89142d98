"""How far held-out speakers' scores move in conditions that no training copy had.

    python -m benchmarks.conditions DATA OUT

OUT holds a finished run of `speechocean`. Each speaker is assessed by the fit that never saw them.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
import soxr

from dysgrade import Assessor
from dysgrade.archive.stores import read_store
from dysgrade.assess.loading import load_model
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.conditions.degrading import with_noise
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.corpora.user.kaldi import read_kaldi
from dysgrade.models.dysgrade.method import stored_grader

BABBLERS = 8


def samples(path):
    return read_sound(Path(path), np.nan, np.nan).resampled()


def in_room(response, audio, rng):
    return scipy.signal.fftconvolve(audio, response)[: len(audio)]


def in_babble(words, audio, rng):
    count = len(audio) // (SAMPLE_RATE // 2) + 3
    voices = [
        np.concatenate([words[n] for n in rng.permutation(len(words))[:count]])
        for _ in range(BABBLERS)
    ]
    starts = rng.integers(SAMPLE_RATE, size=BABBLERS)
    return with_noise(
        audio, sum(v[s : s + len(audio)] for v, s in zip(voices, starts, strict=True)), 15
    )


def by_telephone(audio, rng):
    band = scipy.signal.firwin(255, (300, 3400), pass_zero=False, fs=8000)
    narrow = np.convolve(soxr.resample(audio, SAMPLE_RATE, 8000), band, "same")
    return soxr.resample(narrow, 8000, SAMPLE_RATE)


def changes(data):
    listed = pd.read_csv(data / "speech-commands/manifest.csv").path[::5]
    words = [x / x.std() for x in (samples(data / "speech-commands" / path) for path in listed)]
    rooms = sorted(p for p in (data / "rooms").iterdir() if p.suffix in (".wav", ".flac"))
    return {
        **{path.stem: partial(in_room, samples(path)) for path in rooms},
        "babble": partial(in_babble, words),
        "telephone": by_telephone,
        "impaired": lambda audio, rng: impair(audio, 2 / 3, rng),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--speakers", type=int, default=15)
    parser.add_argument("--sentences", type=int, default=10)
    parser.add_argument("--only", nargs="+", help="these conditions alone")
    parser.add_argument("--model", help="a model.json to use in place of the held-out fits")
    given = parser.parse_args()

    results = given.out / "results/speechocean"
    model = load_model(given.model or results / "model.json")
    fits = read_store(given.out / "stores/runs/speechocean/06_dysgrade.h5")
    graders = {row["fold"]: stored_grader([row]) for row in fits}
    folds = pd.read_csv(results / "folds.csv", dtype={"speaker": str}).query("repeat == 0")
    fold_of = folds.set_index("speaker").fold
    speakers = read_kaldi(given.data / "speechocean").speakers
    chosen = [speakers[round(n)] for n in np.linspace(0, len(speakers) - 1, given.speakers)]

    def assessed(change):
        rng, rows = np.random.default_rng(0), []
        for speaker in chosen:
            takes = speaker.visits[0].recordings[: given.sentences]
            held_out = model.model_copy(update={"grader": graders[fold_of[speaker.speaker]]})
            arrays = [change(samples(take.path), rng) for take in takes]
            assessor = Assessor(model if given.model else held_out)
            found = assessor.assess_arrays(
                [0.5 * x / np.abs(x).max() for x in arrays],
                SAMPLE_RATE,
                text=[t.text for t in takes],
            )
            rows.append(found.speakers[["score", "reason"]])
        return pd.concat(rows, ignore_index=True)

    conditions, clean = changes(given.data), assessed(lambda audio, rng: audio)
    for name in given.only or conditions:
        found = assessed(conditions[name])
        shifts = found.score - clean.score
        figures = f"shift {shifts.mean():+.2f}, size {shifts.abs().mean():.2f}"
        print(f"{name}: {figures}, {shifts.count()} graded", *set(found.reason), flush=True)


if __name__ == "__main__":
    main()
