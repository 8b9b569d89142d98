import random

import pytest

from dysgrade.corpora.layouts import read_corpus
from dysgrade.corpora.published.torgo import SPEAKERS as TORGO
from dysgrade.corpora.published.uaspeech import SPEAKERS as UASPEECH
from dysgrade.corpora.user.session_ids import one_persons
from dysgrade.studies.settings import Source


@pytest.mark.parametrize(
    "ids",
    [
        *("P01_v1|P01_v2", "P01V1|P01V2", "P01a|P01b", "P01|P01b", "P01-post|P01-pre", "7_T0|7_T1"),
        *("P01_1|P01_2", "P01|P01_2", "P01_S1|P01_S2", "anna_post|anna_pre", "post_P01|pre_P01"),
        *("P01 6 months|P01 baseline", "P01_2024-03-04|P01_2024-06-05", "12|12_retest"),
        *("ALS03 session 1|ALS03 session 2|ALS03 session 3", "PD07_OFF|PD07_ON", "031A|031B"),
    ],
)
def test_one_persons_sessions_are_named(ids):
    assert one_persons([*ids.split("|"), "P02", "P03_v1", "8"]) == [ids.split("|")]


@pytest.mark.parametrize(
    "form",
    [
        *("P{n:02}", "{n}", "V{n:02}", "T{n}", "PD_V{n:02}", "ALS_{n}", "HC-{n}", "{n:02}M"),
        *("site{group}_{n}", "{group:02}-{n:03}", "S{group}_{n:02}", "C{group}-{n}", "{group}.{n}"),
        *("202{group}_{n}", "202{group}-{n:02}", "2024030{group}_{n:02}", "ALS_1{group}01{n:02}"),
        *("{sex}{n:02}", "P{n:02}{sex}", "P{n:02}_v1", "{code:06x}", "control_{n}_baseline"),
    ],
)
@pytest.mark.parametrize("size", [4, 40])
def test_ordinary_ids_raise_no_alarm(form, size):
    rng = random.Random(0)
    people = [(group, n) for group in (1, 2, 3) for n in range(1, size + 1)]
    ids = {form.format(group=g, n=n, sex="FMM"[g - 1], code=rng.getrandbits(24)) for g, n in people}
    assert one_persons(sorted(ids)) == []


def test_published_ids_raise_no_alarm():
    assert one_persons(list(UASPEECH)) == one_persons(list(TORGO)) == []


def test_the_note_leaves_out_ids_of_different_sexes(tmp_path):
    rows = "path,speaker,task,sex\n1,P1a,a,f\n2,P1b,a,m\n3,P2a,a,f\n4,P2b,a,\n"
    (tmp_path / "manifest.csv").write_text(rows)
    (note,) = read_corpus(Source(reader="manifest"), tmp_path, tmp_path).notes
    assert "one person's sessions: P2a and P2b. " in note
