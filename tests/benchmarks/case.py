"""What the cases share."""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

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


@contextlib.contextmanager
def quiet():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
