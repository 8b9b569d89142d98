"""The results choose what the paper claims: wins, losses, ties, and runs that lack a model."""

import re

import numpy as np
import pandas as pd
import pytest

from dysgrade.archive.files import write_json
from dysgrade.paper.claims import Verdict, verdict_of
from dysgrade.paper.editions import files_of
from dysgrade.paper.manuscript import write_manuscript
from dysgrade.paper.results import load_results
from dysgrade.paper.text.document import Bullets, Heading, Paragraph, Picture, Table
from dysgrade.paper.text.wording import Number, one_line
from dysgrade.studies.loading import load_study
from made_up_predictions import from_confusion, random_table
from made_up_results import GOOD, POOR, both_levels, write_audited_run, write_full_run, write_run


def manuscript_of(out):
    names = [path.name for path in (out / "results").iterdir()]
    manuscript = write_manuscript([load_results(*files_of(out, name)) for name in names])
    assert_is_sound(manuscript)
    return manuscript


def prose_of(document, section=""):
    texts, under = [], ""
    for block, _ in document.blocks:
        under = block.text if isinstance(block, Heading) else under
        if section in ("", under) and isinstance(block, Paragraph | Bullets):
            texts += block.items if isinstance(block, Bullets) else [block.lead, block.text]
    return one_line(" ".join(filter(None, texts)))


def assert_is_sound(manuscript):
    """What must hold of every paper."""
    for document in (manuscript.paper, manuscript.supplement):
        prose = f"{one_line(manuscript.abstract)} {prose_of(document)}"
        assert not re.search(
            r"\w_\w|\bab\d|\bNone\b(?! of)|\bnan\b|  | [,.]|\(\)|\.\.| \u2013 ", prose
        )
        groups = re.findall(r"(Table|Figure)s? (S?\d+(?:(?:,| and) S?\d+)*)", prose)
        cited = {f"{kind} {n}" for kind, group in groups for n in re.findall(r"S?\d+", group)}
        for block, label in document.blocks:
            assert not isinstance(block, Table | Picture) or one_line(label) in cited
            if isinstance(block, Table) and any(column.is_numeric for column in block.columns):
                assert all(any(isinstance(c, Number) and c for c in row) for row in block.rows)
        lists = re.findall(r" \[(\d+(?:, \d+)*)\]", prose)
        numbers = dict.fromkeys(int(n) for each in lists for n in each.split(", "))
        assert list(numbers) == list(range(1, len(document.references) + 1))
    asked = [b.items for b, _ in manuscript.paper.blocks if isinstance(b, Bullets)]
    answers = prose_of(manuscript.paper, "Answers")
    assert all(f"{n}. {text}" in answers for items in asked for n, text in enumerate(items, 1))


def corpus_of(study):
    return load_study(study).model_dump(include={"title", "citation", "published", "headline"})


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.001, 0.2), Verdict.BETTER),
        ((0.0, 0.2), Verdict.TIE),
        ((-0.2, 0.0), Verdict.TIE),
        ((-0.2, -0.001), Verdict.WORSE),
        ((None, None), Verdict.UNTESTED),
    ],
)
def test_an_interval_that_touches_zero_shows_nothing(interval, verdict):
    assert verdict_of(Number(0.1, interval)) is verdict


@pytest.mark.parametrize(
    ("ours", "theirs", "speakers", "claim", "answer", "conclusion"),
    [
        (GOOD, POOR, 40, "was better than", "No.", "None of the published"),
        (POOR, GOOD, 40, "was worse than", "Yes.", "was beaten by Hyb-DysNet"),
        (
            GOOD,
            GOOD,
            40,
            "could not be told apart from",
            "Not detectably.",
            "None of the published",
        ),
        (GOOD, POOR, 5, "could not be tested against", "We cannot tell.", ""),
    ],
)
def test_a_holder_of_sand(tmp_path, ours, theirs, speakers, claim, answer, conclusion):
    noises = {"dysgrade": ours, "hyb_dysnet": theirs}
    write_audited_run(tmp_path, "sand", noises, speakers, speech="vowels", **corpus_of("sand"))
    manuscript = manuscript_of(tmp_path)
    assert f"It {claim} Hyb-DysNet." in manuscript.abstract
    assert f"linear model? {answer}" in prose_of(manuscript.paper, "Answers")
    concluded = prose_of(manuscript.paper, "Conclusion")
    assert (
        re.findall("None of the published|was beaten by Hyb-DysNet|$", concluded)[0] == conclusion
    )
    assert not re.search("Nothing (here )?was run|AAF|UA-Speech", prose_of(manuscript.paper))


