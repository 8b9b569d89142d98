"""Paths through a CTC recogniser's posteriors: a prompt's best reading, and its letters' places."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torchaudio.functional import forced_align, merge_tokens

SHORTEST_STRETCH = 3000  # frames: a minute
ANCHOR_TOKENS = 6


def aligned(
    log_posteriors: np.ndarray, target: Sequence[int], blank: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """The target's negative log-likelihood, and each token's mean posterior and frames.

    Without a possible path, they are infinity and zeros.
    """
    nll, scores, frames = 0.0, [], []
    for (first, start), (last, end) in pairwise(_cuts(log_posteriors, target, blank)):
        emissions, own = torch.tensor(log_posteriors[start:end]), torch.tensor([target[first:last]])
        loss = torch.nn.CTCLoss(blank, reduction="sum")
        nll += loss(emissions[:, None], own, (end - start,), (last - first,)).item()
        if not np.isfinite(nll):
            return nll, np.zeros(len(target)), np.zeros((len(target), 2), dtype=int)
        path, logs = forced_align(emissions[None], own, blank=blank)
        spans = merge_tokens(path[0], logs[0].exp(), blank)
        scores += [span.score for span in spans]
        frames += [(start + span.start, start + span.end) for span in spans]
    return nll, np.array(scores), np.array(frames)


def _cuts(log_posteriors: np.ndarray, target: Sequence[int], blank: int) -> list[tuple[int, int]]:
    """The token and the frame at which each stretch starts, and then the end of both.

    A path costs frames times tokens, so a passage is cut amid tokens that were plainly heard.
    """
    best, cuts = log_posteriors.argmax(axis=1), [(0, 0)]
    onsets = np.flatnonzero((best != blank) & (np.diff(best, prepend=-1) != 0))
    for run in Levenshtein.editops(list(target), best[onsets].tolist()).as_matching_blocks():
        for step in range(ANCHOR_TOKENS // 2, run.size - ANCHOR_TOKENS // 2 + 1):
            token, frame = run.a + step, int(onsets[run.b + step])
            before, after = frame - cuts[-1][1], len(best) - frame
            has_room = before >= 2 * (token - cuts[-1][0]) and after >= 2 * (len(target) - token)
            if has_room and before >= SHORTEST_STRETCH:
                cuts.append((token, frame))
    return [*cuts, (len(target), len(best))]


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
