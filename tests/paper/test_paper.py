"""What the paper says, from made-up result folders."""

import json
import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader

from dysgrade.archive.files import read_csv
from dysgrade.cli.running import stage
from dysgrade.paper.results import load_results
from dysgrade.paper.tables.ablations import ablation_tables
from made_up_predictions import random_table
from made_up_results import CLASSES, HUB, both_levels, write_full_run, write_run

build = stage(9).main
ODD_SPEAKER = "=1+1#a$b$_"
ODD_CLASSES = ["<script>", "=1+1", "$x^$", "#b_*c*"]
ODD_TITLE = '#panic("x") @ref // 50% & \\ 語'


def text_of(pdf):
    """Without white space, since lines break anywhere."""
    return squeezed("".join(page.extract_text() for page in PdfReader(pdf).pages))


def squeezed(text):
    return "".join(text.split())


def svg_texts(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    odd = {"classes": ODD_CLASSES, "title": ODD_TITLE, "citation": "Made up, *2020*"}
    write_full_run(out, "demo-words", ODD_SPEAKER, synthetic=True, published="hyb_dysnet", **odd)
    write_run(out, "minsk", {"dysgrade": both_levels(7)}, has_scores=False, limits=[])
    build(out)
    return out


@pytest.fixture(scope="module")
def text(out):
    return "".join(text_of(out / "paper" / name) for name in ("paper.pdf", "supplement.pdf"))


def test_the_numbers_are_those_of_the_summary(out, text):
    for run in ("demo-words", "minsk"):
        summary = json.loads((out / "results" / run / "summary.json").read_text())
        scores = summary["models"]["dysgrade"]["speaker"]
        assert f"macro-F1of{scores['macro_f1']:.2f}[" in text
        table = read_csv(out / "paper" / "tables" / run / "speakers.csv").set_index("Model")
        saved = table.loc["dysgrade", ["AUROC", "AUROC, low", "AUROC, high"]].tolist()
        assert saved == [scores["auroc"], *scores["intervals"]["auroc"]]
    assert scores["per_class"][0]["label"] == CLASSES[0]


def test_every_result_file_is_shown(out, text):
    figures = out / "paper" / "figures" / "demo-words"
    assert {path.stem for path in figures.iterdir()} == {
        "scores", "confusion", "prompts", "front-end", "recogniser-base", "network-curves",
        "network-gates", "branches",
    }  # fmt: skip
    for svg in figures.glob("*.svg"):
        assert squeezed(svg_texts(svg)[-1]) in text_of(svg.with_suffix(".pdf"))
    for shown in (
        "base cer 2 3 2",
        "c0dec0dec0de",
        HUB,
        "+0.125",
        "it has no CTC head",
        "no hidden states",
    ):
        assert squeezed(shown) in text


def test_a_run_with_only_predictions_says_what_is_missing(text):
    assert squeezed("The audit has not been run") in text
    assert squeezed("The frozen file of this run is missing") in text


def test_an_incomplete_network_gets_no_score_and_no_row(out, text):
    table = read_csv(out / "paper" / "tables" / "demo-words" / "network.csv").set_index("Model")
    assert table.index.tolist() == ["Gated-fusion network"]
    assert squeezed("One version of the network did not finish every fold") in text


def test_synthetic_speech_is_named_inside_every_file_of_that_run_only(out):
    for run, synthetic in (("demo-words", True), ("minsk", False)):
        files = list((out / "paper").glob(f"*/{run}/*"))
        assert {path.suffix for path in files} == {".svg", ".pdf", ".tex", ".csv"}
        texts = {p: text_of(p) if p.suffix == ".pdf" else p.read_text() for p in files}
        assert [path for path in files if ("synthetic" in texts[path]) != synthetic] == []
    assert "demo-words" not in (out / "paper" / "figures" / "headline.svg").read_text()
    for name in ("methods/demo-words.txt", "tables/overview.tex", "tables/overview.csv"):
        assert "synthetic" in (out / "paper" / name).read_text()


def test_a_synthetic_run_replicates_nothing(out, text):
    assert not list((out / "paper" / "tables" / "demo-words").glob("published*"))
    assert squeezed("it replicates no figure on SAND") in text


def test_users_text_stays_text(out, text):
    for odd in (ODD_SPEAKER, *ODD_CLASSES, ODD_TITLE[:-1], "Made up, *2020*"):
        assert squeezed(odd) in text
    figures, tables = (out / "paper" / part / "demo-words" for part in ("figures", "tables"))
    assert set(ODD_CLASSES) <= set(svg_texts(figures / "confusion.svg"))
    assert ODD_SPEAKER in svg_texts(figures / "scores.svg")
    assert "\n'=1+1," in (tables / "corpus.csv").read_text()
    assert read_csv(tables / "corpus.csv")["Class"].tolist() == ODD_CLASSES
    assert r"=1+1\#a\$b\$\_ & S01 & 2 \\" in (tables / "duplicates.tex").read_text()


def test_no_figure_names_a_users_patient(out):
    assert not re.search(r"S\d\d", " ".join(svg_texts(out / "paper/figures/minsk/scores.svg")))


def test_no_file_of_a_users_paper_names_a_patient(tmp_path):
    write_full_run(tmp_path, "clinic", "Quixley", notes=["Speakers without a label: Quixley."])
    (tmp_path / "results/clinic/front_end.json").unlink()  # only generated speech gets one
    build(tmp_path)
    files = list(tmp_path.glob("paper/private/**/*.*"))
    texts = {
        path.name: text_of(path) if path.suffix == ".pdf" else path.read_text() for path in files
    }
    assert [name for name, text in texts.items() if "Quixley" in text] == []
    assert r"1 & 2 & 2 \\" in texts["duplicates.tex"]
    assert squeezed("corpus.json has one note") in texts["supplement.pdf"]


def test_no_file_names_the_folder(out):
    for path in out.glob("paper/**/*.*"):
        assert out.name.encode() not in path.read_bytes()


def test_an_ablation_is_set_beside_the_whole_model_on_its_own_repeats(tmp_path):
    whole = random_table(0, repeats=3)
    tables = {"hyb_dysnet": whole, "hyb_dysnet_without_logistic": whole[whole["repeat"] == 0]}
    results = load_results(write_run(tmp_path, "trial", tables), tmp_path / "absent.json")
    (table,) = ablation_tables(results)
    first, second = table.printed()
    assert (first[0], second[0]) == ("Hyb-DysNet", "Without the logistic voter")
    assert first[1:] == second[1:]
