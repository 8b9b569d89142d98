"""How well the prompt fits what Whisper hears, as a whole and word by word."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from dysgrade.audio.clip import Clip, Row
from dysgrade.features.recognisers.columns import WHISPER_SCORES
from dysgrade.features.recognisers.recognition import score_clips
from dysgrade.features.recognisers.token_times import around_pauses
from dysgrade.features.recognisers.whisper_prompts import vocabulary_of, written_words


@dataclass(frozen=True)
class WhisperRecogniser:
    """Scores a prompt from its tokens' probabilities. It writes no transcript."""

    languages: frozenset[str]
    columns: tuple[str, ...] = field(default=WHISPER_SCORES.columns, init=False)

    def score(self, encoded: Row, text: str, language: str) -> Row:
        words, logs = encoded["token_words"], encoded["token_logs"].astype(float)
        if not len(words):
            return self.unscored("the prompt has no words")
        written, frames = written_words(text, language), encoded["token_frames"]
        spelled, starts, counts = np.unique(words, return_index=True, return_counts=True)
        # The words of a number that was put in digits share its tokens, and divide its time.
        sharing = np.diff(spelled, append=len(written))
        edges = map(
            np.linspace, frames[starts, 0], frames[starts + counts - 1, 1], sharing + 1, strict=True
        )
        spans = np.array([span for own in edges for span in pairwise(own)]).astype(int)
        return {
            "prompt_fit": float(np.exp(logs).mean()),
            "prompt_nll": float(-logs.mean()),
            "top_share": float(encoded["token_top"].mean()),
            "token_entropy": float(encoded["token_entropies"].mean()),
            "heard": "",
            "prompt": " ".join(written),
            "word_scores": (np.bincount(words, np.exp(logs))[spelled] / counts).repeat(sharing),
            "word_frames": around_pauses(spans, encoded["pause_frames"]),
            "reason": "",
        }

    def unscored(self, reason: str) -> Row:
        return dict.fromkeys(self.columns, np.nan) | {
            "heard": "",
            "prompt": "",
            "word_scores": np.zeros(0),
            "word_frames": np.zeros((0, 2), dtype=int),
            "reason": reason,
        }


def recogniser(clips: Iterable[Clip], folder: Path, revision: str, language: str) -> list[Row]:
    """A row per clip from Whisper's pass, in any language that the checkpoint knows."""
    languages = frozenset(vocabulary_of(folder, revision).openings)
    return score_clips(WhisperRecogniser(languages), clips, language)
