import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from dysgrade.archive.files import read_json
from dysgrade.cli import main
from dysgrade.corpora.published.uaspeech import read_uaspeech
from dysgrade.corpora.synthetic.demo_words import generate_demo_words
from dysgrade.studies.demo_words import DemoWords

STUDY = """
extends = "words"
models = ["session_nested", "session_fixed", "fusion", "dysgrade"]
labels.classes = ["Very Low", "Low", "Mid", "High"]
corpus.path = "corpus/manifest.csv"
folds = {{ scheme = "k-fold", k = 3, repeats = 2 }}
audit.permutations = 19
degraded = {{ copies_per_speaker = 1, stress_speakers = 2, stress_takes = 1 }}
encoders = [{{ name = "base", checkpoint = "{checkpoint}" }}]
"""


class Project:
    """A user's folder: a tiny corpus with a manifest, a study file, and its runs."""

    def __init__(self, folder):
        self.folder, self.manifest = folder, folder / "corpus" / "manifest.csv"
        self.results = folder / "results" / "mine"

    def arguments(self, *more, command="run"):
        study = str(self.folder / "mine.toml")
        return [command, study, "--out", str(self.folder), "--workers", "1", *map(str, more)]

    def run(self, *more, stages=(1, 2, 3, 4, 5, 6, 8)):
        """The first exit status that is not 0. The paper is left out, as it is the slowest."""
        return next(filter(None, (main(self.arguments("--stage", s, *more)) for s in stages)), 0)

    def files(self, *folders):
        found = (p for folder in folders or ["."] for p in (self.folder / folder).rglob("*"))
        return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in found if p.is_file()}

    def forget(self):
        """Leave only the corpus and the study."""
        for folder in ("stores", "results", "frozen", "paper"):
            shutil.rmtree(self.folder / folder)

    def contents(self, folder=""):
        root = self.results / folder
        skipped = ("provenance.json", "summary.json")
        found = (p for p in root.rglob("*.*") if p.name not in skipped)
        return {p.relative_to(root): p.read_bytes() for p in found}

    def table(self):
        return pd.read_csv(self.manifest, dtype=str, keep_default_na=False)


@pytest.fixture(scope="session")
def finished_project(tmp_path_factory, tiny_checkpoint):
    """Shared, so only for reading."""
    project = Project(tmp_path_factory.mktemp("project"))
    (corpus := project.folder / "corpus").mkdir()
    generate_demo_words(DemoWords(prompts=3, controls=2, speakers_per_class=2), corpus)
    read = read_uaspeech(corpus, "M6", "", corpus / "unused")
    speakers = {s.speaker: s for s in read.speakers}
    rows = [
        {
            "path": Path(r.path).relative_to(corpus),
            "speaker": r.speaker,
            "text": r.text,
            "label": speakers[r.speaker].visit.label,
            "control": int(speakers[r.speaker].control),
        }
        for r in read.recordings
    ]
    pd.DataFrame(rows).to_csv(project.manifest, index=False)
    (project.folder / "mine.toml").write_text(STUDY.format(checkpoint=tiny_checkpoint))
    assert main(project.arguments()) == 0
    return project


@pytest.fixture
def project(finished_project, tmp_path):
    """A copy in another place, which is also a corpus that was moved."""
    return Project(Path(shutil.copytree(finished_project.folder, tmp_path / "a cöpy")))


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and the workers, started in another folder than the run."""
    dask, described = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", described]
    worker = [*dask, "worker", *local, "--nthreads", "1", "--no-nanny"]
    commands = [[*dask, "scheduler", *local, "--port", "0"], worker, worker]
    processes = [subprocess.Popen(c, cwd=tmp_path, stderr=subprocess.DEVNULL) for c in commands]
    try:
        while not (described.is_file() and described.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        yield read_json(described)["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
