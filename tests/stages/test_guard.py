"""What the frozen file records, and what it must let pass."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pydantic import BaseModel, ValidationError

from dysgrade.archive import guard
from dysgrade.archive.files import read_csv, read_json, write_json
from dysgrade.archive.keys import key_of
from dysgrade.cli import main
from dysgrade.cli.running import stage
from dysgrade.corpora import layouts
from dysgrade.errors import UserError
from dysgrade.evaluation.folds import deal_folds
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.kinds import KINDS as SPEECH
from dysgrade.pipeline.run import Request
from dysgrade.pipeline.start.freezing import frozen_sections
from dysgrade.pipeline.start.opening import open_run
from dysgrade.pipeline.start.uses import keyed_stores
from dysgrade.pipeline.steps import Step
from dysgrade.studies.loading import PUBLIC_RUNS, load_study
from dysgrade.studies.settings import Study

FROZEN = Path(__file__).parents[2] / "frozen"
# Stage 1 copies these into corpus.json, and stage 8 into model.json. They decide no number.
PROSE = {"title", "population", "citation", "labels.meaning"}
KINDS = ["demo-words", "uaspeech", "demo-vowels", "minsk"]
KINDS += ['vowels acoustics=["tracks","voice"] models=["dysgrade"]']
WORDS = ["other", "k-fold", "by-size", "vowels", "prompts", "bfloat16", "aaf", "hyb_dysnet"]
WORDS += ["torgo", "minsk", "fusion", "dysgrade"]


def leaves(value, path=()):
    """Each setting's path and value, also of those that no dump shows."""
    if isinstance(value, BaseModel):
        for name in type(value).model_fields:
            yield from leaves(getattr(value, name), (*path, name))
    elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def other_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value - 1, value / 2]
    if isinstance(value, tuple):
        return [value[1:], value[:-1], value[::-1], (*value, 1), (*value, "ab1")]
    return WORDS if isinstance(value, str) else [4, True, {}, {"a": "b"}, (0, 9)]


def with_one_change(study):
    for path, value in leaves(study):
        for other in (other for other in other_values(value) if other != value):
            table = values = study.model_dump(mode="json")
            for key in path[:-1]:
                table = table[key]
            table[path[-1]] = other
            with suppress(ValidationError):
                yield ".".join(map(str, path)), Study.model_validate(values)
                break
        else:
            assert path == ("speech",), f"no other value was found for {path}"


@pytest.fixture(scope="module")
def opened(finished_project, tmp_path_factory):
    study = load_study(str(finished_project.folder / "mine.toml"))
    with open_run(Request(study, tmp_path_factory.mktemp("opened"))) as run:
        return run


def as_run(run, study):
    checkpoints = {e.name: Checkpoint("", Path(), key_of(e.checkpoint)) for e in study.encoders}
    extra = (
        pd.DataFrame({"mine": run.dataset.recordings.duration}) if study.extra_features else None
    )
    return replace(
        run, study=study, speech=SPEECH[study.speech](study, checkpoints), extra_features=extra
    )


