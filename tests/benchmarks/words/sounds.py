"""Weak sounds against experts' marks: python -m benchmarks.words.sounds DATA

The criterion, for phones and for classes separately, on the held-out speakers' sounds that occur
at least ten times. The exit status is 1 if either misses any part.

1. Faults correlate at least 0.7 with the experts'.
2. They tell more than the speaker's level and what is hard for everybody. For each sound, both
   are regressed on the speaker's mean fault by the recognisers and by the experts. What is left
   correlates at least 0.3, and its 95 % interval over speakers lies above 0.
3. The experts find more fault with at least 75 % of the sounds that are named weak than with the
   same speaker's sounds on average.
"""

import sys
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from benchmarks.words.ratings import experts_faults, from_command_line, interval, takes_of
from dysgrade.assess.words.placing import scored_words
from dysgrade.assess.words.sounds import sounds_of

LEAST_R, LEAST_PARTIAL_R, LEAST_CONFIRMED = 0.7, 0.3, 0.75
FEWEST_SPEAKERS = 8  # of a sound, to regress it


def both_ways(rated):
    """One speaker's words with the recognisers' faults, and with the experts'."""
    ours = [word for take in takes_of(rated) for word in scored_words(take, 0, "en")]
    theirs = []
    for word, row in zip(ours, rated.itertuples(), strict=True):
        phones = [phone for phone, _ in word.phones]
        faults = zip(phones, experts_faults(row, phones), strict=True)
        theirs.append(replace(word, phones=tuple(x for x in faults if np.isfinite(x[1]))))
    return ours, theirs


def cells(words, apart=False):
    """A row for each speaker's sound. If `apart`, each side has every second sentence."""
    rows = []
    for speaker, rated in words.groupby("speaker"):
        ours, theirs = both_ways(rated)
        if apart:
            odd = pd.factorize(rated.recording)[0] % 2 == 1
            ours, theirs = list(compress(ours, odd)), list(compress(theirs, ~odd))
        experts = {each.sound: each.fault for each in sounds_of(theirs)}
        usual = [np.mean([f for word in way for _, f in word.phones]) for way in (ours, theirs)]
        rows += [
            (speaker, each.level, each.sound, each.weak, each.fault, experts[each.sound], *usual)
            for each in sounds_of(ours)
            if each.sound in experts
        ]
    columns = ["speaker", "level", "sound", "weak", "ours", "theirs", "our_mean", "their_mean"]
    return pd.DataFrame(rows, columns=columns)


def partial_r(table):
    values, left = table[["ours", "theirs", "our_mean", "their_mean"]].to_numpy(), []
    for own in table.groupby("sound").indices.values():
        if len(own) >= FEWEST_SPEAKERS:
            faults, levels = values[own, :2], np.column_stack([np.ones(len(own)), values[own, 2:]])
            left.append(faults - levels @ np.linalg.lstsq(levels, faults)[0])
    return np.corrcoef(np.vstack(left).T)[0, 1]


def check(table):
    """Print one level's figures, and say whether they meet the criterion."""
    r, partial = table.ours.corr(table.theirs), partial_r(table)
    low, high = interval(table, partial_r)
    worse = table.theirs > table.their_mean
    print(f"  {len(table)} sounds of {table.speaker.nunique()} speakers, r {r:.2f}")
    print(f"  beyond the speaker and the sound, r {partial:.2f} ({low:.2f} to {high:.2f})")
    print(f"  confirmed: {worse[table.weak].sum()} of {table.weak.sum()} named weak", end="")
    print(f", and {worse[~table.weak].mean():.0%} of the rest")
    confirmed = worse[table.weak].mean()
    return r >= LEAST_R and partial >= LEAST_PARTIAL_R and low > 0 and confirmed >= LEAST_CONFIRMED


def main():
    _, words = from_command_line(__doc__)
    met = []
    for level, table in cells(words[words.held_out]).groupby("level"):
        print(level)
        met.append(check(table))
    for level, table in cells(words[words.held_out], apart=True).groupby("level"):
        print(f"{level}, against the experts' marks on other sentences (no criterion)")
        check(table)
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
