"""How often `assess` claims a change that is not there, and finds one that is. See docs/change.md.

Each speaker's sentences are dealt into two visits. The second is heard once in a measured room, and
once 1.5 times as slow. Measured visits are kept in OUT: empty it after changing a measure.
"""

import argparse
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import parselmouth
import soundfile
from parselmouth.praat import call, run
from scipy.signal import fftconvolve

import dysgrade
from benchmarks.untidy_prompts import load, speechocean
from dysgrade.assess.change.comparing import changes_of
from dysgrade.audio.clip import SAMPLE_RATE

MODEL = Path(__file__).parents[2] / "results/speechocean/model.json"
RATES = ("words_per_minute", "syllables_per_second")
MEASURES = ("score", *RATES, "words_right")
ROOMS = ("studio", "auditorium")
SLOWER = 1.5
SEED = 0
SET_ASIDE = 7  # speakers, for trying a change of the rule


def in_room(audio, response):
    heard = fftconvolve(audio, response)[: len(audio)]
    return heard * np.abs(audio).max() / np.abs(heard).max()


def slowed(audio):
    run(f"random_initializeWithSeedUnsafelyButPredictably: {SEED}")
    sound = parselmouth.Sound(audio.astype(float), SAMPLE_RATE)
    return call(sound, "Lengthen (overlap-add)", 75, 600, SLOWER).values[0].clip(-1, 1)


def manifest(rows, sentences, response, folder):
    folder.mkdir(parents=True, exist_ok=True)
    dealt = rows.sample(frac=1, random_state=SEED)
    first, second = dealt[0::2].head(sentences), dealt[1::2].head(sentences)
    visits = [first.assign(visit="plain")]
    for name, altered in (("room", lambda audio: in_room(audio, response)), ("slow", slowed)):
        paths = [folder / f"{name}-{recording}.wav" for recording in second.index]
        for source, path in zip(second.path, paths, strict=True):
            soundfile.write(path, altered(load(source)), SAMPLE_RATE)
        visits.append(second.assign(visit=name, path=paths))
    return pd.concat(visits)


def without_encoders(model):
    """Rates need no recogniser, and cost a tenth as much without one."""
    features = model.features.model_copy(update={"encoders": ()})
    return model.model_copy(update={"features": features})


def verdicts(data, out, speakers, sentences, model):
    measures = MEASURES if model.features.encoders else RATES
    assessor, rows = dysgrade.Assessor(model), speechocean(data)
    for number, speaker in speakers:
        kept = out / f"{speaker}-{sentences}-{len(model.features.encoders)}.pickle"
        if not kept.exists():
            response = load(data / "rooms" / f"{ROOMS[number % len(ROOMS)]}.flac")
            listed = manifest(rows[rows.speaker == speaker], sentences, response, out / speaker)
            kept.write_bytes(pickle.dumps(assessor.assess_files(listed).people[0].visits))
        visits = {each.visit.name: each for each in pickle.loads(kept.read_bytes())}
        for name in ("room", "slow"):
            for change in changes_of([visits["plain"], visits[name]], assessor.model):
                if change.measure in measures:
                    fall = replace(change, after=change.before).detectable
                    yield {"visit": name, **vars(change), "verdict": change.verdict, "fall": fall}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with speechocean and rooms")
    parser.add_argument("out", type=Path)
    parser.add_argument("--speakers", type=int, default=24, help="60 is all who are not set aside")
    parser.add_argument("--sentences", type=int, default=10, help="in a visit, up to 10")
    parser.add_argument("--set-aside", action="store_true", help="take those speakers instead")
    parser.add_argument("--rates-only", action="store_true")
    parser.add_argument("--model", type=Path, default=MODEL)
    options = parser.parse_args()
    data = options.data.resolve()
    everyone = np.random.default_rng(SEED).permutation(sorted(set(speechocean(data).speaker)))
    chosen = everyone[:SET_ASIDE] if options.set_aside else everyone[SET_ASIDE:]
    model = dysgrade.load_model(options.model)
    model = without_encoders(model) if options.rates_only else model
    speakers = enumerate(chosen[: options.speakers])
    table = pd.DataFrame(verdicts(data, options.out.resolve(), speakers, options.sentences, model))
    groups = table.assign(shift=table.after - table.before).groupby(["visit", "measure"])
    counts = groups.verdict.value_counts().unstack(fill_value=0)
    sizes = {
        "median shift": groups["shift"].median(),
        "median detectable fall": groups.fall.median(),
    }
    print(counts.assign(**sizes).round(2).to_string())


if __name__ == "__main__":
    main()
