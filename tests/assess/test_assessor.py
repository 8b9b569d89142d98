"""From a small study to a graded new speaker. All speech here is synthetic."""

import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import parselmouth
import pytest
import soundfile
from parselmouth.praat import call

import dysgrade
from browser import chromium, printed
from dysgrade import UserError
from dysgrade.archive.files import read_csv
from dysgrade.assess.report import assessment as content
from dysgrade.assess.report import page as assessment_page
from dysgrade.audio.clip import Clip
from dysgrade.audio.sound import read_sound
from dysgrade.cli import main
from small_studies import fit_vowels, fit_words, save
from tiny_encoder import save_tiny_checkpoint

RATE = 16_000
TIME = np.arange(2 * RATE) / RATE
NOISE = 0.1 * np.random.default_rng(0).standard_normal(len(TIME))
TONE = 0.3 * np.sin(2 * np.pi * 220 * TIME)
AWKWARD = ["<script>alert(1)</script>", "=1+1", "#a $b$ _c_ {{ 7 }}"]


@pytest.fixture(scope="module")
def words(tmp_path_factory, tiny_checkpoint):
    return fit_words(tmp_path_factory.mktemp("words"), tiny_checkpoint)


@pytest.fixture(scope="module")
def vowels(tmp_path_factory, tiny_checkpoint):
    return fit_vowels(tmp_path_factory.mktemp("vowels"), tiny_checkpoint)


@pytest.fixture
def files(tiny_checkpoint):
    return lambda *a, **k: dysgrade.assess_files(*a, checkpoint=tiny_checkpoint, **k)


@pytest.fixture
def arrays(tiny_checkpoint):
    return lambda a, model, **k: dysgrade.assess_arrays(
        a, RATE, model, checkpoint=tiny_checkpoint, **k
    )


def own_rows(fitted):
    return fitted.rows[fitted.rows.speaker == fitted.held_out[-1]]


def audio(path):
    return read_sound(path).resampled()


def only(found):
    (speaker,) = found.speakers.itertuples()
    return speaker


@pytest.mark.parametrize("kind", ["words", "vowels"])
def test_held_out_speakers_get_the_scores_of_the_studys_own_code(
    kind, request, tmp_path, tiny_checkpoint, capsys
):
    fitted, out = request.getfixturevalue(kind), tmp_path / "out"
    model = shutil.copy(fitted.model, tmp_path)  # away from its run
    arguments = [fitted.manifest(tmp_path), "--model", model, "--checkpoint", tiny_checkpoint]
    assert main(["assess", *map(str, arguments), "--out", str(out)]) == 0

    speakers = read_csv(out / "speakers.csv")
    assert list(speakers)[:5] == ["speaker", "grade", "score", "score_low", "score_high"]
    found = speakers.set_index("speaker")[list(fitted.expected)]
    assert found.grade.to_dict() == fitted.expected.grade.to_dict()
    np.testing.assert_allclose(found.iloc[:, 1:], fitted.expected.iloc[:, 1:], rtol=1e-4)
    np.testing.assert_allclose(speakers.filter(regex="^p_").sum(axis=1), 1, atol=1e-5)
    pathbench = pd.read_csv(out / "pathbench.csv")
    assert pathbench.to_dict("list") == {"speaker_id": [*found.index], "score": [*found.score]}
    agreement = json.loads((out / "agreement.json").read_text())
    right = (speakers.grade == speakers.label).mean()
    assert agreement["metrics"]["accuracy"]["value"] == pytest.approx(right, abs=1e-5)
    for name in ("speakers.csv", "recordings.csv", "agreement.json", "report.html"):
        assert "SYNTHETIC" in (out / name).read_text()
    assert "not a diagnosis" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["words", "vowels"])
def test_a_model_names_no_speaker_and_no_path(kind, request, tiny_checkpoint):
    fitted = request.getfixturevalue(kind)
    text = fitted.model.read_text()
    assert not any(speaker in text for speaker in fitted.rows.speaker)
    assert str(tiny_checkpoint.parent) not in text


