"""Visits and languages, from a sheet to the written files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dysgrade
from dysgrade.archive.files import read_csv
from dysgrade.assess.planning import assumptions, planned
from dysgrade.corpora.records import Recording, Visit
from small_studies import save

RATE = 16_000
TIME = np.arange(int(1.5 * RATE)) / RATE


def tone(hz):
    return sum(np.sin(2 * np.pi * k * hz * TIME) / k for k in range(1, 9)) / 8


def test_visits_are_measured_apart_in_date_order_and_a_frame_is_a_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = {"2026-10-05": 240, "2026-01-12": 120, "2026-04-20": 120}
    paths = [save(tmp_path / f"{day}.wav", tone(hz)).name for day, hz in days.items()]
    frame = pd.DataFrame({"Path": [*paths, "gone.wav"], "Patient": "007", "task": "a"})
    frame["date"] = pd.to_datetime([*days, "2026-12-01"])
    found = dysgrade.assess_files(frame)
    assert found.speakers.visit.tolist() == [*sorted(days), "2026-12-01"]
    assert found.speakers["a.f0"][:3].tolist() == pytest.approx([120, 120, 240], rel=0.01)
    assert found.speakers.reason[3] == "no usable recording (missing)"

    frame.to_csv("visits.csv", index=False)
    pd.testing.assert_frame_equal(dysgrade.assess_files("visits.csv").speakers, found.speakers)
    dysgrade.write_assessment(found, "out")
    changes = read_csv(tmp_path / "out/changes.csv").query("measure == 'a.f0'")
    assert changes.verdict.tolist() == ["within error", "up", "up", *["not comparable"] * 2]
    assert "The visit on 1 Dec 2026 gave no usable" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("snr_db", [12, 35])
def test_a_tightly_cut_part_gets_its_background_from_before_it(tmp_path, snr_db):
    audio = np.concatenate([tone(200), np.zeros(RATE // 2), tone(150)])
    noise = np.random.default_rng(0).standard_normal(len(audio)) * tone(150).std()
    path = save(tmp_path / "visit.wav", audio + noise / 10 ** (snr_db / 20))
    found = dysgrade.assess_files(path, task="a", start=2.0)
    assert found.recordings.snr_db[0] == pytest.approx(snr_db, abs=2)


@pytest.mark.parametrize(("stated", "notes"), [("", 1), ("ru", 0), ("en", 0)])
def test_a_language_taken_from_the_model_is_told(stated, notes):
    model = dysgrade.load_model(Path(__file__).parents[2] / "results/minsk")
    visit = Visit(recordings=(Recording("r", Path("r.wav"), "P", "good morning"),))
    plan = planned(visit, stated, model)
    assert plan.language == (stated or "ru") and len(assumptions([plan])) == notes
