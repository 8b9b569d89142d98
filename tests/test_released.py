"""What version 0.1.0 wrote still opens."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import dysgrade
from dysgrade.archive.stores import read_header, read_store
from dysgrade.cli import main
from tiny_study import write_tiny_study

RELEASED = Path(__file__).with_name("released")
MODEL = RELEASED / "results/tiny/model.json"
ASSESSED = pd.read_csv(RELEASED / "assessed.csv", index_col="speaker")


@pytest.fixture
def folder(tmp_path):
    """The released run, beside its study and corpus."""
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    write_tiny_study(tmp_path, copies=True)
    return tmp_path


def run(folder, *options):
    return main(["run", str(folder / "tiny.toml"), "--out", str(folder), "--workers=1", *options])


def test_every_store_opens_whole():
    stores = list(RELEASED.rglob("*.h5"))
    assert len(stores) == 8
    for store in stores:
        header = read_header(store)
        assert (header["format_version"], header["commit"][:7]) == (1, "543ec60")
        assert len(read_store(store)) == header["rows"]


def test_stores_give_their_text_numbers_and_arrays(folder):
    rows = read_store(RELEASED / "stores/runs/tiny/01_manifest.h5", ["speaker", "duration"])
    assert rows == [
        {"speaker": name, "duration": soundfile.info(folder / f"corpus/{name}.wav").duration}
        for name in ASSESSED.index
    ]
    (voice,), (speech,) = (
        read_store(next(RELEASED.glob(f"stores/shards/{kind}/*"))) for kind in ("voice", "speech")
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


def test_a_run_recomputes_the_stores_and_keeps_the_frozen_file(folder):
    assert run(folder) == 0
    frozen = "frozen/tiny.json"
    assert (folder / frozen).read_bytes() == (RELEASED / frozen).read_bytes()
    for step in ("01_manifest.h5", "06_dysgrade.h5"):
        old, new = (read_header(top / "stores/runs/tiny" / step) for top in (RELEASED, folder))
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
