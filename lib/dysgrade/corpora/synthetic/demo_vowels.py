"""A synthetic corpus in SAND's layout. Its classes are settings of a generator, not diagnoses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from dysgrade.corpora.published import sand
from dysgrade.corpora.records import GENERATED_MARKER, Speaker, Visit
from dysgrade.corpora.synthetic.source_filter import RATE, Voice, say
from dysgrade.studies.demo_vowels import DemoVowels

# From 0 to 1, by class. The last two lie close, as ALS without dysarthria does to health.
IMPAIRMENT = (1.0, 0.7, 0.42, 0.16, 0.0)
SUBJECT_SPREAD, TRAIT_SPREAD = 0.05, 0.1  # so that neighbouring classes overlap
# Each trait of a voice at impairment 0 and at 1.
TRAITS = {
    "jitter": (0.003, 0.02),
    "shimmer": (0.015, 0.1),
    "breathiness": (0.02, 0.15),
    "tremor": (0.004, 0.02),
    "flutter": (0.002, 0.015),
    "centralisation": (0.05, 0.5),
    "syllable_rate": (6.5, 3.0),
    "irregularity": (0.03, 0.15),
    "leak": (0.02, 0.2),
}
F0_HZ, TRACT = {"f": 200, "m": 120}, {"f": 1.12, "m": 1.0}
VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Subject:
    speaker: Speaker
    rank: int  # the index of its class, which a test subject's label does not show
    room_noise_db: float


def generate_demo_vowels(settings: DemoVowels, folder: Path) -> None:
    """Write task1/ and the marker of a generated corpus into `folder`."""
    root = folder / "task1"
    subjects = _subjects(settings)
    for number, subject in enumerate(subjects):
        _record(root, subject, settings.seconds, np.random.default_rng([settings.seed, 1, number]))
    _write_workbooks(root, [subject.speaker for subject in subjects])
    (folder / GENERATED_MARKER).write_text(settings.model_dump_json(indent=1) + "\n")


def _subjects(settings: DemoVowels) -> list[Subject]:
    """In the order of their IDs, which tell nothing of the class."""
    rng = np.random.default_rng([settings.seed, 0])
    sizes = np.array(settings.class_sizes)
    ranks = np.repeat(np.arange(len(sizes)), sizes)
    numbers = iter(rng.permutation(len(ranks) + settings.test_subjects))
    groups = [[(rank, split) for split in _splits(size)] for rank, size in enumerate(sizes)]
    groups.append([(rank, "test") for rank in rng.choice(ranks, settings.test_subjects)])
    subjects = []
    for group in groups:
        draws = (_evenly(len(group), rng) for _ in range(3))
        for (rank, split), older, lower, noisier in zip(group, *draws, strict=True):
            age = 80 - 10 * rank + 4 * older if settings.age_follows_class else 60 + 20 * older
            label, sex = "" if split == "test" else sand.CLASSES[rank], "m" if lower > 0 else "f"
            visit = Visit(label, age=round(age))
            speaker = Speaker(f"ID{next(numbers):03d}", (visit,), sex=sex, split=split)
            subjects.append(Subject(speaker, rank, -60 + 6 * noisier))
    return sorted(subjects, key=lambda subject: subject.speaker.speaker)


def _splits(size: int) -> list[str]:
    held_out = min(size - 1, max(1, round(VALIDATION_SHARE * size)))
    return ["validation"] * held_out + ["train"] * (size - held_out)


def _evenly(count: int, rng: np.random.Generator) -> np.ndarray:
    """Shuffled values that cover -1 to 1, so that no class differs from another even by chance."""
    return 2 * (rng.permutation(count) + rng.random(count)) / max(count, 1) - 1


def _voice(rank: int, sex: str, rng: np.random.Generator) -> Voice:
    impairment = rng.normal(IMPAIRMENT[rank], SUBJECT_SPREAD)
    traits = {
        name: healthy * (severe / healthy) ** rng.normal(impairment, TRAIT_SPREAD)
        for name, (healthy, severe) in TRAITS.items()
    }
    f0, tract = F0_HZ[sex] * rng.uniform(0.85, 1.15), TRACT[sex] * rng.uniform(0.96, 1.04)
    return Voice(f0=f0, tract=tract, **traits)


def _record(root: Path, subject: Subject, seconds: float, rng: np.random.Generator) -> None:
    voice = _voice(subject.rank, subject.speaker.sex, rng)
    for task in sand.TASK_FOLDERS:
        sound = rng.uniform(0.4, 0.7) * say(voice, task, seconds, rng)
        sound += 10 ** (subject.room_noise_db / 20) * rng.standard_normal(len(sound))
        path = sand.audio_path(root, subject.speaker, task)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound, RATE, "PCM_16")


def _write_workbooks(root: Path, speakers: list[Speaker]) -> None:
    class_numbers = {label: rank + 1 for rank, label in enumerate(sand.CLASSES)}
    table = pd.DataFrame(
        [
            (s.speaker, s.visit.age, s.sex.upper(), class_numbers.get(s.visit.label))
            for s in speakers
        ],
        columns=["ID", "Age", "Sex", "Class"],
    )
    splits = np.array([speaker.split for speaker in speakers])
    with pd.ExcelWriter(root / sand.WORKBOOK) as book:
        table[splits != "test"].to_excel(book, sheet_name=sand.LABELLED_SHEET, index=False)
        for split, sheet in sand.SPLIT_SHEETS.items():
            table[splits == split].to_excel(book, sheet_name=sheet, index=False)
    test = table[splits == "test"]
    if len(test):
        test = test.assign(ID=test["ID"].str.removeprefix("ID").astype(int))
        test.to_excel(root / sand.TEST_WORKBOOK, sheet_name=sand.TEST_SHEET, index=False)
