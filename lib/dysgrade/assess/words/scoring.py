"""A word's score, which estimates listeners' rating of it, and whether it is marked as poorly said.

tests/benchmarks/words/scores.py fits and checks the constants.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from dysgrade.assess.words.hearing import Heard

BEST = 10.0
LONGEST_WORD = 10  # letters; few of the rated words have more
# Noise in a reverberant room defeats the CTC recogniser long before Whisper. It trails by more
# than this in one of twenty clean sentences.
WIDEST_GAP = 0.3

Terms = Mapping[str, np.ndarray]  # a value for each word


@dataclass(frozen=True)
class Rule:
    weights: Mapping[str, float]  # by term
    limit: float  # a word that scores less is marked
    # With no other word to go by, the recognisers doubt even a well-said one. A power under 1
    # lifts a small chance, and leaves little to a word that was not said.
    lone_power: float = 1.0

    def scores(self, terms: Terms) -> np.ndarray:
        """NaN for a word that one of this rule's recognisers did not score."""
        return BEST * expit(sum(weight * terms[name] for name, weight in self.weights.items()))

    def of_take(self, words: Sequence[Heard]) -> np.ndarray:
        return self.scores(terms_of(words, self.lone_power if len(words) == 1 else 1.0))


# A word gets the first that can score it.
RULES = {
    "both": Rule(
        {"constant": -0.84, "length": -0.9, "first": 0.73}
        | {"posterior": 1.15, "take_posterior": 1.2, "fit": 2.09, "take_fit": 1.54},
        limit=8.4,
        lone_power=0.38,
    ),
    "letters": Rule(
        {"constant": 0.56, "length": -1.35, "first": 0.57}
        | {"posterior": 1.91, "take_posterior": 2.86},
        limit=8.4,
        lone_power=0.35,
    ),
    "whisper": Rule(
        {"constant": -0.11, "length": -0.88, "first": 0.75} | {"fit": 2.4, "take_fit": 2.39},
        limit=8.55,
        lone_power=0.33,
    ),
}


def scores_and_marks(words: Sequence[Heard]) -> tuple[np.ndarray, np.ndarray]:
    """A score from 0 to 10 for each of a take's words, NaN where unheard, and the marks."""
    scores, marks = np.full(len(words), np.nan), np.zeros(len(words), dtype=bool)
    for rule in [RULES["whisper"]] if letters_drowned(words) else RULES.values():
        own, unscored = rule.of_take(words), np.isnan(scores)
        scores[unscored], marks[unscored] = own[unscored], own[unscored] < rule.limit
    return scores, marks


def letters_drowned(words: Sequence[Heard]) -> bool:
    """Whether the take's letters are heard so much worse than its words that they tell nothing."""
    terms = terms_of(words)
    return bool((terms["take_fit"] - terms["take_posterior"] > WIDEST_GAP).any())


def terms_of(words: Sequence[Heard], power: float = 1.0) -> Terms:
    """What a rule may weigh. The take's means are over the words that were attempted."""
    terms = {
        "constant": np.ones(len(words)),
        "length": np.log([min(len(word.word), LONGEST_WORD) for word in words]),
        # Whisper predicts each word from those before it, and so expects the first least.
        "first": np.arange(len(words)) == 0,
        "posterior": np.array([word.posterior for word in words]) ** power,
        "fit": np.sqrt([word.fit for word in words]) ** power,
    }
    for name in ("posterior", "fit"):
        known = terms[name][np.isfinite(terms[name])]
        terms[f"take_{name}"] = np.full(len(words), known.mean() if len(known) else np.nan)
    return terms
