"""When each token was said, from where Whisper's decoder looks as it predicts it."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import softmax

SMOOTHED_FRAMES = 7
SHORTEST_TOKEN = 2  # frames, where the speech has room for that
NEAR_A_PAUSE = 20  # frames; the decoder turns to the next word before the last has died away


def affinities(looks: np.ndarray) -> np.ndarray:
    """How much each frame belongs to each token, from logits as (heads, tokens, frames)."""
    weights = softmax(looks, axis=2)
    weights = (weights - weights.mean(1, keepdims=True)) / (weights.std(1, keepdims=True) + 1e-12)
    return median_filter(weights.mean(0), (1, SMOOTHED_FRAMES))


def token_edges(affinity: np.ndarray, open_end: bool = False) -> np.ndarray:
    """The frame at which each token starts, and then the last one's end, on the best path.

    With an open end, the speech may hold only the first few tokens, and only those have edges.
    """
    tokens, frames = affinity.shape
    least = SHORTEST_TOKEN if open_end else min(SHORTEST_TOKEN, frames // tokens)
    sums = np.pad(affinity.cumsum(1, dtype=float), ((0, 0), (1, 0)))
    # best[n, t] is the most that n tokens can gain from exactly t frames.
    best = np.full((tokens + 1, frames + 1), -np.inf)
    best[0, 0] = 0
    for n, own in enumerate(sums):
        entries = np.maximum.accumulate(best[n] - own)
        best[n + 1, least:] = own[least:] + entries[: frames + 1 - least]
    edges = [frames]
    for n in reversed(range(int(best[:, -1].argmax()) if open_end else tokens)):
        edges.append(int((best[n] - sums[n])[: edges[-1] - least + 1].argmax()))
    return np.array(edges[::-1])


def around_pauses(words: np.ndarray, pauses: np.ndarray) -> np.ndarray:
    """The words' first and last frames, with each pause between two words left to neither."""
    words = words.copy()
    for start, end in pauses if len(words) > 1 else ():
        turns = words[:-1, 1]
        distances = np.where((start <= turns) & (turns <= end), 0, abs(turns - start))
        before = int(distances.argmin())
        has_room = words[before, 0] < start and end < words[before + 1, 1]
        if distances[before] <= NEAR_A_PAUSE and has_room:
            words[before, 1], words[before + 1, 0] = start, end
    return words