@pytest.mark.parametrize(
    ("whole", "subset", "branch", "claim", "answer"),
    [
        (GOOD, POOR, POOR, "was better than using fewer", "Yes."),
        (GOOD, GOOD, POOR, "was better than only some", "In part."),
        (POOR, GOOD, GOOD, "was worse than choosing", "No."),
        (GOOD, GOOD, GOOD, "brought no detectable gain", "Not detectably."),
    ],
)
def test_whether_fusion_helps_without_our_model(tmp_path, whole, subset, branch, claim, answer):
    noises = {"fusion": whole, "fusion_chosen": subset, "fusion_best_branch": branch}
    write_audited_run(tmp_path, "ua", noises, **corpus_of("uaspeech-published"))
    manuscript = manuscript_of(tmp_path)
    prose = prose_of(manuscript.paper)
    assert claim in manuscript.abstract and f"speech help? {answer}" in prose
    assert "AAF-Lite's session model, has no results" in prose
    assert not re.search("dysgrade model|linear model|Hyb-DysNet|network|SAND", prose)


@pytest.mark.parametrize(
    ("matrix", "place"),
    [
        ([[3, 1, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]], "within"),
        ([[1, 3, 0, 0], [1, 1, 1, 0], [0, 2, 1, 0], [0, 0, 3, 2]], "above"),
    ],
)
def test_a_holder_of_ua_speech_learns_if_it_replicates(tmp_path, matrix, place):
    write_run(tmp_path, "ua", {"session_nested": from_confusion(matrix)}, **corpus_of("uaspeech"))
    manuscript = manuscript_of(tmp_path)
    assert f"the published 0.867 lies {place} our interval" in manuscript.abstract
    assert "Nothing was run" not in manuscript.abstract
    assert "designed on the speakers of UA-Speech" in prose_of(manuscript.paper, "Limitations")


def test_part_of_the_corpus_is_not_called_a_replication(tmp_path):
    fourteen = from_confusion([[3, 0, 0, 0], [1, 1, 1, 0], [0, 0, 3, 0], [0, 0, 0, 5]])
    write_run(tmp_path, "ua", {"session_nested": fourteen}, **corpus_of("uaspeech"))
    manuscript = manuscript_of(tmp_path)
    prose = manuscript.abstract + prose_of(manuscript.paper)
    assert "not a replication: the run tests 14 speakers where the original has 15" in prose
    assert "our interval" not in prose


@pytest.mark.parametrize(
    ("without", "added", "claim"),
    [(POOR, GOOD, r"improved it, .* \+0"), (GOOD, POOR, "made it worse, .* \u22120")],
)
def test_extra_features_reach_the_abstract(tmp_path, without, added, claim):
    noises = {"dysgrade": without, "extra_alone": added, "dysgrade_with_extra": added}
    write_audited_run(tmp_path, "clinic", noises)
    assert re.search(f"features alone reached r.* {claim}", manuscript_of(tmp_path).abstract)


def test_a_fusion_that_had_the_extra_features_is_not_the_published_one(tmp_path):
    write_audited_run(tmp_path, "clinic", {"dysgrade": POOR, "fusion": GOOD})
    write_json(tmp_path / "frozen" / "clinic.json", {"extra_features": {"columns": ["tongue"]}})
    manuscript = manuscript_of(tmp_path)
    assert "worse than AAF-Lite's fusion with the extra features" in manuscript.abstract
    prose = prose_of(manuscript.paper)
    assert "one further feature (tongue)" in prose and "published system beat" not in prose


