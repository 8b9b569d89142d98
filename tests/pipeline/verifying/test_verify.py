"""`dysgrade verify`, and the verdict that ends a run, on six synthetic voices."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from dysgrade.archive.files import read_csv, read_json, write_csv, write_json
from dysgrade.archive.safekeeping.checksums import CHECKSUMS
from dysgrade.cli import main
from dysgrade.models.dysgrade import nested
from dysgrade.pipeline import shards
from dysgrade.studies.loading import PUBLIC_RUNS
from tiny_study import write_tiny_study

ROOT = Path(__file__).parents[3]


def command(name, folder, *more):
    return main([name, str(folder / "tiny.toml"), "--out", str(folder), "--workers", "1", *more])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = write_tiny_study(tmp_path_factory.mktemp("verify")).parent
    assert command("run", folder) == 0
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def refusal(folder, capsys, *more):
    assert command("verify", folder, *more) == 1
    message = capsys.readouterr().err
    assert "tiny: differs" in message and len(message.splitlines()) <= 10
    return message


def round_otherwise(monkeypatch):
    """Every measure is off in its fifth digit, which is more than float32's rounding does."""
    rng, read = np.random.default_rng(0), shards.read_store

    def off(value):
        return value * rng.normal(1, 1e-5) if isinstance(value, float) else value

    def rounded(path, *arguments, **options):
        rows = read(path, *arguments, **options)
        measured = path.parent.name == "voice"
        return [{k: off(v) for k, v in row.items()} for row in rows] if measured else rows

    monkeypatch.setattr(shards, "read_store", rounded)


def change_the_penalty(monkeypatch):
    solve = nested.candidate_weights
    monkeypatch.setattr(nested, "candidate_weights", lambda *a: solve(*a[:-1], a[-1] * 0.25))


def test_the_same_machine_is_identical_and_a_users_own_file_counts_for_nothing(folder, capsys):
    (folder / "results" / "tiny" / "notes.csv").write_text("a,b\n")
    assert command("verify", folder) == 0
    assert capsys.readouterr().out.splitlines()[-2] == "tiny: identical"


def test_other_rounding_is_reproduced(folder, capsys, monkeypatch):
    round_otherwise(monkeypatch)
    assert command("verify", folder) == 0
    assert (
        "tiny: reproduced\n  The largest change in a headline figure is under"
        in capsys.readouterr().out
    )


def test_a_change_of_method_differs(folder, capsys, monkeypatch):
    change_the_penalty(monkeypatch)
    assert "dysgrade's predictions per speaker moved by" in refusal(folder, capsys)


@pytest.mark.parametrize(
    ("pattern", "number"),
    [
        ("results/tiny/summary.json", r'(?<="pearson": )-?[\d.]+'),
        ("results/tiny/predictions/dysgrade.csv", r"0\.\d{5,}"),
        ("results/tiny/model.json", r'(?<="intercept": )-?[\d.]+'),
        ("results/tiny/audit.json", r'(?<="p": )[\d.]+'),
        ("paper/private/tables/**/*.csv", r"0\.\d+"),
        ("paper/private/tables/**/*.tex", r"0\.\d+"),
        ("paper/private/source/content.json", r"(?<=[a-z] )0\.\d+(?=.* [a-z]+ [a-z]+ )"),
    ],
)
def test_an_edited_number_differs_without_any_audio(folder, capsys, pattern, number):
    path = next(p for p in sorted(folder.glob(pattern)) if re.search(number, p.read_text()))
    edited = re.sub(number, lambda n: f"{float(n[0]) + 0.001:g}", path.read_text(), count=1)
    path.write_text(edited)
    shutil.rmtree(folder / "corpus")
    assert path.name in refusal(folder, capsys)


def test_an_edited_audit_differs_even_with_its_summary_and_no_checksums(folder, capsys):
    results = folder / "results" / "tiny"
    audit, summary = (read_json(results / name) for name in ("audit.json", "summary.json"))
    audit["findings"][0] = summary["audit"]["findings"][0] = "All is well."
    write_json(results / "audit.json", audit)
    write_json(results / "summary.json", summary)
    (results / CHECKSUMS).unlink()
    assert "All is well." in refusal(folder, capsys, "--no-audio")


def test_a_changed_label_differs_in_the_corpus_and_in_the_results(folder, capsys):
    manifest = folder / "corpus" / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("S2,a,healthy", "S2,a,impaired"))
    assert "speakers.S2" in refusal(folder, capsys)
    speakers = read_csv(path := folder / "results" / "tiny" / "speakers.csv")
    write_csv(
        path, speakers.assign(label=speakers.label.mask(speakers.speaker == "S2", "impaired"))
    )
    assert "speakers.csv" in refusal(folder, capsys, "--no-audio")


@pytest.mark.parametrize(
    ("change", "word"),
    [(None, "identical"), (round_otherwise, "reproduced"), (change_the_penalty, "differs")],
)
def test_a_run_that_replaces_results_ends_with_the_verdict(
    folder, capsys, monkeypatch, change, word
):
    assert command("run", folder, "--stage", "6") == 0
    assert "replaced" not in capsys.readouterr().out  # nothing was fitted
    for step in folder.glob("stores/runs/tiny/0[68]_*"):  # a fresh clone has none
        step.unlink()
    if change:
        change(monkeypatch)
    monkeypatch.setattr("dysgrade.cli.running.build_paper", lambda *_, **__: None)
    assert command("run", folder) == 0
    assert f"were replaced:\ntiny: {word}\n" in capsys.readouterr().out


def test_a_refrozen_run_of_other_speakers_ends_with_differs(folder, capsys, monkeypatch):
    manifest = folder / "corpus" / "manifest.csv"
    manifest.write_text(manifest.read_text().replace("wav,S5,", "wav,T5,"))
    monkeypatch.setattr("dysgrade.cli.running.build_paper", lambda *_, **__: None)
    assert command("run", folder, "--refreeze") == 0
    assert "tiny: differs\n  folds.csv: speaker.7: S5 -> T5" in capsys.readouterr().out


@pytest.mark.skipif(not (ROOT / "results").is_dir(), reason="it needs the repository's results")
def test_all_that_is_committed_follows_from_the_committed_predictions(capsys):
    assert main(["verify", "--no-audio", "--out", str(ROOT)]) == 0, capsys.readouterr().err
    printed = capsys.readouterr().out
    assert all(f"{run}: consistent" in printed for run in PUBLIC_RUNS)
