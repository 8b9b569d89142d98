"""Small synthetic corpora with a manifest, and the models fitted on them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from dysgrade.archive.parallel import Workers
from dysgrade.cli.running import run_study
from dysgrade.corpora.layouts import read_corpus
from dysgrade.corpora.records import GENERATED_MARKER, speaker_row
from dysgrade.corpora.synthetic.demo_vowels import generate_demo_vowels
from dysgrade.corpora.synthetic.demo_words import generate_demo_words
from dysgrade.models.dysgrade.method import stored_grader
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.opening import open_run
from dysgrade.pipeline.steps import Step
from dysgrade.studies.demo_vowels import DemoVowels
from dysgrade.studies.demo_words import DemoWords
from dysgrade.studies.loading import load_study
from dysgrade.studies.settings import Source


@dataclass(frozen=True)
class Fitted:
    model: Path
    rows: pd.DataFrame  # the manifest, with every label and with absolute paths
    held_out: list[str]  # in the run without a label, so they are in no fit
    expected: pd.DataFrame  # their grades, from the run's stores and its stored model

    def manifest(self, folder, speakers=None, edit=lambda rows: rows):
        rows = self.rows[self.rows.speaker.isin(speakers or self.held_out)]
        edit(rows.reset_index(drop=True)).to_csv(folder / "manifest.csv", index=False)
        return folder / "manifest.csv"


def fit_words(folder, checkpoint):
    generate_demo_words(DemoWords(prompts=4, controls=3), folder)
    rows = _rows(folder, "uaspeech")
    settings = ["acoustics=[]", "labels.limits=[25.5, 50.5, 75.5]"]
    held_out = rows[rows.label.isin(["Very Low", "High"])].groupby("label").speaker.first()
    return _fit(folder, "words", rows, sorted(held_out), checkpoint, settings)


def fit_vowels(folder, checkpoint):
    sizes = DemoVowels(class_sizes=(4, 1, 4, 1, 4), test_subjects=0, seconds=1.2)
    generate_demo_vowels(sizes, folder)
    rows = _rows(folder, "sand", ranks={0: "severe", 2: "mild", 4: "healthy"})
    rows = rows[rows.task.isin(["a", "i", "pa"]) & rows.label.notna()]
    settings = ['acoustics=["voice"]', 'labels.classes=["severe", "mild", "healthy"]']
    held_out = rows.groupby("label").speaker.first()
    return _fit(folder, "vowels", rows, sorted(held_out), checkpoint, settings)


def save(path, samples, rate=16_000):
    soundfile.write(path, samples, rate)
    return path


def as_if_proven(model):
    """A random encoder's model of a few speakers is no better than chance, and would not grade."""
    content = json.loads(model.read_text())
    content["findings"] = [text for text in content["findings"] if "chance" not in text]
    content.pop("chance_p", None)
    model.write_text(json.dumps(content))
    return model


def _rows(folder, reader, ranks=None):
    corpus = read_corpus(Source(reader=reader), folder, folder / "unpacked")
    recordings = pd.DataFrame(map(vars, corpus.recordings))[["path", "speaker", "text", "task"]]
    speakers = pd.DataFrame(map(speaker_row, corpus.speakers))[
        ["speaker", "label", "score", "control"]
    ]
    if ranks:
        speakers["label"] = speakers.label.map({corpus.classes[r]: n for r, n in ranks.items()})
    return recordings.merge(speakers)


def _fit(folder, study, rows, held_out, checkpoint, settings):
    assert (folder / GENERATED_MARKER).is_file()
    known = ~rows.speaker.isin(held_out)
    hidden = rows.assign(label=rows.label.where(known), score=rows.score.where(known))
    hidden.to_csv(folder / "manifest.csv", index=False)
    settings += [f"encoders=[{{name='base', checkpoint='{checkpoint}'}}]", 'models=["dysgrade"]']
    settings += ["audit.permutations=19", "degraded={copies_per_speaker=0, stress_speakers=0}"]
    out, data = folder / "out", folder / "manifest.csv"
    request = Request(load_study(study, settings), out, data, workers=Workers(1))
    run_study(request, [1, 2, 3, 4, 5, 6, 8])
    with open_run(request) as run:
        grader = stored_grader(Step(run, 6, "dysgrade").rows())
        features, counts = (
            run.speech.design(run.dataset.recordings, run.shards.read),
            np.ones(len(held_out)),
        )
        if study == "words":
            features = features.groupby(run.dataset.recordings.speaker).mean()
            counts = run.dataset.speakers.recordings[held_out].to_numpy()
    grades = grader.predict(features.loc[held_out], counts)
    expected = {
        "grade": np.array(run.dataset.classes)[grades.decision],
        "score": grades.score,
        "score_low": grades.low,
        "score_high": grades.high,
    }
    return Fitted(
        as_if_proven(run.results / "model.json"), rows, held_out, pd.DataFrame(expected, held_out)
    )