@pytest.mark.parametrize("name", KINDS)
def test_a_setting_that_changes_a_key_changes_the_frozen_file(opened, monkeypatch, name):
    asked = {}

    def tidy_takes(step):
        rows = step.run.dataset.recordings.index
        return [
            {"part_start": 0, "part_end": 0, "reason": "", "attempted": "", "measured_as": n}
            for n in rows
        ]

    def header(step):
        folding = deal_folds(step.run.dataset, step.run.study).stored()
        return {"rows": 1, "key": asked[step.stage, step.name], "facts": folding}

    monkeypatch.setattr(Step, "_holds", lambda s, key: asked.setdefault((s.stage, s.name), key))
    monkeypatch.setattr(Step, "rows", tidy_takes)
    monkeypatch.setattr(
        "dysgrade.archive.files.pd.read_csv", lambda *_, **__: pd.DataFrame({"outcome": []})
    )
    monkeypatch.setattr(Step, "header", property(header))
    monkeypatch.setattr("dysgrade.pipeline.shards.read_header", lambda path: {})

    def keys(run):
        asked.clear()
        for number in (1, 2, 4, 5, 6, 8):
            with suppress(FileNotFoundError):  # what a stage prints comes from its results
                stage(number).main(run)
        return {**asked, (0, "stores"): list(keyed_stores(run))}

    first = opened.dataset.recordings.groupby("speaker").head(1).reset_index()
    few = replace(opened, dataset=replace(opened.dataset, recordings=first))
    run = as_run(
        few,
        load_study(
            name.split()[0], [*name.split()[1:], "network.training_speakers=1", "language=en"]
        ),
    )
    frozen, before = frozen_sections(run), keys(run)
    assert {number for number, _ in before} >= {1, 2, 5, 6, 8}
    assert (before[0, "stores"][-1].parent.name == "network") == (run.study.speech == "prompts")
    assumed = as_run(few, load_study("words"))
    assert frozen_sections(assumed) != frozen_sections(
        as_run(few, load_study("words", ["language=en"]))
    )
    for setting, study in with_one_change(run.study):
        if study.in_use() == frozen["settings"] and frozen_sections(as_run(few, study)) == frozen:
            after = keys(as_run(few, study))
            changed = {key[0] for key in before | after if before.get(key) != after.get(key)}
            assert changed <= ({1, 8} if setting in PROSE else set()), setting


@pytest.mark.parametrize("name", PUBLIC_RUNS)
def test_a_committed_run_passes_but_not_with_a_window(name):
    path = FROZEN / f"{name}.json"
    assert guard.check(path, {"settings": load_study(name).in_use()}, refreeze=False)
    with pytest.raises(UserError, match=r"front_end\.window_s: absent -> 4"):
        guard.check(path, {"settings": load_study(name, ["front_end.window_s=4"]).in_use()}, False)


def test_extra_features_are_frozen_and_compared_and_an_older_file_passes(project, capsys):
    table = read_csv(project.results / "recordings.csv")[["recording"]].assign(area=1.5)
    table.to_csv(extra := project.folder / "extra.csv", index=False)
    setting = ("--set", f"extra_features={extra}")
    assert project.run(*setting, stages=[1]) == 1
    assert 'extra_features.columns: absent -> ["area"]' in capsys.readouterr().err
    assert project.run("--name", "idea", *setting, stages=[1]) == 0
    assert main(["diff", "mine", "idea", "--out", str(project.folder)]) == 0
    assert 'extra_features:\n  columns: absent -> ["area"]\n  digest' in capsys.readouterr().out

    older = read_json(path := project.folder / "frozen" / "idea.json")
    del older["extra_features"], older["language"]
    older["settings"]["language"] = "en-GB"
    write_json(path, older)
    assert project.run("--name", "idea", *setting, "--set", "language=en-GB", stages=[1]) == 0
    assert read_json(path) == older


def test_the_corpus_gives_the_language_unless_the_study_does(project, monkeypatch, capsys):
    # It is the frozen run's own, but to state it lifts the check for other languages.
    assert project.run("--set", "language=en-GB", stages=[1]) == 1
    said = capsys.readouterr().err
    assert "language.stated: false -> true" in said and "settings.language" not in said
    read = layouts.read_corpus
    monkeypatch.setattr(layouts, "read_corpus", lambda *a: replace(read(*a), language="es_ES"))
    for _ in range(2):
        assert project.run("--name", "spanish", stages=[1]) == 0
    assert read_json(project.folder / "results/spanish/corpus.json")["language"] == "es"
    assert project.run("--name", "both", "--set", "language=en", stages=[1]) == 1
    assert "language is 'en', but the corpus says 'es_ES'" in capsys.readouterr().err
