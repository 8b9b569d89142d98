"""Studies whose speakers come back."""

import pandas as pd
import pytest
import soundfile

from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import main
from tiny_study import RATE, _vowel, write_tiny_study

VISITS = ("pre", "post")  # not in the order of the alphabet


def run(folder, *options):
    options += ("--workers=1", "--set", "degraded={copies_per_speaker=0,stress_speakers=0}")
    return main(["run", str(folder / "tiny.toml"), "--out", str(folder), *options])


def edit(folder, change):
    path = folder / "corpus/manifest.csv"
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_voices_that_roughen_are_followed_from_visit_to_visit(tmp_path, capsys):
    write_tiny_study(tmp_path)
    for n in range(6):
        soundfile.write(tmp_path / f"corpus/later{n}.wav", _vowel(111 + 7 * (n % 3), 3 + n), RATE)

    def with_later(rows):
        later = rows.assign(path=[f"later{n}.wav" for n in range(6)], score=rows.score + 3)
        later["label"] = ["healthy"] + ["impaired"] * 5
        return pd.concat([later.assign(visit="post")[:5], rows.assign(visit="pre")])

    edit(tmp_path, with_later)
    assert run(tmp_path) == 0
    results, expected = tmp_path / "results/tiny", [[f"S{n}", v] for n in range(6) for v in VISITS]
    speakers = read_csv(results / "speakers.csv")
    assert speakers[["speaker", "visit"]].to_numpy().tolist() == expected[:-1]
    assert speakers.score.tolist()[:4] == [0, 3, 1.5, 4.5]
    for name in ("folds.csv", "predictions/dysgrade.csv", "predictions/majority.csv"):
        table = read_csv(results / name)
        assert table.groupby("speaker").fold.nunique().eq(1).all()
        assert len(table[["speaker", "visit"]].drop_duplicates()) == 11
    corpus = read_json(results / "corpus.json")
    assert (corpus["speakers"], corpus["visits"]) == (6, 11)
    ours = read_json(results / "summary.json")["models"]["dysgrade"]["speaker"]
    assert (ours["n"], ours["speakers"], ours["change"]["pairs"]) == (11, 6, 5)
    assert ours["change"]["same_direction"] == 1
    assert "moves with the label in 100% of the 5" in capsys.readouterr().out

    edit(tmp_path, lambda rows: rows.assign(score=rows.score.replace(10.5, 11).replace(9, 9.5)))
    assert run(tmp_path, "--stage=1") == 1
    assert "speakers.S4 (2: post)" in capsys.readouterr().err


def test_one_date_for_each_speaker_changes_no_result(tmp_path):
    def written():
        found = (p for top in ("frozen", "results") for p in (tmp_path / top).rglob("*.*"))
        return {path: path.read_bytes() for path in found if path.name != "provenance.json"}

    write_tiny_study(tmp_path)
    assert run(tmp_path, "--stage=1") == 0
    before = written()
    edit(tmp_path, lambda rows: rows.assign(Date=[f"{n}.3.2024" for n in range(1, 7)]))
    assert run(tmp_path, "--stage=1") == 0
    assert written() == before


def test_every_model_of_words_keeps_a_person_in_one_fold(project):
    rows = project.table()
    rows.assign(session=rows.groupby("speaker").cumcount() // 2 + 1).to_csv(
        project.manifest, index=False
    )
    assert project.run("--refreeze") == 0
    folds = read_csv(project.results / "folds.csv").set_index(["repeat", "speaker", "visit"]).fold
    assert folds.groupby(["repeat", "speaker"]).nunique().eq(1).all()
    tables = list(project.results.rglob("predictions/*.csv"))
    assert len(tables) > 20
    for table in map(read_csv, tables):
        own = table[table.level == "speaker"].set_index(["repeat", "speaker", "visit"]).fold
        assert own.sort_index().equals(folds.loc[: own.index.max()[0]].sort_index())
    assert read_json(project.results / "corpus.json")["controls"] == 2
    for name in ("recordings.csv", "recogniser.csv", "reference.csv"):
        assert set(read_csv(project.results / name).speaker) == set(rows.speaker)


@pytest.mark.parametrize("other", ["it", ""])
def test_prompts_in_two_languages_are_refused(project, capsys, other):
    rows = project.table()
    language = (rows.speaker == rows.speaker[0]).map({True: "German", False: other})
    rows.assign(language=language).to_csv(project.manifest, index=False)
    assert project.run("--refreeze", stages=[1]) == 1
    assert f"the prompts are in 'de' ({rows.speaker[0]}) and" in capsys.readouterr().err
