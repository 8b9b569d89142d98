import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

import dysgrade
from benchmarks.spliced_visits import real_visit, spliced_visit
from benchmarks.split_visits import outcomes, saved
from dysgrade.cli import main
from dysgrade.errors import UserError
from dysgrade.features.encoders.matching import find_copy
from in_git import seen_by_git
from untidy_vowels import RATE, gap, held, noise, spoken, syllables, take


@pytest.fixture(scope="module")
def sound():
    """Talk, then /i/, talk, a train and /a/; and the times of the three."""
    parts = [spoken("Now say"), held("i"), spoken("Very good"), syllables(4, 12), held("a")]
    starts = 0.5 + np.cumsum([0, *(len(part) / RATE + 1 for part in parts)])
    times = [(starts[i], starts[i + 1] - 1) for i in (1, 3, 4)]
    return take(*(x for part in parts for x in (part, gap(1)))), times


@pytest.fixture
def visit(tmp_path, sound, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("P1.wav", sound[0], RATE)
    (tmp_path / "protocol.txt").write_text("[a]\n[i]\n[pa]\n[pa]")
    return ["P1.wav", "--protocol", "protocol.txt", "--out", "out"]


def rows():
    return pd.read_csv("out/manifest.csv", keep_default_na=False)


def correct(label, save="Save as text file"):
    """Label the interval before the first item, as a clinician would in Praat."""
    grid = parselmouth.read("out/P1.TextGrid")
    call(grid, "Set interval text", 1, 1, label)
    call(grid, "Set interval text", 2, 1, "geprüft ✓")  # so Praat saves UTF-16
    call(grid, save, "out/P1.TextGrid")


def test_tasks_are_found_out_of_order_and_the_missing_one_is_listed(visit, sound, tmp_path, capsys):
    assert main(["split", *visit]) == 0
    assert list(rows().task) == ["i", "pa", "a"]
    assert np.abs(rows()[["start", "end"]].to_numpy() - sound[1]).max() < 0.3
    assert "not found: [pa] (line 4)" in capsys.readouterr().out
    assert seen_by_git(tmp_path) == {"P1.wav", "protocol.txt"}


@pytest.mark.parametrize(
    ("label", "save"), [("[PA]", "Save as text file"), ("4", "Save as short text file")]
)
def test_a_corrected_textgrid_is_read_back_and_left_alone(visit, tmp_path, label, save):
    main(["split", *visit])
    correct(label, save)
    edited = (tmp_path / "out/P1.TextGrid").read_bytes()
    for _ in range(2):
        assert main(["split", *visit]) == 0
        assert list(rows().task) == ["pa", "i", "pa", "a"]
    assert (tmp_path / "out/P1.TextGrid").read_bytes() == edited


def test_a_correction_is_refused_for_an_unknown_label_or_other_audio(visit, sound, capsys):
    main(["split", *visit])
    correct("cough")
    assert main(["split", *visit]) == 1
    assert "at 0:00: 'cough' is no item" in capsys.readouterr().err
    soundfile.write("P1.wav", sound[0][::-1], RATE)
    assert main(["split", *visit]) == 1
    assert "corrected for another recording" in capsys.readouterr().err


def test_assess_does_both_steps_and_can_share_its_folder_with_split(visit, tmp_path):
    (tmp_path / "protocol.txt").write_text("[a]\n[pa]\n[pa]")
    assert main(["assess", *visit]) == 0
    assert sorted(pd.read_csv("out/recordings.csv").task) == ["a", "pa"]
    assert pd.read_csv("out/speakers.csv")["a.phonation_time"].notna().all()
    assert "not found: [pa]" in (tmp_path / "out/assessment.txt").read_text()
    (tmp_path / "protocol.txt").write_text("[i]")
    assert main(["split", *visit]) == 0
    assert list(rows().task) == ["i"]
    assert main(["assess", "out/manifest.csv", "--out", "out"]) == 0


def test_a_manifest_keeps_its_columns_and_survives_a_missing_file(visit, sound, tmp_path):
    (tmp_path / "all.csv").write_text(
        f"File;Patient;label;start\nP1.wav;007;mild;{sound[1][2][0] - 0.5}\ngone.wav;008;;\n"
    )
    split = dysgrade.split_visits("all.csv", "protocol.txt", "out")
    row, empty = pd.read_csv(split.manifest, dtype=str, keep_default_na=False).itertuples()
    assert (empty.speaker, empty.text, empty.task) == ("008", "", "")
    assert (row.path, row.speaker, row.label, row.task) == ("../P1.wav", "007", "mild", "a")
    assert float(row.start) == pytest.approx(sound[1][2][0], abs=0.3)
    assert "008_gone: not split (missing: no such file)." in split.notes()


def test_in_an_unknown_language_the_tasks_are_found(visit, tiny_whisper, tmp_path, capsys):
    (tmp_path / "protocol.txt").write_text("[a]\nSawubona")
    assert main(["split", *visit, "--language", "Zulu", "--checkpoint", str(tiny_whisper)]) == 0
    assert list(rows().task) == ["a"]
    assert "no recogniser knows the language 'zu'" in capsys.readouterr().out


def test_one_patients_visits_keep_their_dates_and_languages(visit, sound, tmp_path):
    for folder in "abc":
        (tmp_path / folder).mkdir()
        soundfile.write(f"{folder}/visit.wav", np.pad(sound[0], (ord(folder), 0)), RATE)
    (tmp_path / "all.csv").write_text(
        "file,patient,date,language\na/visit.wav,P,2026-01-12,Italian\n"
        "b/visit.wav,P,2026-06-29,\nc/visit.wav,P,2027-01-04,it\n"
    )
    (tmp_path / "protocol.txt").write_text("[a]")
    split = dysgrade.split_visits("all.csv", "protocol.txt", "out")
    assert list(rows().visit) == ["2026-01-12", "2026-06-29", "2027-01-04"]
    assert list(rows().language) == ["Italian", "", "it"]
    assert len({file.grid for file in split.files if file.grid.is_file()}) == 3


def test_noise_holds_no_item(visit, tmp_path, capsys):
    soundfile.write("P1.wav", 0.01 * noise(5), RATE)
    assert main(["split", *visit]) == 1
    assert "No item was found" in capsys.readouterr().err


@pytest.mark.parametrize(("seconds", "prompt"), [(5, []), (601, ["--task", "a"])])
def test_a_long_file_without_a_protocol_is_shown_the_way(visit, seconds, prompt, capsys):
    soundfile.write("P1.wav", 0.01 * noise(seconds)[::4], RATE // 4)
    main(["assess", "P1.wav", "--out", "out", *prompt])
    assert "--protocol FILE" in "".join(capsys.readouterr())


def test_a_real_visit(real_data, base_checkpoint, visit, tmp_path):
    audio, protocol, joint = real_visit(real_data, "PT001")
    soundfile.write("P1.wav", audio[: round(14.5 * RATE)], RATE)  # as far as the third sentence
    (tmp_path / "protocol.txt").write_text("\n".join(protocol))
    (file,) = dysgrade.split_visits("P1.wav", "protocol.txt", "out").files
    assert [mark.item.label for mark in file.found] == protocol[:4]
    assert file.found[0].end < joint + 0.25 < file.found[1].start + 0.4


def test_sentences_in_another_language(real_data, base_checkpoint, tmp_path):
    try:
        whisper = find_copy("openai/whisper-small", None, None).folder
    except UserError:
        pytest.skip("openai/whisper-small has not been fetched")
    spliced = spliced_visit(real_data, "de", 0, 0, count=3)
    given = saved(tmp_path, spliced.audio, spliced.protocol)
    (file,) = dysgrade.split_visits(*given, language="German", checkpoint=whisper).files
    said = [mark for mark in file.found if mark.item.line - 1 in spliced.truth]
    found = {mark.item.line - 1: (mark.start, mark.end) for mark in said}
    assert found == {line: pytest.approx(span, abs=0.3) for line, span in spliced.truth.items()}
    assert all(mark.note for mark in file.found if mark not in said)


def test_trains_are_told_apart_by_their_consonants(real_data, base_checkpoint, visit, tmp_path):
    (tmp_path / "protocol.txt").write_text("[pa]\n[pataka]")
    dysgrade.split_visits(real_data / "assorted" / "pataka.mp3", "protocol.txt", "out", end=6)
    assert list(rows().task) == ["pataka"]


def test_single_words_in_a_room_are_told_from_their_examples(real_data, base_checkpoint, tmp_path):
    spliced = spliced_visit(real_data, "examples", 2, 0)
    never_reached = "water apple table garden pencil window bath sheep chair knot dog ship bead"
    spliced.protocol.extend(never_reached.split())
    found = pd.DataFrame(outcomes(spliced, tmp_path))
    assert found.right.equals(found.said)
    assert not found.elsewhere.any()
