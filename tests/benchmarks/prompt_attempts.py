"""How untidy takes move a score: python -m benchmarks.prompt_attempts DATA [--speakers N]

DATA holds `speechocean`, `speech-commands`, `pvqd` and `rooms`. Only speakers who had no part in
setting the thresholds are used. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import dysgrade
from benchmarks import untidy_prompts as made
from dysgrade.audio.clip import SAMPLE_RATE

MODEL = Path(__file__).parents[2] / "results" / "speechocean" / "model.json"
TUNED_ON_SENTENCES = {"0036", "0560", "1027", "2430", "9600", "9609", "9643", "9646"}
TUNED_ON_SENTENCES |= {"0813", "0960", "1012", "1309", "1336", "2036", "2244", "4005"}
TUNED_ON_SENTENCES |= {"9616", "9630", "9634", "9645"}
TUNED_ON_PASSAGES = {"BL02", "NYU1022", "PT011", "PT046", "PT084", "PT117"}
TUNED_ON_WORDS = slice(0, 28, 2)  # of the sorted speakers
OVERLAP_S = 0.2  # of the example; the speech's own margins come to less

SENTENCES = (
    made.clean,
    made.severe,
    made.go_first,
    made.talk_around,
    made.said_twice,
    made.spoken_only,
    made.failed,
    made.cut_early,
    made.cut_midway,
    made.one_cut,
    made.shifted,
)
FURTHER = (made.halting, made.noisy, made.remark_after, made.severe_repeat, made.example_first)
WORDS = (made.clean_words, made.severe_words, made.repeated_words)
PASSAGES = (made.clean_passage, made.repeated_passage)


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    count: int
    most: float | None = None

    @property
    def missed(self):
        return self.most is not None and not self.value <= self.most

    def __str__(self):
        target = "" if self.most is None else f"  at most {self.most:g}"
        return (
            f"{self.name:<58}{self.value:7.2f} of {self.count:<5}{target}{' MISSED' * self.missed}"
        )


def speakers_of(data, most):
    """For each corpus, speakers spread evenly over its ratings."""
    lines = (data / "speechocean" / "spk2score").read_text().splitlines()
    rated = sorted(map(str.split, lines), key=lambda pair: float(pair[1]))
    talkers = sorted(set(made.commands(data).speaker))
    patients = made.pvqd(data).query("score >= 2").sort_values("score", kind="stable").index
    groups = (
        [speaker for speaker, _ in rated if speaker not in TUNED_ON_SENTENCES],
        [speaker for speaker in talkers if speaker not in talkers[TUNED_ON_WORDS]],
        [speaker for speaker in patients if speaker not in TUNED_ON_PASSAGES],
    )
    spread = (np.linspace(0, len(g) - 1, min(most or len(g), len(g))).round() for g in groups)
    return [[g[int(i)] for i in chosen] for g, chosen in zip(groups, spread, strict=True)]


def through_assess(takes, assessor):
    """The speaker's score, and each take's reason to be left out, measured span and flags."""
    found = assessor.assess_arrays(
        [take.audio for take in takes], SAMPLE_RATE, text=[take.text for take in takes]
    )
    rows = found.recordings.sort_values("recording", key=lambda names: names.astype(int))
    spans = rows.reindex(columns=["reason", "speech_start_s", "speech_end_s", "flags"]).fillna(
        {"reason": "", "flags": ""}
    )
    return found.speakers.score.iloc[0], list(spans.itertuples(index=False))


def outcomes(sources, speaker, conditions, assess):
    """A row per take."""
    for condition in conditions:
        takes = made.session(sources, speaker, condition)
        score, spans = assess(takes)
        for take, (reason, start, end, flags) in zip(takes, spans, strict=True):
            first, last = np.divide(take.foreign or (np.nan, np.nan), SAMPLE_RATE)
            yield {
                "speaker": speaker,
                "condition": condition.__name__,
                "score": score,
                "left_out": bool(reason),
                "abandoned": "abandoned" in flags,
                "trimmed": "not measured" in flags,
                "added": take.foreign is not None,
                "other_scored": not reason
                and np.minimum(end, last) - max(start, first) > OVERLAP_S,
            }


def figures(table):
    scores = table.groupby(["speaker", "condition"]).score.first().unstack()
    takes = dict(list(table.groupby("condition")))
    scores = scores.loc[takes["clean"].speaker.unique()]

    def share(name, values, most=None):
        return Figure(f"{name}, %", 100 * values.mean(), len(values), most)

    for name in ("go_first", "talk_around", "said_twice", "failed", "remark_after"):
        if name in takes:
            moved = (scores[name] - scores["spoken_only" if name == "failed" else "clean"]).abs()
            yield Figure(f"{name}: mean move of the score", moved.mean(), moved.count(), 0.15)
    for name in ("cut_early", "cut_midway", "one_cut"):
        yield share(f"{name}: scores raised", scores[name] > scores.clean, 0)
        moved = (scores[name] - scores.clean).dropna()
        yield Figure(f"{name}: highest move of a graded speaker", moved.max(), len(moved))
        yield Figure(f"{name}: mean move of a graded speaker", moved.mean(), len(moved))
    yield share("shifted: speakers graded", scores.shifted.notna(), 0)
    yield share("severe: scores that did not fall", scores.severe >= scores.clean, 0)
    yield share("severe: speakers with no grade", scores.severe.isna())
    limits = {"clean": 0.5, "clean_words": 0.5, "clean_passage": 0.5, "noisy": None}
    for name, most in (limits | {"severe": 2, "severe_words": 2, "halting": 2}).items():
        if name in takes:
            yield share(f"{name}: takes left out", takes[name].left_out, most)
            yield share(f"{name}: takes abandoned", takes[name].abandoned)
            yield share(f"{name}: takes trimmed", takes[name].trimmed)
    for name in ("repeated_words", "repeated_passage", "severe_repeat", "example_first"):
        if name in takes:
            both = takes[name].query("added")
            yield share(f"{name}: example scored", both.other_scored, 2)
            yield share(f"{name}: takes left out", both.left_out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--speakers", type=int, help="of each corpus (default: all)")
    parser.add_argument("--further", action="store_true", help="add stops, noise and more repeats")
    parser.add_argument("--model", type=Path, default=MODEL)
    options = parser.parse_args()
    sources = made.Sources(options.data)
    assess = partial(through_assess, assessor=dysgrade.Assessor(options.model))
    plans = (SENTENCES + FURTHER * options.further, WORDS, PASSAGES)
    rows = [
        row
        for speakers, conditions in zip(
            speakers_of(options.data, options.speakers), plans, strict=True
        )
        for speaker in speakers
        for row in outcomes(sources, speaker, conditions, assess)
    ]
    found = list(figures(pd.DataFrame(rows)))
    print(*found, sep="\n")
    return any(figure.missed for figure in found)


if __name__ == "__main__":
    sys.exit(main())
