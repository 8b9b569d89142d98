"""Fit and check the word scores: python -m benchmarks.words.scores DATA

It reads the stores of the run `speechocean`. The rules are chosen and fitted on half of its
speakers, and the package's own are checked on the other half. The exit status is 1 if those are
not the fitted ones, or if the rule for both recognisers misses a target.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.model_selection import GroupKFold

from benchmarks.words import other_speech
from benchmarks.words.ratings import from_command_line, interval, takes_of
from dysgrade.assess.words.scoring import RULES, Rule, terms_of

RIGHT, WRONG = 9.5, 6.0  # the experts' rating: from, and under
LEAST_R, MOST_RIGHT_MARKED, LEAST_WRONG_MARKED = 0.53, 0.12, 0.75
LONE_MARKED = 0.1  # of healthy speakers' single words
RECOGNISERS = {"both": ["posterior", "fit"], "letters": ["posterior"], "whisper": ["fit"]}


def candidates(own):
    means = [f"take_{name}" for name in own]
    added = ([], ["length"], ["length", *means], ["length", *means, "first"])
    return [["constant", *own, *further] for further in added]


def with_terms(words):
    terms = pd.concat([pd.DataFrame(terms_of(take)) for take in takes_of(words)]).astype(float)
    return words.join(terms.set_axis(words.index))


def least_squares_rule(words, names):
    def rule(weights):
        return Rule(dict(zip(names, weights.tolist(), strict=True)), np.nan)

    found = least_squares(lambda w: rule(w).scores(words) - words.accuracy, np.zeros(len(names)))
    return rule(found.x.round(2))


def cross_validated_r(words, names):
    scores = np.zeros(len(words))
    for train, test in GroupKFold(5).split(words, groups=words.speaker):
        scores[test] = least_squares_rule(words.iloc[train], names).scores(words.iloc[test])
    return np.corrcoef(scores, words.accuracy)[0, 1]


def figures(words):
    """Pearson's r, and the shares of right and of wrong words that are marked."""
    marked = words.marked
    shares = marked[words.accuracy >= RIGHT].mean(), marked[words.accuracy < WRONG].mean()
    return np.array([words.score.corr(words.accuracy), *shares])


def fitted_rule(words, own, lone_words):
    """The best candidate, with the limit that leaves both targets the same share of room."""
    names = max(candidates(own), key=lambda names: cross_validated_r(words, names))
    rule = least_squares_rule(words, names)
    scored = words[["accuracy"]].assign(score=rule.scores(words))

    def room_used(limit):
        _, right, wrong = figures(scored.assign(marked=scored.score < limit))
        return max(right / MOST_RIGHT_MARKED, (1 - wrong) / (1 - LEAST_WRONG_MARKED))

    rule = replace(rule, limit=min((np.arange(120, 200) / 20).tolist(), key=room_used))
    for power in (np.arange(100, 0, -1) / 100).tolist():
        rule = replace(rule, lone_power=power)
        if np.mean([rule.of_take(take) < rule.limit for take in lone_words]) <= LONE_MARKED:
            break
    return rule


def check(words):
    """Print each of the package's rules' figures, and say whether the first meets the targets."""
    found, takes = {}, takes_of(words)
    for name in RULES:
        scored = words[["speaker", "accuracy"]].assign(**other_speech.judged(takes, name))
        found[name] = figures(scored)
        bounds = interval(scored, figures)
        titles = ("r", "right words marked", "wrong words marked")
        for title, value, (low, high) in zip(titles, found[name], bounds.T, strict=True):
            print(f"{name:<9}{title:<22}{value:.3f} ({low:.3f} to {high:.3f})")
        own = scored[["accuracy", "score"]]
        within = own - own.groupby(scored.speaker).transform("mean")
        print(f"{name:<9}{'r within a speaker':<22}{within.score.corr(within.accuracy):.3f}")
    r, right, wrong = found["both"]
    return r >= LEAST_R and right <= MOST_RIGHT_MARKED and wrong >= LEAST_WRONG_MARKED


def main():
    data, words = from_command_line(__doc__)
    words = with_terms(words)
    lone = other_speech.heard(other_speech.single_words(data, other_speech.FIT_TALKERS), "en")
    fit = {n: fitted_rule(words[~words.held_out], own, lone) for n, own in RECOGNISERS.items()}
    print(*fit.items(), sep="\n")
    if fit != RULES:
        print("These are not the rules in assess/words/scoring.py.")
    return not check(words[words.held_out]) or fit != RULES


if __name__ == "__main__":
    sys.exit(main())
