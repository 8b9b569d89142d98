"""Check the finding of attempts on real vowels: python -m benchmarks.vowel_attempts DATA

DATA holds pvqd/ and minsk2020/. Nothing is fitted, and no diagnosis is read.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.features.voice.attempts.finding import vowel_span
from dysgrade.features.voice.contents import TakeContents, doubts_of
from dysgrade.features.voice.measures import voice
from dysgrade.features.voice.profile import MEASURES


def measured(path, whole):
    audio, task = read_sound(path).resampled(), path.stem[-1]
    span = vowel_span(Clip(audio, task=task), whole)
    return voice(Clip(audio, task=task, known={"speech": span})) | {
        "take": TakeContents.from_row(span)
    }


def table(paths, whole):
    return pd.DataFrame([measured(path, whole) for path in paths])


def against_experts(folder):
    grade = pd.read_csv(folder / "ratings.csv").set_index("speaker").grade
    paths = [folder / "audio" / f"{speaker}_a.flac" for speaker in grade.index]
    for name, whole in (("whole span", True), ("attempts", False)):
        rows = table(paths, whole).set_index(grade.index)
        print(
            f"PVQD, {name}: CPPS against Grade {rows.cpps.corr(grade, method='spearman'):.2f} "
            f"(Spearman, {rows.cpps.count()} of {len(rows)} voices); most voice breaks at "
            f"Grade 1 or less {rows.voice_breaks[grade <= 1].max():.1f} %"
        )


def on_clean_takes(folder):
    paths = sorted(folder.glob("*/*.wav"))
    whole, found = table(paths, True), table(paths, False)
    keys = [key for key, measure in MEASURES.items() if "a" in measure.tasks]
    moved = ~np.isclose(whole[keys], found[keys], equal_nan=True).all(axis=1)
    print(f"Minsk: {moved.sum()} of {len(paths)} files differ from their whole span")
    for index in np.flatnonzero(moved):
        hnr = f"HNR {whole.hnr[index]:.1f} to {found.hnr[index]:.1f} dB"
        print(f"  {paths[index].relative_to(folder)}: hum {found['take'][index].hum_hz} Hz, {hnr}")
    doubts = Counter(why for _, row in found.iterrows() for why in set(doubts_of(row).values()))
    for why, count in doubts.items():
        print(f"  {count} files have an empty value because {why}")


if __name__ == "__main__":
    against_experts(Path(sys.argv[1]) / "pvqd")
    on_clean_takes(Path(sys.argv[1]) / "minsk2020")
