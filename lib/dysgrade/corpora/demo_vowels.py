"""A synthetic corpus in SAND's layout. Its classes are settings of a generator, not diagnoses."""

from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from dysgrade.corpora import sand
from dysgrade.corpora.records import GENERATED_MARKER, Speaker
from dysgrade.corpora.source_filter import RATE, Voice, say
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


def generate_demo_vowels(settings: DemoVowels, folder: Path) -> None:
    """Write task1/ and the marker of a generated corpus into `folder`."""
    root = folder / "task1"
    subjects = _subjects(settings)
    for number, (speaker, rank) in enumerate(subjects):
        rng = np.random.default_rng([settings.seed, 1, number])
        _record(root, speaker, _voice(rank, speaker.sex, rng), settings.seconds, rng)
    _write_workbooks(root, [speaker for speaker, _ in subjects])
    (folder / GENERATED_MARKER).write_text(settings.model_dump_json(indent=1) + "\n")


def _subjects(settings: DemoVowels) -> list[tuple[Speaker, int]]:
    """Each subject and the index of its class, in an order that tells nothing of the class."""
    rng = np.random.default_rng([settings.seed, 0])
    sizes = np.array(settings.class_sizes)
    places = []
    for rank, size in enumerate(sizes):
        held_out = min(size - 1, max(1, round(VALIDATION_SHARE * size)))
        places += [(rank, "validation" if n < held_out else "train") for n in range(size)]
    test_ranks = rng.choice(len(sizes), settings.test_subjects, p=sizes / sizes.sum())
    places += [(int(rank), "test") for rank in test_ranks]
    subjects = []
    for number, index in enumerate(rng.permutation(len(places))):
        rank, split = places[index]
        spread = rng.uniform(-1, 1)
        age = 80 - 10 * rank + 4 * spread if settings.age_follows_class else 60 + 20 * spread
        label = "" if split == "test" else sand.CLASSES[rank]
        sex = "fm"[rng.integers(2)]
        speaker = Speaker(f"ID{number:03d}", label, age=round(age), sex=sex, split=split)
        subjects.append((speaker, rank))
    return subjects


def _voice(rank: int, sex: str, rng: np.random.Generator) -> Voice:
    impairment = rng.normal(IMPAIRMENT[rank], SUBJECT_SPREAD)
    traits = {
        name: healthy * (severe / healthy) ** rng.normal(impairment, TRAIT_SPREAD)
        for name, (healthy, severe) in TRAITS.items()
    }
    f0, tract = F0_HZ[sex] * rng.uniform(0.85, 1.15), TRACT[sex] * rng.uniform(0.96, 1.04)
    return Voice(f0=f0, tract=tract, **traits)


def _record(
    root: Path, speaker: Speaker, voice: Voice, seconds: float, rng: np.random.Generator
) -> None:
    peak, room_noise = rng.uniform(0.3, 0.8), 10 ** (rng.uniform(-66, -54) / 20)
    for task in sand.TASK_FOLDERS:
        sound = peak * say(voice, task, seconds, rng)
        path = sand.audio_path(root, speaker, task)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound + room_noise * rng.standard_normal(len(sound)), RATE, "PCM_16")


def _write_workbooks(root: Path, speakers: list[Speaker]) -> None:
    class_numbers = {label: rank + 1 for rank, label in enumerate(sand.CLASSES)}
    table = pd.DataFrame(
        [(s.speaker, s.age, s.sex.upper(), class_numbers.get(s.label)) for s in speakers],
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
