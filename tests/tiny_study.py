"""A study of six synthetic voices that needs no checkpoint. It is the same on every machine."""

import numpy as np
import soundfile

RATE = 16_000
STUDY = """
extends = "vowels"
acoustics = ["voice"]
encoders = []
models = ["dysgrade"]
corpus.path = "corpus/manifest.csv"
labels.classes = ["healthy", "impaired"]
folds = { scheme = "k-fold", k = 3, repeats = 1 }
audit.permutations = 19
"""
NO_COPIES = "degraded = { copies_per_speaker = 0, stress_speakers = 0 }\n"


def write_tiny_study(folder, copies=False):
    """Writes tiny.toml and its corpus, and gives the study's path. Copies take most of a run."""
    (corpus := folder / "corpus").mkdir(parents=True)
    rows = ["path,speaker,task,label,score,age,sex"]
    for n in range(6):
        soundfile.write(corpus / f"S{n}.wav", _vowel(110 + 7 * (n % 3), 1 + n), RATE)
        label = "healthy" if n < 3 else "impaired"
        rows.append(f"S{n}.wav,S{n},a,{label},{1.5 * n},{50 + 5 * (n % 3)},{'fm'[n % 2]}")
    (corpus / "manifest.csv").write_text("\n".join(rows) + "\n")
    (corpus / "GENERATED.json").write_text("{}\n")
    (folder / "tiny.toml").write_text(STUDY + NO_COPIES * (not copies))
    return folder / "tiny.toml"


def _vowel(period, roughness):
    """A sawtooth with uneven cycles and noise, in whole numbers so that no rounding can differ."""
    cycles = [
        np.arange(period + n * n % 7 * roughness // 8) * (100 - n * n % 11 * roughness) - 5000
        for n in range(150)
    ]
    samples = np.concatenate(cycles)
    noise = np.arange(len(samples), dtype=np.int64) ** 3 % 10_007 % 101 - 50
    return (samples + roughness * noise).astype(np.int16)
