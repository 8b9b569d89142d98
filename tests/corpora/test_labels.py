from math import nan
from pathlib import Path

import numpy as np
import pytest

from dysgrade.corpora.labels import merged_limits, resolve_labels, select_speech
from dysgrade.corpora.records import Corpus, Recording, Speaker, Visit, with_recordings
from dysgrade.errors import UserError
from dysgrade.studies.settings import Labels

THREE = ("mild", "moderate", "severe")


def resolved(labels=(), scores=(), own=(), **settings):
    count = max(len(labels), len(scores))
    pairs = zip(labels or [""] * count, scores or [nan] * count, strict=True)
    speakers = [Speaker(f"s{n}", (Visit(*pair),)) for n, pair in enumerate(pairs)]
    corpus = Corpus(
        Path(), (*speakers, Speaker("c", (Visit("healthy"),), control=True)), classes=own
    )
    corpus = resolve_labels(corpus, Labels(**settings))
    assert corpus.speakers[-1].visit.label == ""
    return corpus.classes, [speaker.visit.label for speaker in corpus.speakers[:-1]]


def test_where_the_order_comes_from():
    assert resolved(["A", "b"], own=("a", "b"), classes=("B", "a")) == (("B", "a"), ["a", "B"])
    assert resolved(["a", "b"], [1, 2], own=("b", "a"))[0] == ("b", "a")
    assert resolved(["10", "9", "9.0"], [1, 2, 2]) == (("9", "10"), ["10", "9", "9"])
    assert resolved(["a", "c", "b"], [9, 5, 1])[0] == ("b", "c", "a")


def test_no_labels_means_no_classes():
    assert resolved(["", ""], classes=THREE) == ((), ["", ""])


def test_a_score_at_a_limit_is_in_the_upper_class():
    classes, labels = resolved(scores=[6.49, 6.5, 8, nan], limits=(6.5, 8))
    assert classes == ("under 6.5", "6.5 to under 8", "8 or more")
    assert labels == [*classes, ""]


def test_merged_limits_cut_scores_into_the_merged_classes():
    rng = np.random.default_rng(0)
    for _ in range(50):
        merge = {a: b for a, b in zip("abcd", "bcde", strict=True) if rng.random() < 0.4}
        settings = {"classes": tuple("abcde"), "limits": (2, 4, 6, 8), "merge": merge}
        scores = rng.integers(0, 10, 20).tolist()
        classes, labels = resolved(scores=scores, **settings)
        ranks = np.digitize(scores, merged_limits(Labels(**settings)))
        assert labels == [classes[rank] for rank in ranks]


def test_merging():
    merge = {"Mild": "light", "moderate": "Light"}
    classes, labels = resolved(THREE, own=THREE, merge=merge)
    assert (classes, labels) == (("Light", "severe"), ["Light", "Light", "severe"])
    after = resolved(THREE, classes=("mild", "severe"), merge={"moderate": "severe"})
    assert after[1] == ["mild", "severe", "severe"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": THREE}, r"labels\.classes"),
        ({"labels": ["a", "b"], "scores": [1, 1]}, r"labels\.classes"),
        ({"scores": [1, 2]}, r"labels\.limits"),
        ({"labels": ["mlid"], "classes": THREE}, r"'mlid' \(speaker s0\)"),
        ({"labels": THREE, "classes": ("a", "A")}, "twice"),
        ({"scores": [1], "classes": THREE, "limits": (1,)}, "2 rising scores"),
        ({"scores": [1], "limits": (2, 1)}, "rising"),
        ({"labels": THREE, "scores": [9, 5, 1], "own": THREE, "limits": (3, 7)}, "low scores"),
        ({"labels": THREE, "own": THREE, "merge": {"mild": "severe"}}, "neighbours"),
        ({"labels": THREE, "own": THREE, "merge": {"mid": "mild"}}, "names mid"),
        ({"labels": THREE, "own": THREE, "merge": {"mild": "severe", "severe": "mild"}}, "circle"),
    ],
)
def test_faults_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        resolved(**arguments)


def test_a_study_takes_its_own_rows_and_counts_the_rest():
    rows = [("a", "It's  late!", ""), ("a", "it's late", ""), ("b", "", "i"), ("a", "", "")]
    recordings = tuple(Recording(str(n), Path(str(n)), *row) for n, row in enumerate(rows))
    corpus = Corpus(Path(), with_recordings((Speaker("a"), Speaker("b")), recordings))
    words = select_speech(corpus, "prompts")
    assert [r.prompt for r in words.recordings] == ["it's late"] * 2
    assert [s.speaker for s in words.speakers] == ["a"]
    assert [e.path.name for e in words.exclusions] == ["3"]
    assert words.notes[0].startswith("1 recordings of vowels")
    assert [r.prompt for r in select_speech(corpus, "vowels").recordings] == ["i"]
    with pytest.raises(UserError, match="use the study 'words'"):
        select_speech(words, "vowels")
