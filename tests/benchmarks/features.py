"""The real feature stages, from files to new stores, beside the originals' recipes."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.case import Case, quiet, word_table
from benchmarks.plain_recipe import PlainRecipe
from benchmarks.plain_vowels import PlainVowels
from dysgrade.cli.running import run_study
from dysgrade.pipeline.run import Request
from dysgrade.studies.loading import load_study
from tiny_encoder import BASE_ALONE

WORD_SPEAKERS = 12


def words(data, checkpoint):
    """The recipe pads every word to one length, so it is timed on every eleventh and scaled."""
    table, plain = word_table(data, WORD_SPEAKERS), PlainRecipe(checkpoint)
    sample = table[::11]
    return Case(
        lambda: list(map(plain, sample.path, sample.text, strict=True)),
        lambda: feature_stages(
            table,
            load_study("words", [BASE_ALONE, "degraded={copies_per_speaker=0, stress_speakers=0}"]),
        ),
        len(table) / len(sample),
    )


def vowels(data, checkpoint):
    paths = sorted((data / "minsk2020").glob("*/*.wav"))[::9][:14]
    speakers, tasks = zip(*(path.stem.split("_") for path in paths), strict=True)
    table = pd.DataFrame({"path": paths, "speaker": speakers, "task": tasks})
    study = load_study("vowels", ['acoustics=["egemaps", "spectral"]'])
    plain = PlainVowels(checkpoint)
    return Case(lambda: list(map(plain, paths)), lambda: feature_stages(table, study))


def feature_stages(table, study):
    with tempfile.TemporaryDirectory() as out, quiet():
        table.to_csv(manifest := Path(out, "manifest.csv"), index=False)
        run_study(Request(study, Path(out), manifest, needs_labels=False), [1, 2, 3, 4])
