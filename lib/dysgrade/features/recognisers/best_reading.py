"""The reading of a prompt that fits a CTC recogniser's posteriors best."""

from collections.abc import Sequence

import numpy as np


def best_ways(
    log_posteriors: np.ndarray, stretches: Sequence[Sequence[Sequence[int]]], blank: int
) -> list[int]:
    """For each stretch, which of its ways lies on the likeliest path; the first, if none fits.

    A way is tokens, and ends with one that starts no way. One Viterbi pass covers all the ways side
    by side, so the cost grows with their sum, and not with the number of whole readings.
    """
    # A chain of states for each way: a blank before each token. A last chain is the final blank.
    chains = [[s for token in way for s in (blank, token)] for ways in stretches for way in ways]
    tokens = np.concatenate([*chains, [blank]])
    lengths = np.array([*map(len, chains), 1])
    starts = lengths.cumsum() - lengths
    counts = np.array([len(ways) for ways in stretches])
    first_way = counts.cumsum() - counts
    stretch_of = np.repeat(np.arange(len(counts) + 1), [*counts, 1])
    # Each stretch's last states as a row, filled up by repeating its last way.
    ways = first_way[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
    ends = (starts + lengths - 1)[ways]
    skip_cost = np.where((tokens != blank) & (tokens != np.roll(tokens, 2)), 0.0, -np.inf)
    skip_cost[starts[:-1] + 1] = 0.0

    score, entered = np.full(len(tokens), -np.inf), np.zeros(len(tokens), dtype=np.int32)
    arrival = np.append(0.0, np.full(len(counts), -np.inf))  # at each stretch, from the one before
    winners, entries = np.zeros((2, len(log_posteriors), len(counts)), dtype=np.int32)
    for frame, emitted in enumerate(log_posteriors):
        moves = [(np.roll(score, n), np.roll(entered, n)) for n in (1, 2)]
        for offset, (moved, since) in enumerate(moves):  # into a chain's blank, or its first token
            doors = starts[: len(starts) - offset] + offset
            moved[doors], since[doors] = arrival[stretch_of[: len(doors)]], frame
        moves[1][0][:] += skip_cost
        for moved, since in moves:
            np.copyto(entered, since, where=moved > score)
            np.maximum(score, moved, out=score)
        score += emitted[tokens]
        winners[frame] = score[ends].argmax(axis=1)
        last = ends[np.arange(len(counts)), winners[frame]]
        arrival, entries[frame] = np.append(-np.inf, score[last]), entered[last]

    if max(arrival[-1], score[-1]) == -np.inf:
        return [0] * len(counts)
    frame = len(log_posteriors) - 1 if arrival[-1] >= score[-1] else entered[-1] - 1
    chosen = []
    for stretch in reversed(range(len(counts))):
        chosen.append(int(winners[frame, stretch]))
        frame = entries[frame, stretch] - 1
    return chosen[::-1]
