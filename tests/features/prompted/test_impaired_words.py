"""Real words with simulated impairment: each of the newer measures must move the right way."""

import numpy as np
import pandas as pd
import pytest

from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.in_memory import Measurements
from dysgrade.features.prompted.reference import distances_from_controls
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.prompted.timing import timing_table
from dysgrade.studies.loading import load_study
from tiny_encoder import BASE_ALONE

IMPAIRED_SPEAKERS = 14  # with a handful, the rarer errors are too noisy to show a direction
SEVERITIES = (0.0, 0.45, 0.9)
FALLING = ["posterior", "margin", "sounds_right", "speaking_rate", "articulation_rate"]
RISING = ["entropy", "substitutions", "dtw"]
# These are rare, and rise only under the severe impairment.
RISING_LATE = ["deletions", "insertions", "pause_share", "pauses_per_letter"]


@pytest.fixture(scope="module")
def means(real_data, base_checkpoint):
    """Two controls stay as they are; the other speakers come at each severity."""
    folder, rng = real_data / "speech-commands", np.random.default_rng(0)
    table = pd.read_csv(folder / "manifest.csv", dtype=str)
    speakers = table.speaker.unique()[: 2 + IMPAIRED_SPEAKERS]
    table = table[table.speaker.isin(speakers)].assign(
        control=lambda t: t.speaker.isin(speakers[:2])
    )
    graded = [table[~table.control].assign(severity=severity) for severity in SEVERITIES]
    table = pd.concat([table[table.control].assign(severity=0.0), *graded], ignore_index=True)
    audio = (read_sound(folder / path).resampled() for path in table.path)
    clips = [
        Clip(impair(x, severity, rng).astype(np.float32) if severity else x, text)
        for x, severity, text in zip(audio, table.severity, table.text, strict=True)
    ]
    study, read = load_study("words", [BASE_ALONE]), Measurements(clips)
    checkpoints = {"base": Checkpoint("base", base_checkpoint, str(base_checkpoint))}
    speech = PromptedSpeech(study, checkpoints, has_controls=True)
    measures = speech.recogniser_scores(read)["base"].join(timing_table(speech, table, read))
    encoded = read(speech.states)
    for _, same in table.groupby("text"):
        frames = [encoded[row]["frames"] for row in same.index]
        measures.loc[same.index, "dtw"] = distances_from_controls(
            frames, same.speaker.to_numpy(), same.control.to_numpy()
        )
    found = measures[~table.control].groupby(table.severity).mean()
    print(found.T.round(3))
    return found


@pytest.mark.parametrize("measure", FALLING + RISING)
def test_the_measure_follows_the_severity(means, measure):
    steps = np.diff(means[measure])
    assert (steps < 0).all() if measure in FALLING else (steps > 0).all()


@pytest.mark.parametrize("measure", RISING_LATE)
def test_the_measure_is_higher_under_severe_impairment(means, measure):
    assert means[measure].iloc[-1] > means[measure].iloc[0]