def test_ranges_cover_the_training_speakers_and_the_controls(words):
    model = dysgrade.load_model(words.model.parent)
    trained = words.rows[~words.rows.speaker.isin(words.held_out)].drop_duplicates("speaker")
    sizes = trained.label.value_counts()
    assert [r["score"].speakers for r in model.class_ranges] == [*sizes[list(model.labels.classes)]]
    assert model.control_ranges["speaking_rate"].speakers == 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m: m.update(format_version=99), "Upgrade dysgrade"),
        (lambda m: m.pop("format_version"), "not a dysgrade model"),
        (lambda m: m.pop("grader"), "grader Field required"),
        (lambda m: m["grader"]["weights"].pop(), "differ in length"),
        (lambda m: m["grader"].update(intercept=float("nan")), "finite"),
        (lambda m: m["grader"].update(half_width=0), "positive"),
        (lambda m: m["labels"]["classes"].pop(), "differ in number"),
        (lambda m: m.update(revisions={}), "one revision"),
        (lambda m: m["features"].update(acoustics=["smell"]), "damaged"),
    ],
)
def test_a_malformed_model_is_a_clear_error(words, tmp_path, edit, message):
    model = json.loads(words.model.read_text())
    edit(model)
    (tmp_path / "model.json").write_text(json.dumps(model))
    with pytest.raises(UserError, match=message):
        dysgrade.load_model(tmp_path / "model.json")


def test_a_cut_or_absent_model_is_a_clear_error(words, tmp_path):
    with pytest.raises(UserError, match="There is no model"):
        dysgrade.load_model(tmp_path)
    (tmp_path / "model.json").write_bytes(words.model.read_bytes()[:500])
    with pytest.raises(UserError, match="not valid JSON"):
        dysgrade.load_model(tmp_path)


def test_the_checkpoint_must_be_the_models(words, tmp_path, tiny_checkpoint):
    def assess(checkpoint):
        return dysgrade.assess_arrays(TONE, RATE, words.model, text="a", checkpoint=checkpoint)

    with pytest.raises(UserError, match=r"local checkpoint.*--checkpoint"):
        assess(None)
    other = save_tiny_checkpoint(tmp_path / "a", initializer_range=0.1)
    with pytest.raises(UserError, match="would give other scores"):
        assess(other)
    shutil.copytree(tiny_checkpoint, tmp_path / "b")
    assert only(assess(tmp_path)).recordings == 1


def test_arrays_files_and_parts_of_a_file_agree(words, files, arrays, tmp_path):
    rows = own_rows(words)
    expected, texts = words.expected.score.iloc[-1], list(rows.text)
    assert only(files(list(rows.path), words.model, text=texts)).score == pytest.approx(expected)
    waves = [audio(path) for path in rows.path]
    stereo = [np.column_stack([wave, wave]) for wave in waves]
    assert only(arrays(stereo, words.model, text=texts)).score == pytest.approx(expected)

    session = save(tmp_path / "session.wav", np.concatenate(waves))
    edges = np.cumsum([0, *map(len, waves)]) / RATE
    parts = {"path": session, "speaker": "s", "text": texts, "start": edges[:-1], "end": edges[1:]}
    pd.DataFrame(parts).to_csv(tmp_path / "parts.csv", index=False)
    found = files(tmp_path / "parts.csv", words.model)
    assert only(found).score == pytest.approx(expected)

    dysgrade.write_assessment(found, tmp_path / "out")
    for row in read_csv(tmp_path / "out/recordings.csv").itertuples():
        grid = parselmouth.read(str(tmp_path / "out/textgrids" / row.textgrid))
        assert (grid.xmin, grid.xmax) == pytest.approx((row.start, row.end), abs=1e-4)
        count = call(grid, "Get number of intervals", 3)
        letters = [call(grid, "Get label of interval", 3, i + 1) for i in range(count)]
        assert "".join(letters) == re.sub("[^A-Z']", "", row.text.upper())
        begins = call(grid, "Get start time of interval", 1, 2)
        assert begins == pytest.approx(row.start + row.speech_start_s, abs=1e-4)


