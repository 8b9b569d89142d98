"""What the cases share."""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.features.prompted.detector import speech
from dysgrade.studies.settings import FrontEnd

CHECKPOINT = "facebook/wav2vec2-base-960h"


@dataclass(frozen=True)
class Case:
    baseline: Callable[[], object]
    ours: Callable[[], object]
    scale: float = 1  # from the baseline's sample to the whole job


def word_table(data, speakers):
    folder = data / "speech-commands"
    table = pd.read_csv(folder / "manifest.csv", dtype=str)
    table = table[table.speaker.isin(table.speaker.unique()[:speakers])]
    return table.assign(path=[str(folder / path) for path in table.path])


def clips_of(paths):
    audio = [read_sound(Path(path)).resampled() for path in paths]
    return [Clip(x, known={"speech": speech(Clip(x), FrontEnd().vad_min_peak)}) for x in audio]


@contextlib.contextmanager
def quiet():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
