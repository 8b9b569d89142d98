"""What version 0.1.0 wrote still opens."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import dysgrade
from dysgrade.archive.stores import read_header, read_store
from dysgrade.cli import main
from tiny_study import write_tiny_study

COMMIT = "543ec60"
RELEASED = Path(__file__).with_name("released")
MODEL = RELEASED / "results/tiny/model.json"
ASSESSED = pd.read_csv(RELEASED / "assessed.csv", index_col="speaker")


@pytest.fixture
def folder(tmp_path):
    """The released run, beside its study and corpus."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    write_tiny_study(tmp_path, copies=True)
    return tmp_path


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """The stores of that run, as the released code writes them."""
    code, out = tmp_path_factory.mktemp("code"), tmp_path_factory.mktemp("out")
    clone = ["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[1], code]
    for command in (clone, ["git", "-C", code, "checkout", "--quiet", COMMIT]):
        if subprocess.run(command, capture_output=True).returncode:
            pytest.skip(f"this copy's git history lacks the commit {COMMIT}")
    (code / "lib/dysgrade/stages").symlink_to(code / "stages")  # where installing would put them
    command = [sys.executable, "-m", "dysgrade.cli", "run", write_tiny_study(out, copies=True)]
    environment = os.environ | {"PYTHONPATH": str(code / "lib")}
    subprocess.run([*command, "--workers=1"], cwd=out, env=environment, check=True)
    return out / "stores"


def run(folder, *options):
    return main(["run", str(folder / "tiny.toml"), "--out", str(folder), "--workers=1", *options])


def test_every_store_opens_whole(stores):
    written = list(stores.rglob("*.h5"))
    assert len(written) == 18
    for store in written:
        header = read_header(store)
        assert (header["format_version"], header["commit"][:7]) == (1, COMMIT)
        assert len(read_store(store)) == header["rows"]


def test_stores_give_their_text_numbers_and_arrays(folder, stores):
    rows = read_store(stores / "runs/tiny/01_manifest.h5", ["speaker", "duration"])
    assert rows == [
        {"speaker": name, "duration": soundfile.info(folder / f"corpus/{name}.wav").duration}
        for name in ASSESSED.index
    ]
    (voice,), (speech,) = (
        read_store(next(stores.glob(f"shards/{kind}/*"))) for kind in ("voice", "speech")
    )
    assert ((ASSESSED["a.cpps"] - voice["cpps"]).abs() < 1e-3).sum() == 1
    assert speech["nonspeech"].shape == (40,)


def test_the_guard_holds_a_run_to_its_frozen_settings_and_corpus(folder, capsys):
    assert run(folder, "--stage=1", "--set", "seed=7") == 1
    assert "settings.seed: 42 -> 7" in capsys.readouterr().err
    manifest = folder / "corpus/manifest.csv"
    manifest.write_text(manifest.read_text().replace("S2,a,healthy,3.0", "S2,a,healthy,3.5"))
    assert run(folder, "--stage=1") == 1
    refusal = capsys.readouterr().err
    assert "speakers.S2:" in refusal and refusal.count("speakers.S") == 1


def test_a_run_recomputes_the_stores_and_keeps_the_frozen_file(folder, stores):
    shutil.copytree(stores, folder / "stores")
    assert run(folder) == 0
    frozen = "frozen/tiny.json"
    assert (folder / frozen).read_bytes() == (RELEASED / frozen).read_bytes()
    for step in ("01_manifest.h5", "06_dysgrade.h5"):
        old, new = (read_header(top / "runs/tiny" / step) for top in (stores, folder / "stores"))
        assert new["key"] != old["key"]
    for table in ("folds.csv", "predictions/majority.csv"):
        old, new = (pd.read_csv(top / "results/tiny" / table) for top in (RELEASED, folder))
        pd.testing.assert_frame_equal(new[old.columns], old)


def test_the_model_grades_as_it_did(folder):
    names = ["S1", "S4"]
    paths = [folder / f"corpus/{name}.wav" for name in names]
    model, then = dysgrade.load_model(MODEL), ASSESSED.loc[names]
    found = dysgrade.assess_files(paths, model, task="a", speaker=names).speakers
    assert found.score.tolist() == pytest.approx(then.score.tolist(), abs=1e-3)
    # Its audit, of six speakers, gave p = 0.35.
    assert (found.grade == "").all() and found.reason.str.contains("from chance").all()

    proven = model.model_copy(update={"findings": ()})
    now = dysgrade.assess_files(paths, proven, task="a", speaker=names).speakers
    assert now.grade.tolist() == then.grade.tolist() == ["healthy", "impaired"]
    for column in ("score", "score_low", "score_high", "p_impaired"):
        assert now[column].tolist() == pytest.approx(then[column].tolist(), abs=1e-3)