def test_one_word_is_graded_with_a_wider_interval(words, files):
    row = own_rows(words).iloc[0]
    speaker, usual = only(files(row.path, words.model, text=row.text)), words.expected.iloc[-1]
    assert speaker.grade and "1 of the usual 4" in speaker.notes
    assert speaker.score_high - speaker.score_low > usual.score_high - usual.score_low


def test_a_missing_task_widens_the_interval(vowels, files):
    rows, usual = own_rows(vowels).query("task != 'pa'"), vowels.expected.iloc[-1]
    speaker = only(files(list(rows.path), vowels.model, task=list(rows.task)))
    assert "/pa/" in speaker.notes
    assert speaker.score_high - speaker.score_low > usual.score_high - usual.score_low


@pytest.mark.parametrize(
    ("kind", "sound", "options", "reason"),
    [
        ("words", 0 * TONE, {"text": "a"}, "no usable recording (silent)"),
        ("words", NOISE, {"text": "a"}, "no speech was found"),
        ("words", "words", {"text": "да", "language": "en"}, "cannot spell"),
        ("words", "words", {"text": "ja", "language": "de-AT"}, "in 'de' and the model knows 'en'"),
        ("words", "vowels", {"task": "a"}, "grades prompted speech"),
        ("vowels", "words", {"text": "a"}, "are of prompted speech"),
        ("vowels", "vowels", {"task": "u"}, "are of /u/"),
        ("vowels", NOISE, {"task": "a"}, "no voice was found"),
        ("vowels", TONE, {"task": "a"}, "far outside"),
    ],
)
def test_no_grade_and_the_reason(kind, sound, options, reason, request, arrays, tmp_path):
    if isinstance(sound, str):
        sound = audio(own_rows(request.getfixturevalue(sound)).path.iloc[0])
    found = arrays(sound, request.getfixturevalue(kind).model, **options)
    speaker = only(found)
    assert reason in speaker.reason
    assert not speaker.grade and found.speakers.filter(regex="^score|^p_").isna().all(axis=None)
    assert found.recordings.score.isna().all()
    dysgrade.write_assessment(found, tmp_path)
    assert (tmp_path / "pathbench.csv").read_text() == "speaker_id,score\nspeaker,nan\n"
    assert "No grade" in (tmp_path / "report.html").read_text()


def test_without_a_model_both_kinds_are_measured_and_nothing_is_lost(words, files, tmp_path):
    word = own_rows(words).iloc[0]
    tones = [save(tmp_path / f"{hz}.wav", np.sin(2 * np.pi * hz * TIME) / 3) for hz in (110, 121)]
    tones.append(save(tmp_path / "100.wav", np.sin(2 * np.pi * 100 * TIME) / 3))
    rows = [
        {"path": word.path, "speaker": "007", "text": word.text},
        {"path": tones[0], "speaker": "007", "task": "/a/"},
        {"path": tones[1], "speaker": "007"},
        {"path": "", "speaker": "007", "text": "a"},
        {"path": "gone.wav", "speaker": "gone", "text": "a"},
        *({"path": p, "speaker": f"c{p.stem}", "task": "a", "control": "yes"} for p in tones),
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "manifest.csv", index=False)
    found = files(tmp_path)
    speakers = found.speakers.set_index("speaker")
    assert speakers.reason["007"] == "no model was given" and (speakers.grade == "").all()
    assert speakers.reason["gone"] == "no usable recording (missing)"
    assert speakers.loc["007", "a.f0"] == pytest.approx(110, rel=0.01)
    assert speakers.loc["007", "a.voice_breaks"] == 0  # and not the floor of a model's input
    assert speakers.speaking_rate["007"] > 0
    assert len(found.recordings) == len(rows) and (found.recordings.reason != "").sum() == 3
    band = found.ranges.set_index("measure").loc["a.f0", ["low", "mean", "high"]]
    assert list(band) == pytest.approx([110 / 1.21, 110, 110 * 1.21], rel=0.01)
    dysgrade.write_assessment(found, tmp_path / "out")
    assert "Your controls" in (tmp_path / "out/report.html").read_text()
    assert not (tmp_path / "out/pathbench.csv").exists()


