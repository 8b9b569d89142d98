import math

import pytest

from dysgrade.corpora.layouts import read_corpus, recognise_layout
from dysgrade.corpora.user.manifest import read_manifest
from dysgrade.errors import UserError


def corpus_of(folder, text, files=()):
    folder.mkdir(exist_ok=True)
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    (folder / "manifest.csv").write_text(text, encoding="utf-8")
    return read_manifest(folder)


def test_every_column(tmp_path):
    corpus = corpus_of(
        tmp_path,
        "path,speaker,text,task,start,end,label,score,control,age,sex,ward\n"
        "x.wav,007,Good  day,,1,2.5,Mild,6.1,no,61,Female,3\n"
        "x.wav,007,,/A/,3,,mild,6.1,,,,3\n"
        "y.wav,C1,,Pa-Ta-Ka,,,,,TRUE,,m,3\n",
    )
    word, vowel, train = corpus.recordings
    assert (word.path, word.text, word.start, word.end) == (tmp_path / "x.wav", "Good day", 1, 2.5)
    assert (vowel.task, train.task) == ("a", "pataka")
    assert [r.recording for r in corpus.recordings] == ["007/x@1.000-2.500", "007/x@3.000", "C1/y"]
    patient, control = corpus.speakers
    assert (patient.visit.label, patient.visit.score, patient.visit.age, patient.sex) == (
        "Mild",
        6.1,
        61,
        "f",
    )
    assert (patient.control, control.control) == (False, True)
    assert math.isnan(word.score)
    assert corpus.notes == ("Columns that are not used: ward.",)


def test_scores_that_vary_rate_recordings(tmp_path):
    corpus = corpus_of(tmp_path, "path,speaker,score\na,1,4\nb,1,7\nc,2,9\n")
    assert [r.score for r in corpus.recordings] == [4, 7, 9]
    assert [s.visit.score for s in corpus.speakers] == [5.5, 9]


@pytest.mark.parametrize(
    "prefix", ["audio/", "audio\\", ".\\AUDIO\\", "C:\\Users\\me\\study\\audio\\", "{root}/audio/"]
)
def test_paths_from_any_system(tmp_path, prefix):
    files = ["audio/p 1/e\u0301.WAV", "audio/p2/e\u0301.WAV"]
    prefix = prefix.format(root=tmp_path)
    text = f"path,speaker\n{prefix}p 1\\\u00e9.wav,1\n{prefix}p2/\u00e9.wav,2\n"
    for recording, file in zip(corpus_of(tmp_path, text, files).recordings, files, strict=True):
        assert recording.path.samefile(tmp_path / file)


def test_two_windows_files_never_become_one(tmp_path):
    corpus = corpus_of(tmp_path, "path,speaker\nQ:\\s\\1\\a.wav,1\nQ:\\s\\2\\a.wav,2\n", ["a.wav"])
    assert not any(recording.path.exists() for recording in corpus.recordings)


def test_ids_survive_moving_and_encoding(tmp_path):
    before = corpus_of(tmp_path / "old", "path,speaker\nv/a.wav,1\nw/a.wav,1\nw/a.m4a,1\n")
    after = corpus_of(tmp_path / "new", "path,speaker\nv/a.flac,1\nw/a.flac,1\nw/a.m4a,1\n")
    names = [r.recording for r in before.recordings]
    assert names == [r.recording for r in after.recordings]
    assert len(set(names)) == 3


