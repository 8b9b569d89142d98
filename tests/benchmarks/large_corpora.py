"""Generated corpora of full size: UA-Speech's two archives, and multiples of the demo."""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.corpora.published.uaspeech import CONTROLS, read_uaspeech
from dysgrade.corpora.records import GENERATED_MARKER
from dysgrade.corpora.synthetic.demo_words import generate_demo_words, write_corpus
from dysgrade.corpora.synthetic.impairment import RATE_HZ, stretch
from dysgrade.studies.demo_words import DemoWords

SILENCE_S = 0.9  # of each segment
# Seconds, from Sheffield's segmentation of microphone M6: the mean, then these quantiles.
QUANTILES = (0.05, 0.5, 0.95, 0.99, 0.9999)  # the last stands for the longest
SEGMENTS_S = {
    "Very Low": (2.26, (1.43, 2.00, 3.91, 6.00, 12.6)),
    "Low": (2.32, (1.48, 2.00, 4.21, 5.70, 11.9)),
    "Mid": (1.95, (1.41, 1.83, 2.84, 4.07, 10.6)),
    "High": (1.64, (1.39, 1.61, 1.97, 2.19, 30.4)),
    "": (1.52, (1.23, 1.50, 1.90, 2.06, 2.5)),  # controls
}


def speech_lengths(label, count):
    """Rising seconds of speech, with the class's quantiles and its mean."""
    mean, quantiles = SEGMENTS_S[label]
    shares = (np.arange(count) + 0.5) / count
    # Between two quantiles, a long tail has most of its recordings near the lower one.
    rarity, knots = -np.log1p(-shares), -np.log1p(-np.array(QUANTILES))
    lengths = 1 / np.interp(rarity, knots, 1 / np.array(quantiles)) - SILENCE_S
    return lengths * (mean - SILENCE_S) / lengths.mean()


def as_long_as_uaspeech(speaker, spoken):
    prompts = sorted(spoken, key=lambda prompt: len(spoken[prompt]))
    samples = RATE_HZ * speech_lengths(speaker.visit.label, len(prompts))
    return {
        prompt: stretch(spoken[prompt].astype(np.float32), count / len(spoken[prompt]))
        for prompt, count in zip(prompts, samples, strict=True)
    }


def uaspeech_archives(folder, **smaller):
    settings = DemoWords(**{"prompts": 765, "margin_s": SILENCE_S / 2, "slowing": 0} | smaller)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write_corpus(settings, Path(scratch), as_long_as_uaspeech)
        top = Path(scratch, "UASpeech")
        speakers = sorted([*top.glob("audio/original/*"), *top.glob("mlf/*")])
        for suffix, controls in (("C", True), ("FM", False)):
            own = [path for path in speakers if (path.name in CONTROLS) == controls]
            archive = folder / f"UASpeech_original_{suffix}.tgz"
            with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
                for path in [top / GENERATED_MARKER, *own]:
                    tar.add(path, path.relative_to(scratch))


def multiplied_demo(folder, prompts=1, speakers=1):
    """A manifest with the demo's prompts or speakers so many times. Each seed casts new voices."""
    rows = []
    for seed in range(1, 1 + speakers):
        settings = DemoWords(seed=seed, prompts=prompts * DemoWords().prompts)
        generate_demo_words(settings, cast := folder / f"cast-{seed}")
        corpus = read_uaspeech(cast, "M6", "", cast / "unused")
        people = {speaker.speaker: speaker for speaker in corpus.speakers}
        rows += [
            {
                "path": recording.path.relative_to(folder),
                "speaker": f"{recording.speaker}-{seed}",
                "text": recording.text,
                "score": people[recording.speaker].visit.score,
                "control": int(people[recording.speaker].control),
                "sex": people[recording.speaker].sex,
            }
            for recording in corpus.recordings
        ]
    (folder / GENERATED_MARKER).write_text("{}\n")
    pd.DataFrame(rows).to_csv(folder / "manifest.csv", index=False)