def test_a_passage_is_aligned_whole_and_speech_beyond_its_prompt_is_flagged(words, arrays):
    rows = own_rows(words)
    once = np.concatenate([audio(path) for path in rows.path])
    passage, text = np.tile(once, 14), " ".join([*rows.text] * 14)
    assert len(passage) > 45 * RATE  # more than the encoder hears at once
    assert len(arrays(passage, None, text=text).takes[0].tiers["words"]) == len(text.split())
    # In a language without a recogniser, since the random one babbles.
    found = arrays([passage, once], None, text=[text, "no"], language="de")
    assert ["far longer" in flags for flags in found.recordings["flags"]] == [False, True]


def test_a_model_knows_the_length_of_its_prompts(words, vowels):
    known = [dysgrade.load_model(fitted.model).trained_on for fitted in (words, vowels)]
    assert [(each.median_words, each.most_words) for each in known] == [(1, 1), (0, 0)]
    assert [each.connected_share for each in known] == [0, None]


def with_connected_share(fitted, share):
    model = dysgrade.load_model(fitted.model)
    trained_on = model.trained_on.model_copy(update={"connected_share": share})
    return model.model_copy(update={"trained_on": trained_on})


@pytest.mark.parametrize(
    ("share", "counted", "unknown"),
    [(0, slice(2), "connected speech"), (0.99, slice(2, 3), "single words")],
)
def test_a_form_of_speech_that_the_model_does_not_know_counts_in_no_grade(
    words, arrays, share, counted, unknown
):
    rows, model = own_rows(words), with_connected_share(words, share)
    waves, texts = list(map(audio, rows.path)), list(rows.text)
    waves, texts = [*waves[:2], np.concatenate(waves)], [*texts[:2], " ".join(texts)]
    found, alone = (
        arrays(waves, model, text=texts),
        arrays(waves[counted], model, text=texts[counted]),
    )
    for column in ("score", "score_low"):
        assert getattr(only(found), column) == pytest.approx(getattr(only(alone), column), abs=0.01)
    assert found.recordings.score.count() == len(texts[counted])
    assert found.recordings.cer.notna().all() and unknown in only(found).notes

    del waves[counted], texts[counted]
    refused = only(arrays(waves, model, text=texts))
    assert not refused.grade and np.isnan(refused.score) and unknown in refused.reason
    for share_of_both in (0.5, None):
        assert only(arrays(waves, with_connected_share(words, share_of_both), text=texts)).grade


def test_a_passage_gets_the_mean_score_of_its_parts(words, arrays, monkeypatch):
    rows, model = own_rows(words), with_connected_share(words, 0.5)
    waves, texts = list(map(audio, rows.path)), list(rows.text)
    parts = list(map(Clip, waves, texts, strict=True))
    monkeypatch.setattr("dysgrade.assess.kinds.prompts.parts_of", lambda *_: parts)
    joined = only(arrays(np.concatenate(waves), model, text=" ".join(texts)))
    monkeypatch.undo()
    apart = only(arrays(waves, model, text=texts))
    assert (joined.score, joined.score_low) == pytest.approx((apart.score, apart.score_low))


def test_a_second_corpus_is_compared_by_label_or_by_score(words, files, tmp_path):
    speakers = sorted(set(words.rows.speaker[~words.rows.control]))[:5]

    def relabel(rows):
        labels = dict(zip(speakers, ["very_low", "HIGH", "mild", "", ""], strict=True))
        scores = dict(zip(speakers, [10, 90, 40, 60, np.nan], strict=True))
        return rows.assign(label=rows.speaker.map(labels), score=rows.speaker.map(scores))

    found = files(words.manifest(tmp_path, speakers, relabel), words.model)
    agreement, table = found.agreement, found.speakers.set_index("speaker").loc[speakers]
    assert (agreement["speakers"], agreement["with_class"], agreement["with_score"]) == (4, 3, 4)
    assert agreement["unknown_labels"] == ["mild"]
    values = {name: estimate["value"] for name, estimate in agreement["metrics"].items()}
    assert values["accuracy"] == (table.grade.iloc[[0, 1, 3]] == ["Very Low", "High", "Mid"]).mean()
    assert values["pearson"] == pytest.approx(table.score.corr(table.given_score))
    assert values["score_mae"] == pytest.approx((table.score - table.given_score).abs().mean())


