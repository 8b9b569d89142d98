"""Stage 3: segmental, suprasegmental, eGeMAPS, spectral and voice measures."""

from pathlib import Path

import numpy as np

from dysgrade.archive.stores import read_store
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import read_sound
from dysgrade.features import feature_set as sets
from dysgrade.pipeline.old_steps import step
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import ensure, require
from dysgrade.pipeline.steps import Files

ENVELOPE_SAMPLES = 80  # 5 ms


def main(run: Run) -> None:
    for name in run.study.acoustics:
        ensure(run, sets.acoustics(run.study, name))
    # Tracks of a real person's speech stay out of the results.
    if run.synthetic and "tracks" in run.study.acoustics:
        step(run, 3, "acoustics", [sets.acoustics(run.study, "tracks")]).update(lambda: panel(run))


def panel(run: Run) -> Files:
    """The first speaker's longest word on its way through the front end, for the paper."""
    own = run.manifest[run.manifest.speaker == run.manifest.speaker[0]]
    index = int(own.text.str.len().argmax())
    word = own.iloc[index]
    speech, tracks = (
        read_store(require(run, feature_set)[word.speaker])[index]
        for feature_set in (sets.speech(run.study), sets.acoustics(run.study, "tracks"))
    )
    audio = read_sound(Path(word.path), word.start, word.end).resampled()
    blocks = audio[: len(audio) // ENVELOPE_SAMPLES * ENVELOPE_SAMPLES].reshape(
        -1, ENVELOPE_SAMPLES
    )
    segmental = tracks["segmental"].astype(float).round(1).T
    f0, voiced, intensity = tracks["suprasegmental"].astype(float).round(1).T
    spans = {
        f"{margin}_s": [speech[f"{margin}_{edge}"] / SAMPLE_RATE for edge in ("start", "end")]
        for margin in ("tight", "wide")
    }
    content = spans | {
        "text": word.text,
        "duration_s": len(audio) / SAMPLE_RATE,
        "envelope": np.column_stack([blocks.min(1), blocks.max(1)]).astype(float).round(3),
        "mfcc": segmental[:13],
        "formants_hz": segmental[39:42],
        "hnr_db": segmental[42],
        "f0_semitones": f0,
        "voiced": voiced,
        "intensity_db": intensity,
    }
    return {"front_end.json": content}
