"""Studies that name a Whisper checkpoint, from the manifest to a new speaker's grade."""

import shutil

import numpy as np
import pandas as pd

from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import main


def encoders(**folders):
    listed = (f'{{name="{name}", checkpoint="{folder}"}}' for name, folder in folders.items())
    return "--set", f"encoders=[{', '.join(listed)}]"


def assessed(project, name, folders, *more):
    """The folder of one speaker's assessment by the run's model."""
    copies, out = project.folder / "checkpoints", project.folder / f"assessed{len(more)}"
    for folder in folders:
        shutil.copytree(folder, copies / folder.name, dirs_exist_ok=True)
    table, manifest = project.table(), project.manifest.with_name("new.csv")
    table[table.speaker == table.speaker[table.control == "0"].iloc[0]].to_csv(
        manifest, index=False
    )
    model = project.folder / "results" / name / "model.json"
    arguments = [manifest, "--model", model, "--checkpoint", copies, "--out", out, *more]
    assert main(["assess", *map(str, arguments)]) == 0
    return out


def assert_graded_with_the_runs_fit(out, results):
    (speaker,) = pd.read_csv(out / "speakers.csv").itertuples()
    means = read_csv(results / "recogniser.csv").set_index("speaker")
    assert np.isfinite(speaker.score), speaker.reason
    expected = 100 * means.whisper_prompt_fit[speaker.speaker]
    np.testing.assert_allclose(speaker.prompt_fit, expected, atol=0.01)
    takes = pd.read_csv(out / "recordings.csv")
    np.testing.assert_allclose(takes.prompt_fit.mean(), expected, atol=0.01)
    return takes


def test_whisper_joins_our_model_and_changes_no_published_one(
    project, tiny_checkpoint, tiny_whisper
):
    named = encoders(whisper=tiny_whisper, base=tiny_checkpoint)
    assert project.run("--name", "both", *named) == 0
    results = project.folder / "results" / "both"
    for file in ("predictions/fusion.csv", "predictions/session_nested.csv", "reference.csv"):
        assert (results / file).read_bytes() == (project.results / file).read_bytes()
    columns = read_json(results / "model.json")["grader"]["columns"]
    assert {"fit:whisper.prompt_fit", "whisper:upper.0"} <= set(columns)
    stress = read_json(results / "audit.json")["stress"]
    assert len(stress) == 6 and all(each["speakers"] == 2 and each["size"] > 0 for each in stress)
    out = assessed(project, "both", [tiny_whisper, tiny_checkpoint])
    assert assert_graded_with_the_runs_fit(out, results).posterior.notna().all()
    assert "What the recogniser heard</th>" in (out / "report.html").read_text()


def test_whisper_alone_takes_german_to_the_paper_and_to_a_grade(project, tiny_whisper):
    named = (*encoders(whisper=tiny_whisper), "--set", "language=de")
    assert main(project.arguments("--name", "german", *named)) == 0
    results = project.folder / "results" / "german"
    for model in ("session_nested", "session_fixed", "fusion"):
        assert "only Whisper" in read_json(results / "skipped" / f"{model}.json")["reason"]
    assert list((project.folder / "paper").rglob("recogniser-whisper.svg"))
    out = assessed(project, "german", [tiny_whisper])
    assert assert_graded_with_the_runs_fit(out, results).cer.isna().all()
    page = (out / "report.html").read_text()
    assert "Notes</th>" in page and "(nothing)" not in page and "nan %" not in page
    assert 'name = "words"' in next((out / "textgrids").rglob("*.TextGrid")).read_text()

    english = assessed(project, "german", [tiny_whisper], "--language", "en")
    (speaker,) = pd.read_csv(english / "speakers.csv").itertuples()
    assert np.isnan(speaker.score) and speaker.prompt_fit > 0