@pytest.mark.parametrize("name", ["visit", "visit.dat", "visit.2027-01-05"])
def test_one_recording_is_read_whatever_its_name(vowels, files, tmp_path, name):
    path = shutil.copy(own_rows(vowels).query("task == 'a'").path.iloc[0], tmp_path / name)
    assert files(path, task="a").recordings.reason.tolist() == [""]


def test_scores_out_of_ten_give_only_a_correlation_and_say_why(words, files, tmp_path):
    speakers = sorted(set(words.rows.speaker[~words.rows.control]))[::4]
    manifest = words.manifest(tmp_path, speakers, lambda r: r.assign(label="", score=r.score / 10))
    found = files(manifest, words.model)
    assert list(found.agreement["metrics"]) == ["pearson"] and not found.agreement["with_class"]
    dysgrade.write_assessment(found, tmp_path / "out")
    for name in ("assessment.txt", "report.html", "agreement.json"):
        assert "plainly on another scale" in (tmp_path / "out" / name).read_text()


@pytest.mark.parametrize(("tag", "reason"), [("Dutch", "the speech is in 'nl'"), ("eng", "")])
def test_a_pathbench_folder_states_its_language_and_keeps_every_speaker(
    words, files, tmp_path, tag, reason
):
    row = own_rows(words).iloc[0]
    contents = {
        "wav.scp": f"u1 {row.path}\nu2 absent.wav",
        "utt2spk": "u1 heard\nu2 unheard",
        "text": f"u1 {row.text}\nu2 no",
        "language": tag,
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text + "\n")
    found = files(tmp_path, words.model, device="cpu")
    assert found.speakers.reason[0].partition(" and")[0] == reason
    dysgrade.write_assessment(found, tmp_path / "out")
    rows = [line.split(",") for line in (tmp_path / "out/pathbench.csv").read_text().split()[1:]]
    undefined = {speaker: np.isnan(float(score)) for speaker, score in rows}
    assert undefined == {"heard": bool(reason), "unheard": True}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "a", "device": "tpu"}, "device must be"),
        ({}, "needs either"),
        ({"text": "a", "task": "a"}, "not both"),
        ({"task": "y"}, "not a task"),
        ({"text": ["a", "b"]}, "one for each"),
        ({"text": "a", "start": 2, "end": 1}, "end after the start"),
        ({"text": "a", "start": float("nan")}, "must be seconds"),
    ],
)
def test_one_recording_needs_one_description(files, tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        files(save(tmp_path / "a.wav", TONE), **options)


def test_other_bad_input(files, arrays, tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        files(tmp_path / "absent.wav", text="a")
    with pytest.raises(UserError, match="gives them as columns"):
        files(tmp_path, text="a")
    for samples in (TONE.astype(np.int16), TONE[None], [0.1, 0.2]):
        with pytest.raises(UserError, match="must be floats"):
            arrays(samples, None, task="a")


def test_an_opus_file_is_measured(files, tmp_path):
    soundfile.write(tmp_path / "a.opus", TONE, RATE, "OPUS", format="OGG")
    assert files(tmp_path / "a.opus", task="a").speakers["a.f0"][0] == pytest.approx(220, abs=1)


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, dysgrade.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_large_report_says_what_it_leaves_out(words, files, tmp_path, monkeypatch):
    for module in (content, assessment_page):
        monkeypatch.setattr(module, "MOST_DETAILED", 2)
    monkeypatch.setattr(content, "MOST_SPECTROGRAMS", 2)
    monkeypatch.setattr(assessment_page, "MOST_LISTED", 6)
    speakers = sorted(set(words.rows.speaker))[:3]
    page = assessment_page.page(files(words.manifest(tmp_path, speakers), words.model))
    assert page.count("<image") == page.count('id="speaker-') == 2
    assert page.count("recordings.csv has the other 1.") == 2
    assert "The first 2 speakers" in page and all(speaker in page for speaker in speakers)


@pytest.fixture(scope="module")
def awkward(words, tmp_path_factory, tiny_checkpoint):
    folder = tmp_path_factory.mktemp("awkward")
    rows = own_rows(words).head(3).assign(speaker=AWKWARD, text=AWKWARD, label=AWKWARD)
    rows.to_csv(folder / "manifest.csv", index=False)
    found = dysgrade.assess_files(folder, words.model, checkpoint=tiny_checkpoint)
    dysgrade.write_assessment(found, folder / "out")
    return folder / "out"


def test_awkward_text_stays_text_in_the_tables(awkward):
    assert set(read_csv(awkward / "speakers.csv").speaker) == set(AWKWARD)
    assert set(read_csv(awkward / "recordings.csv").text) == set(AWKWARD)
    for table in awkward.glob("*.csv"):
        assert not re.search(r"(^|,)\"?=", table.read_text(), re.MULTILINE)
    assert len(list((awkward / "textgrids").glob("*.TextGrid"))) == 3


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.texts.add(data.strip())


def test_the_report_in_a_browser_is_self_contained_and_keeps_text_as_text(awkward, tmp_path):
    shown = chromium(tmp_path, "--dump-dom", (awkward / "report.html").as_uri())
    page = Page(shown.stdout)
    assert set(AWKWARD) <= page.texts
    assert "image" in page.tags and page.tags.isdisjoint({"script", "audio", "link", "iframe"})
    assert all(link.startswith(("#", "data:image/")) for link in page.links)
    assert "CONSOLE" not in shown.stderr  # a blocked request, or a malformed drawing


def test_the_printed_report_cautions_on_every_page(awkward, tmp_path):
    pages = printed(awkward / "report.html", tmp_path)
    assert 7 <= len(pages) <= 11  # the overview, two or three for each speaker, and the model
    assert all("not a diagnosis" in " ".join(page.extract_text().split()) for page in pages)
    assert sum(len(page.images) for page in pages) >= 3


def test_each_row_is_measured_in_its_own_language_and_languages_are_not_averaged(words, files):
    rows = own_rows(words).reset_index(drop=True)[["path", "speaker", "text"]]
    mixed = files(rows.assign(language=["en", "en", "Italian", "it"]), words.model)
    english = files(rows.head(2), words.model)
    assert sorted(mixed.recordings.language) == ["en", "en", "it", "it"]
    assert mixed.recordings.query("language == 'it'").score.isna().all()
    for column in ("score", "speaking_rate", "recordings"):
        assert mixed.speakers[column][0] == pytest.approx(english.speakers[column][0])
    assert "prompts in 'it' (2)" in only(mixed).notes

    visits = rows.assign(
        visit=["late", "late", "early", "early"], language=["it", "it", "en", "en"]
    )
    found = files(visits, words.model)
    assert found.speakers.visit.tolist() == ["late", "early"]
    assert "in 'it'" in found.speakers.reason[0] and found.speakers.grade[1]
    assert set(found.changes.verdict) == {"not comparable"}


@pytest.mark.parametrize(
    ("limits", "reason"), [({"snr_db": 200}, "quieter room"), ({"bandwidth_hz": 9000}, "telephone")]
)
def test_recordings_past_the_models_tolerance_get_no_grade(words, arrays, limits, reason):
    row, model = own_rows(words).iloc[0], dysgrade.load_model(words.model)
    strict = model.model_copy(update={"tolerated": model.tolerated.model_copy(update=limits)})
    padded = np.pad(audio(row.path), RATE // 2)
    speaker = only(arrays(padded + 1e-3 * np.resize(NOISE, len(padded)), strict, text=row.text))
    assert reason in speaker.reason and np.isnan(speaker.score) and speaker.speaking_rate > 0


def test_another_language_is_refused_only_where_none_was_stated(words, arrays):
    sound, text = audio(own_rows(words).path.iloc[0]), "Meine Schwester hält fünf Hühner"
    assert "--language" in only(arrays(sound, words.model, text=text)).reason
    assert only(arrays(sound, words.model, text=text, language="en")).recordings == 1