@pytest.mark.parametrize(
    ("noise", "sign", "claim"),
    [(0.1, 1, "followed"), (0.1, -1, "ran against"), (99, 0, "was not shown to follow")],
)
def test_change_between_visits(tmp_path, noise, sign, claim):
    rng = np.random.default_rng(1)
    first = random_table(0).assign(visit="pre")
    change = rng.normal(0, 5, len(first))
    second = first.assign(visit="post", true_score=first.true_score + change)
    second["score"] += sign * change + rng.normal(0, noise, len(first))
    write_run(tmp_path, "clinic", {"dysgrade": pd.concat([first, second])}, visits=40)
    abstract = manuscript_of(tmp_path).abstract
    assert "(20 speakers, 40 visits)" in abstract and f"change in score {claim} the" in abstract


@pytest.mark.parametrize(
    ("strains", "claim"),
    [((0.2, 1.0), "Yes."), ((2, 0.5), "In part. .* but not noise at 10 dB"), ((2, 3), "No.")],
)
def test_the_stress_test(tmp_path, strains, claim):
    write_audited_run(tmp_path, "clinic", {"dysgrade": GOOD}, strains=strains)
    assert re.search(rf"is degraded\? {claim}", prose_of(manuscript_of(tmp_path).paper))


def test_a_model_at_chance_is_not_praised(tmp_path):
    write_audited_run(tmp_path, "clinic", {"dysgrade": 1e2, "rate": GOOD}, flagged=["age_sex"])
    manuscript = manuscript_of(tmp_path)
    for claim in ("not shown to be better than chance", "worse than speaking rate", "Age and sex"):
        assert claim in manuscript.abstract
    assert "explain the scores? Possibly." in prose_of(manuscript.paper)
    concluded = prose_of(manuscript.paper, "Conclusion")
    assert "above chance" not in concluded and "worse than speaking rate" in concluded


def test_a_users_paper_describes_only_what_they_ran(tmp_path):
    study = load_study("vowels")
    unstated = {"population": study.population, "label_meaning": study.labels.meaning}
    write_run(tmp_path, "clinic", speech="vowels", title=study.title, **unstated)
    manuscript = manuscript_of(tmp_path)
    assert manuscript.title.endswith(": clinic")
    for text in (manuscript.abstract, prose_of(manuscript.paper), manuscript.methods["clinic"]):
        absent = "published|AAF|Hyb|UA-Speech|SAND|recogniser [a-z]|of this corpus|given in the"
        assert not re.search(absent, text) and "Holm" not in text


@pytest.mark.parametrize("corpus", [{"synthetic": True}, {"smoke": True}])
def test_what_is_no_result_stays_in_the_supplement(tmp_path, corpus):
    fusion = {"fusion": both_levels(0)}
    write_run(tmp_path, "trial", fusion, title="Aside", published="aaf", **corpus)
    alone = manuscript_of(tmp_path)
    assert re.search("synthetic speech|not a result", alone.title)
    assert "replicates no figure on UA-Speech" in prose_of(alone.paper)
    write_run(tmp_path, "clinic")
    both = manuscript_of(tmp_path)
    assert "Aside" not in both.abstract + prose_of(both.paper)
    assert "AAF" in prose_of(both.supplement)


def test_a_run_with_only_baselines_claims_nothing(tmp_path):
    write_audited_run(tmp_path, "clinic", {"majority": POOR})
    manuscript = manuscript_of(tmp_path)
    assert "No model has results" in manuscript.abstract
    assert "support no conclusion" in prose_of(manuscript.paper, "Conclusion")


@pytest.mark.parametrize(
    ("study", "facts"),
    [
        ("minsk", ["clips were trimmed", "report an accuracy of 0.997", "not a replication"]),
        ("speechocean", ["accent is not dysarthria", "informed by trials on the speakers"]),
        ("torgo", ["disagree on its severity labels"]),
    ],
)
def test_a_published_corpus_brings_its_caveats_under_any_name(tmp_path, study, facts):
    write_run(tmp_path, "renamed", **corpus_of(study))
    prose = prose_of(manuscript_of(tmp_path).paper)
    assert [fact for fact in facts if fact not in prose] == []


def test_an_unchecked_reference_is_marked(tmp_path):
    write_full_run(tmp_path, "trial")
    paper = manuscript_of(tmp_path).paper
    marked = {work.title for work in paper.references if str(work).endswith("\N{DAGGER}")}
    assert {"LoRA", "wav2vec 2.0"} <= marked and "PathBench" not in marked and paper.note
