"""Sites, from a user's files to the paper."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from dysgrade.archive.files import read_csv, read_json
from dysgrade.cli import main
from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.evaluation import audit
from dysgrade.paper.exhibits import Exhibits
from dysgrade.paper.results import load_results
from tiny_study import write_tiny_study

RELEASED = Path(__file__).parents[1] / "released"
BY_SITE = ("--set", "folds.scheme=by-site")


def give_sites(manifest, sites, header="site"):
    table = pd.read_csv(manifest, dtype=str, keep_default_na=False)
    table.assign(**{header: sites}).to_csv(manifest, index=False)


def two_sites(project):
    """One speaker of each class at each."""
    table = project.table()
    second = table.groupby("label").speaker.transform("max") == table.speaker
    give_sites(project.manifest, second.map({False: "01", True: "St Olave"}))


def run(study, *options):
    return main(["run", str(study), "--out", str(study.parent), "--workers=1", *options])


@pytest.mark.parametrize("header", ["SITE", "Centre", "center", "Clinic", "Hospital"])
def test_a_manifest_gives_sites_whatever_the_letter_case(tmp_path, header):
    rows = ["a,North", "a,", "b,north ", "c,n/a", "d,North", "d,South", "e,South"]
    lines = [f"path,speaker,{header}", *(f"{n}.wav,{row}" for n, row in enumerate(rows))]
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    corpus = read_manifest(tmp_path)
    assert [s.visit.site for s in corpus.speakers] == ["North", "North", "", "", "South"]
    assert "Speakers with several sites count in none: d." in corpus.notes


def test_a_kaldi_folder_gives_sites(tmp_path):
    (tmp_path / "wav.scp").write_text("1 1.wav\n2 2.wav\n3 3.wav\n")
    (tmp_path / "utt2spk").write_text("1 a\n2 b\n3 c\n")
    (tmp_path / "spk2site").write_text("A St Olave\nb st  olave\n")
    assert [s.visit.site for s in read_manifest(tmp_path).speakers] == ["St Olave"] * 2 + [""]


def test_init_drafts_the_site_and_check_sets_it_against_the_classes(tmp_path, capsys):
    corpus = write_tiny_study(tmp_path).with_name("corpus")
    rows = [f"S{n},{'mild' if n < 3 else 'severe'},{'North' if n < 4 else ''}" for n in range(6)]
    (sheet := tmp_path / "sheet.csv").write_text("\n".join(["Patient,Severity,Hospital", *rows]))
    assert main(["init", str(corpus), "--sheet", str(sheet), "--out", str(tmp_path / "new")]) == 0
    give_sites(corpus / "manifest.csv", pd.read_csv(tmp_path / "new/manifest.csv").site)
    assert main(["check", str(tmp_path / "tiny.toml"), *BY_SITE]) == 1
    printed = capsys.readouterr()
    assert "speakers at 'North': healthy: 3, impaired: 1" in printed.out
    assert "speakers with no site: healthy: 0, impaired: 2" in printed.out
    assert "Give one to S4, S5" in printed.err


def test_the_guard_holds_only_the_sites_that_it_recorded(tmp_path, capsys):
    shutil.copytree(RELEASED / "frozen", tmp_path / "frozen")
    study, manifest = write_tiny_study(tmp_path, copies=True), tmp_path / "corpus/manifest.csv"
    give_sites(manifest, list("ababab"))
    assert run(study, "--stage=1") == run(study, "--stage=1", "--name=new") == 0
    frozen = "frozen/tiny.json"
    assert (tmp_path / frozen).read_bytes() == (RELEASED / frozen).read_bytes()
    give_sites(manifest, list("ABABAB"))
    assert run(study, "--stage=1", "--name=new") == 0
    for changed in (list("ababaa"), ""):
        give_sites(manifest, changed)
        assert run(study, "--stage=1", "--name=new") == 1
        assert "sites.S5:" in capsys.readouterr().err


def test_sites_change_no_prediction_and_are_audited_without_their_names(project, monkeypatch):
    def flag_the_site(tests, weak):
        alarm = {"p_holm": 0.01, "untestable": ""}
        return {name: test | alarm | {"flagged": name == "site"} for name, test in tests.items()}

    monkeypatch.setattr(audit, "judge_confounds", flag_the_site)
    before = project.contents("predictions")
    two_sites(project)
    assert project.run() == 0
    assert project.contents("predictions") == before
    found = read_json(project.results / "audit.json")
    assert found["beyond_confounds"]["adjusted_for"] == ["the site"]
    assert found["findings"][0].startswith("The site alone predicts the class")
    assert "Olave" not in (project.results / "model.json").read_text()
    results = load_results(project.results, project.folder / "frozen/mine.json")
    assert list(results.scores("dysgrade")["within_sites"]["sites"]) == ["01", "St Olave"]
    assert all(map(Exhibits(results).ref, ("speakers-within-sites", "by-site")))


def test_every_model_leaves_one_of_two_sites_out(project):
    two_sites(project)
    assert project.run("--refreeze", *BY_SITE) == 0
    speakers = read_csv(project.results / "speakers.csv").dropna(subset="rank")
    folds = dict(zip(speakers.speaker, (speakers.site != "01").astype(int), strict=True))
    assert read_csv(project.results / "folds.csv").set_index("speaker").fold.to_dict() == folds
    for path in project.results.glob("**/predictions/*.csv"):
        rows = read_csv(path).query("level == 'speaker'")
        assert len(rows) == len(folds) and rows.set_index("speaker").fold.to_dict() == folds
    assert read_csv(project.results / "choices/dysgrade.csv").fold.tolist() == [0, 1]
    found = read_json(project.results / "audit.json")
    assert "site" in found["confounds"]
    for model in ("dysgrade", "session_nested"):
        rows = read_csv(project.results / f"predictions/{model}.csv").query("level == 'speaker'")
        r = rows.score.corr(rows.true_score) if rows.score.nunique() > 1 else 0
        assert found["permutation_tests"][model]["statistic"] == pytest.approx(r, abs=1e-4)


def test_speechocean_has_two_batches(real_data):
    corpus = read_manifest(real_data / "speechocean")
    assert all(s.visit.site == ("early", "late")[int(s.speaker) >= 7000] for s in corpus.speakers)


def test_hyb_dysnet_leaves_a_site_out(tmp_path):
    study = write_tiny_study(tmp_path)
    give_sites(tmp_path / "corpus/manifest.csv", list("abcabc"))
    settings = ['models=["hyb_dysnet"]', 'acoustics=["spectral"]', "headline=hyb_dysnet"]
    options = [f"--set={each}" for each in (*settings, "hyb_dysnet={rounds=2, ablations=false}")]
    assert not any(run(study, f"--stage={stage}", *BY_SITE, *options) for stage in range(1, 7))
    rows = read_csv(tmp_path / "results/tiny/predictions/hyb_dysnet.csv")
    assert rows.query("level == 'speaker'").sort_values("speaker").fold.tolist() == [0, 1, 2] * 2


def test_the_network_tests_each_site_and_learns_from_the_others(project):
    table = project.table()
    sites = table.groupby("label").speaker.rank(method="dense") + 2 * (table.label >= "Mid")
    give_sites(project.manifest, sites)
    settings = ["network.training_speakers=1", "network.recordings_per_speaker=1"]
    settings += ["network.epochs=1", "network.first_eligible_round=1", "network.rounds_per_epoch=1"]
    options = [f"--set={each}" for each in settings]
    assert project.run("--refreeze", *BY_SITE, *options, stages=[1, 2, 3, 4, 7]) == 0
    rows = read_csv(project.results / "network/predictions/gated_fusion.csv")
    assert (rows.fold == rows.speaker.map(dict(zip(table.speaker, sites - 1, strict=True)))).all()
    assert set(rows.fold) == {0, 1, 2, 3}
