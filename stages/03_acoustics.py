"""Stage 3: the hand-made measures that the study names.

These are the segmental and suprasegmental tracks, eGeMAPS, the spectral descriptors and the
clinical voice measures. Of synthetic speech, one word's tracks are kept for the paper's figure.
"""

from pathlib import Path

import numpy as np

from dysgrade.archive.products import Products
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import read_sound
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import Step

OUTLINE_SAMPLES = 80  # 5 ms


def main(run: Run) -> None:
    for name in run.study.acoustics:
        run.shards.compute(run.speech.acoustics(name))
    # Tracks of a real person's speech stay out of the results.
    if run.dataset.synthetic and "tracks" in run.study.acoustics:
        Step(run, 3, "acoustics").update(one_word, reads=[run.speech.acoustics("tracks")])


def one_word(run: Run) -> Products:
    """The first speaker's longest word on its way through the front end."""
    from dysgrade.features.prompted.tracks import FORMANTS, HNR, MFCCS  # it loads Praat

    recordings = run.dataset.recordings
    own = recordings[recordings.speaker == recordings.speaker[0]]
    index = int(own.text.str.len().argmax())
    word = own.iloc[index]
    spans, tracks = (
        run.shards.read_speaker(feature_set, word.speaker)[index]
        for feature_set in (run.speech.spans, run.speech.acoustics("tracks"))
    )
    audio = read_sound(Path(word.path), word.start, word.end).resampled()
    blocks = audio[: len(audio) // OUTLINE_SAMPLES * OUTLINE_SAMPLES].reshape(-1, OUTLINE_SAMPLES)
    outline = np.column_stack([blocks.min(1), blocks.max(1)]).astype(float).round(3)
    segmental = tracks["segmental"].astype(float).round(1).T
    f0, voiced, intensity = tracks["suprasegmental"].astype(float).round(1).T
    content = {
        f"{margin}_s": [spans[f"{margin}_{edge}"] / SAMPLE_RATE for edge in ("start", "end")]
        for margin in ("tight", "wide")
    } | {
        "text": word.text,
        "duration_s": len(audio) / SAMPLE_RATE,
        "envelope": outline,
        "mfcc": segmental[MFCCS],
        "formants_hz": segmental[FORMANTS],
        "hnr_db": segmental[HNR],
        "f0_semitones": f0,
        "voiced": voiced,
        "intensity_db": intensity,
    }
    return Products({"front_end.json": content})
