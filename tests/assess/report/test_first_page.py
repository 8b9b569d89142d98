"""A patient's first page and the terminal, from visits with chosen measures."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from browser import printed
from dysgrade import load_model
from dysgrade.assess.records import AssessedSpeaker, Verdict, Word
from dysgrade.assess.refusals import chance_level
from dysgrade.assess.report.page import page
from dysgrade.assess.report.terminal import summary
from dysgrade.assess.scale import scale_of
from dysgrade.corpora.records import Speaker
from dysgrade.features.catalogue import CONNECTED
from dysgrade.features.outcome import Cut, Outcome
from dysgrade.features.voice.profile import MEASURES
from made_up_visits import assessed, grade_of, prompt, sentences, task, visit

RESULTS = Path(__file__).parents[3] / "results"
RATES = np.array([140.0, 150, 160, 150, 145, 155])
DAYS = ("2026-01-12", "2026-04-20", "2026-10-05")


def first_page(found):
    sheet = re.search(r'<section class="sheet".*?</section>', page(found), re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", sheet)).split())


def test_the_page_and_the_terminal_tell_what_changed_since_when():
    takes = [[*sentences(RATES * by), task("a", cpps_wide=16)] for by in (1, 0.99, 0.6)]
    found = assessed(*map(visit, DAYS, takes, strict=False))
    for text in (first_page(found), " ".join(summary(found))):
        assert "Since 20 Apr 2026, speaking rate fell from 148 to 90.0 words/min" in text
        assert "Since the first visit (12 Jan 2026), speaking rate fell from 150" in text
        assert "Of the other measures, 1 stayed within error." in text
    assert "recorded on 5 Oct 2026" in first_page(found) and "day-to-day" in first_page(found)
    assert re.search(
        r"Rate +Speaking rate +90.0 words/min \(cut-off 120\)", "\n".join(summary(found))
    )


@pytest.mark.parametrize(
    ("names", "told"),
    [
        (("2026-01", "2026-04"), ("recorded in Apr 2026", "Since Jan 2026,")),
        (("1", "2"), ("Speech was", "Since visit 1,")),
        (("<b>", "<i>"), ("Since <b>,", "<i>")),
    ],
)
def test_a_visit_may_be_a_month_a_number_or_any_name(names, told):
    text = first_page(assessed(*(visit(name, sentences(RATES)) for name in names)))
    assert all(words in text for words in told)


def test_takes_that_were_left_out_or_trimmed_and_bad_conditions_are_told():
    cut = Outcome(cuts=(Cut(0, 8000, "speech"),))
    takes = [
        replace(prompt("good morning"), outcome=cut, flags=("not measured: speech",), snr_db=9),
        replace(task("a"), reason="silent"),
    ]
    found = assessed(visit("", takes))
    for text in (first_page(found), " ".join(summary(found))):
        assert "2 takes, 1 left out, 1 trimmed" in text and "Left out: /a/: silent" in text
        assert "Trimmed: 'good morning'" in text and "Move the microphone closer" in text


def test_the_users_controls_go_first_count_once_and_serve_their_own_language():
    def control(number, language):
        takes = sentences(RATES + 10 * number, language=language)
        visits = tuple(visit(day, takes, language=language) for day in DAYS)
        return AssessedSpeaker(Speaker(f"C{number}", control=True), visits)

    def text(language):
        controls = [control(number, language) for number in range(3)]
        return first_page(assessed(visit("", sentences(RATES - 20)), others=controls))

    assert "Your controls (3)" in text("en") and "130 words/min (range 140 to 180)" in text("en")
    assert "Your controls" not in text("it") and "Ball" in text("it")


def test_an_interval_over_two_classes_names_both_and_a_score_stays_on_its_scale():
    model = load_model(RESULTS / "minsk")
    unsure, beyond = (
        assessed(visit("", [task("a", hnr=9)], grade_of(score, model)), model=model)
        for score in (0.52, 1.9)
    )
    assert "could not decide between healthy and ALS" in first_page(unsure)
    assert summary(unsure)[0].startswith("P: healthy or ALS, score 0.52 (0.00 to 1.00)")
    assert unsure.speakers.grade_range[0] == "healthy or ALS"
    assert summary(beyond)[0].startswith("P: ALS, score 1.00 (1.00 to 1.00)")
    assert "1.9" not in first_page(beyond) and "end of the scale" in first_page(beyond)


def test_the_scales_classes_are_those_that_the_model_decides():
    model = load_model(RESULTS / "speechocean")
    for way in (1, -1):
        grader = replace(model.grader, slope=way * model.grader.slope)
        scale, scores = (
            scale_of(model.model_copy(update={"grader": grader})),
            np.arange(-10, 10, 0.3),
        )
        decided = np.array(model.labels.classes)[grader.decide(scores)]
        assert [scale.classes[n] for n in np.searchsorted(scale.limits, scores)] == [*decided]


@pytest.mark.parametrize(
    ("p", "finding", "refused"),
    [
        (0.05, "", False),
        (0.051, "", True),
        (None, "dysgrade is not shown to do better than chance (r = 0.83, p = 0.350).", True),
        (None, "dysgrade cannot be tested against chance (too few speakers).", True),
        (None, "session_nested is not shown to do better than chance (r = 0.1, p = 0.4).", False),
    ],
)
def test_which_models_may_grade(p, finding, refused):
    changes = {"chance_p": p, "findings": (finding,)}
    assert bool(chance_level(load_model(RESULTS / "minsk").model_copy(update=changes))) == refused


def test_words_are_marked_in_the_prompt_as_it_was_typed():
    words = [Word("A", 0, 1, 9, False), Word("a", 1, 2, 2, True), Word("b", 2, 3, np.nan, False)]
    found = assessed(visit("", [replace(prompt("A, <a> b!"), words=tuple(words))]))
    assert 'A, &lt;<mark>a</mark>&gt; <span class="untried">b</span>!' in page(found)
    assert found.words.position.tolist() == [0, 1, 2]


def full_patient(model, tasks, words, faults):
    """Measures far from their ranges and changing, with long names and many faults."""

    def takes(level):
        voice, spoken = dict.fromkeys(MEASURES, level), dict.fromkeys(CONNECTED, level)
        texts = [*(f"word{n}" for n in range(words)), *(f"long text {n} " * 9 for n in range(3))]
        said = [prompt(text, score=level, **spoken) for text in texts]
        every = [*(task(name, **voice) for name in tasks.split()), *said]
        kept = [replace(take, snr_db=12, clipped=0.2, band_hz=3500) for take in every]
        return [*kept, *[replace(said[0], reason="a very long reason " * 20)] * faults]

    visits = []
    for number, level in enumerate([99.0, 80, 11.1]):
        each = visit(f"Follow-up appointment number {number}", takes(level))
        verdict = Verdict(grade_of(level + 39, model), notes=("A long note. " * 30,))
        visits.append(replace(each, verdict=verdict))
    name = f"Patient with a Very Long Identifier, {tasks} {words} {faults} " * 2
    return AssessedSpeaker(Speaker(name, sex="f"), tuple(visits))


def test_full_first_pages_print_on_one_sheet_of_a4_and_of_letter(tmp_path):
    model = load_model(RESULTS / "demo-words")
    sizes = [("a a i pa ta ka pataka", 3, 9), ("a i pa", 3, 0), ("a", 0, 9), ("", 0, 9)]
    found = assessed(visit("", []), model=model, others=[full_patient(model, *n) for n in sizes])
    # As narrow as A4 and as short as Letter. The other pages only take time.
    style = "<style>@page { size: 210mm 11in; } .details { display: none; }</style></head>"
    (tmp_path / "report.html").write_text(page(found).replace("</head>", style), "utf-8")
    texts = [
        " ".join(p.extract_text().split()) for p in printed(tmp_path / "report.html", tmp_path)
    ]
    sheets = [text for text in texts if "Speech was measured" in text]
    assert len(sheets) == len(sizes) and all("Made by dysgrade" in text for text in sheets)


def test_a_released_models_score_is_shown_on_the_scale_that_its_classes_imply():
    released = Path(__file__).parents[2] / "released/results/tiny/model.json"
    scale = scale_of(load_model(released))
    assert (scale.shown(-0.4), scale.shown(7), scale.shown(10.1)) == (0, 7, 10)
