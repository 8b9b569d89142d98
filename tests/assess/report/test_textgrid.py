import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from dysgrade.assess.report.textgrid import file_names, textgrid
from dysgrade.assess.words.hearing import hear
from dysgrade.assess.words.placing import scored_words, word_tiers


def read_by_praat(text, folder, tier):
    (folder / "a.TextGrid").write_text(text, encoding="utf-8")
    grid = parselmouth.read(str(folder / "a.TextGrid"))
    return [
        tuple(
            call(grid, f"Get {x} of interval", tier, i + 1)
            for x in ("start time", "end time", "label")
        )
        for i in range(call(grid, "Get number of intervals", tier))
    ]


def test_letters_last_until_the_next_symbol(tmp_path):
    frames = np.array([(0, 1), (5, 6), (10, 12), (20, 25)])
    row = {"prompt": "ДА I", "letter_frames": frames, "letter_scores": np.zeros(4)}
    heard = hear("Да, I", "ru", "ДА I", None, row, None)
    text = textgrid(word_tiers(heard, scored_words(heard, 0.5, "ru"), 0.5), 10, 2)
    assert read_by_praat(text, tmp_path, 3)[-2] == (10.9, 11, "I")
    words = [(10, 10.5, ""), (10.5, 10.7, "ДА"), (10.7, 10.9, ""), (10.9, 11, "I"), (11, 12, "")]
    assert read_by_praat(text, tmp_path, 1) == words
    assert read_by_praat(text, tmp_path, 2)[1:3] == [(10.5, 10.6, "Д"), (10.6, 10.7, "А")]  # noqa: RUF001


@pytest.mark.parametrize("seed", range(5))
def test_any_tier_tiles_the_recording(seed, tmp_path):
    edges = np.sort(np.random.default_rng(seed).uniform(0, 1.2, 2 * seed)).reshape(-1, 2).tolist()
    text = textgrid({"t": [(a, b, 'say "x"') for a, b in edges]}, 3, 1)
    starts, ends, labels = zip(*read_by_praat(text, tmp_path, 1), strict=True)
    assert (*starts, 4) == (3, *ends)
    assert labels.count('say "x"') == sum(a < 1 for a, _ in edges)


def test_file_names_are_distinct_and_stay_in_their_folder():
    names = file_names(["a/b", "A/B", "a_b_2", "../..", "..", "é" * 300, "é" * 301])
    assert len({name.casefold() for name in names}) == 7
    assert all("/" not in n and n[0] != "." and len(n.encode()) < 200 for n in names)