def test_nothing_is_dropped_or_joined_silently(tmp_path):
    corpus = corpus_of(tmp_path, "path,speaker,task\na,P1,a\na,p1,a\n,P1,a\nb,P1,hum\n")
    assert [s.speaker for s in corpus.speakers] == ["P1"]
    reasons = [exclusion.reason for exclusion in corpus.exclusions]
    assert reasons == ["repeated: line 3 is line 2", "missing: line 4 has no path"]
    assert "hum" in corpus.notes[0] and "P1 and p1" in corpus.notes[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label\na,1,mild\nb,1,severe", r"1 has 'mild' \(line 2\) and 'severe' \(line 3\)"),
        ("control\na,1,yes\nb,1,no", "conflicting values of 'control'"),
        ("control\na,1,maybe", r"'maybe' \(line 2\)"),
        ("sex\na,1,2", r"'2' \(line 2\)"),
        ("text\na,,yes", "line 2: no speaker"),
        ("text\na,1,yes\na,1,no", "lines 2 and 3"),
        ("start,end\na,1,2,1", "line 2: start and end"),
        ("text", "no rows"),
        ("start\na,1,#REF!", r"'#REF!' \(line 2\)"),
        ('end\na,1,2.5\nb,1,"1,200"', r"'1,200' \(line 3\), which may be in thousands"),
        ("text\na,#N/A,yes", "line 2: no speaker"),
        ("text\na,P1,yes\nb,NA,yes", "line 3: no speaker, only 'NA'"),
        ("age\na,1,999", "years from 0 to 120"),
        ("severity,grade\na,1,mild,2", "could each be the label"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        corpus_of(tmp_path, f"path,speaker,{text}\n")


def test_a_folder_needs_exactly_one_manifest(tmp_path):
    with pytest.raises(UserError, match="dysgrade init"):
        read_manifest(tmp_path)
    (tmp_path / "manifest.xlsx").touch()
    with pytest.raises(UserError, match="Give the one to read"):
        corpus_of(tmp_path, "path,speaker\na,1\n")


def test_real_manifest(real_data):
    corpus = read_manifest(real_data / "speech-commands")
    assert (len(corpus.recordings), len(corpus.speakers)) == (540, 54)
    assert all(recording.path.is_file() for recording in corpus.recordings)


@pytest.mark.parametrize(
    "text",
    [
        "File,Patient,Prompt,Severity,Intelligibility (%),Age,Gender,Start,End\n"
        "a.wav,P1,water,mild,85%,67y,F,0:05,1:05",
        "file_name;Spk ID;Transcript;Grade (0-4);Rating;Age (years);Sex (M/F);start_ms;End time\n"
        "a.wav;P1;water;mild;85,0 %;67 yrs;female;5000;65 s",
    ],
)
def test_headers_and_units_as_people_type_them(tmp_path, text):
    corpus = corpus_of(tmp_path, text)
    (recording,), (one,) = corpus.recordings, corpus.speakers
    assert (recording.recording, recording.text) == ("P1/a@5.000-65.000", "water")
    assert (one.visit.label, one.visit.score, one.visit.age, one.sex) == ("mild", 85, 67, "f")


def test_a_columns_own_name_wins(tmp_path):
    corpus = corpus_of(tmp_path, "path,file,speaker,label,severity\na,b,1,mild,3\n")
    assert (corpus.recordings[0].path.name, corpus.speakers[0].visit.label) == ("a", "mild")


@pytest.mark.parametrize("gap", ["#N/A", "NA", "n/a", "NULL", "NaN", "#REF!", "-", "?"])
def test_no_value_is_no_class_and_no_prompt(tmp_path, gap):
    corpus = corpus_of(tmp_path, f"path,speaker,text,label,score,sex\na,1{f',{gap}' * 4}\n")
    (one,) = corpus.speakers
    assert (corpus.recordings[0].text, one.visit.label, one.sex) == ("", "", "")
    assert math.isnan(one.visit.score)
    assert all(f"{gap} is read as empty (line 2)" in note for note in corpus.notes)
    assert len(corpus.notes) == 3


def test_words_and_initials_are_no_gaps(tmp_path):
    corpus = corpus_of(tmp_path, "path,speaker,text,label\na,NA,null,none\nb,JB,None,None\n")
    assert [(r.speaker, r.text) for r in corpus.recordings] == [("JB", "None"), ("NA", "null")]
    assert [s.visit.label for s in corpus.speakers] == ["None", "none"]
    assert len(corpus_of(tmp_path, "path,speaker\nNA_a.wav,NA\nb.wav,P1\n").speakers) == 2


def test_what_cannot_be_seen_makes_no_second_speaker_or_class(tmp_path):
    rows = "a,P1,mild,F\nb,P1\u200b,Mild.,f.\nc,\uff30\uff11,mild\0,\n"
    (one,) = corpus_of(tmp_path, f"path,speaker,label,sex\n{rows}").speakers
    assert (one.speaker, one.visit.label, one.sex) == ("P1", "mild", "f")


def test_joined_files_repeat_their_header(tmp_path):
    corpus = corpus_of(tmp_path, "path,speaker\na,1\nPath,Speaker\nb,2\n")
    assert [s.speaker for s in corpus.speakers] == ["1", "2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('path,speaker\na.wav,P1\nb.wav,""""\n', "line 3: no speaker"),
        ("File,ID,Patient\na.wav,1,Yes\nb.wav,2,No\n", "'patient' holds no, yes"),
    ],
)
def test_a_doubtful_speaker_is_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        corpus_of(tmp_path, text)


def for_a_study(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return read_corpus(recognise_layout(folder), folder, folder / "unpacked")


@pytest.mark.parametrize(
    "files",
    [
        {"manifest.csv": "path,speaker,start\na.wav,P1,\n./a.wav,P2,0\n"},
        {"wav.scp": "u1 a.wav\nu2 a.wav\n", "utt2spk": "u1 P1\nu2 P2\n"},
    ],
)
def test_a_study_refuses_one_file_under_two_speakers(tmp_path, files):
    with pytest.raises(UserError, match="to both P1 and P2"):
        for_a_study(tmp_path, files)


def test_two_speakers_may_have_their_own_parts_of_a_file(tmp_path):
    text = "path,speaker,start,end\na.wav,P1,0,1\na.wav,P2,1,2\n"
    corpus = for_a_study(tmp_path, {"manifest.csv": text})
    assert [(r.speaker, r.start) for r in corpus.recordings] == [("P1", 0), ("P2", 1)]


def test_a_sentences_number_is_no_prompt_and_a_paths_quotes_are_no_part_of_it(tmp_path):
    corpus = corpus_of(tmp_path, 'File,Patient,Sentence,Prompt\n"""a.wav""",P1,3,Go home\n')
    assert [(r.path.name, r.text) for r in corpus.recordings] == [("a.wav", "Go home")]
    assert any("'sentence' holds only numbers" in note for note in corpus.notes)
