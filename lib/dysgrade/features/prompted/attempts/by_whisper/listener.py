"""Put questions to Whisper about short stretches of speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.states import LONGEST_PIECE
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.encoders.whisper import Whisper, loaded_whisper
from dysgrade.features.prompted.attempts.by_whisper.decoding import Decoding
from dysgrade.features.prompted.teacher_forcing import LEVEL, with_zeros
from dysgrade.features.recognisers.whisper_prompts import Vocabulary, vocabulary_of, written_words

PROMPTS_AT_ONCE = 16


@dataclass(frozen=True)
class Fit:
    """How likely a prompt is, given a stretch of speech."""

    token_logs: np.ndarray  # each given the speech and the tokens before it
    token_words: np.ndarray  # the index of each token's word

    @property
    def probability(self) -> float:
        """The tokens' mean, as in `prompt_fit`."""
        return float(np.exp(self.token_logs).mean()) if len(self.token_logs) else 0.0


@dataclass(frozen=True)
class Listener:
    """Whisper in one language. It hears the first 30 s of a wave."""

    model: Whisper
    vocabulary: Vocabulary
    language: str

    @classmethod
    def of(cls, folder: Path, revision: str, precision: str, language: str) -> "Listener | None":
        """None if the checkpoint does not know the language."""
        vocabulary = vocabulary_of(folder, revision)
        if language not in vocabulary.openings:
            return None
        return cls(loaded_whisper(folder, revision, precision), vocabulary, language)

    @torch.inference_mode()
    def prompt_fits(self, wave: np.ndarray, prompts: Sequence[str]) -> list[Fit]:
        """How well each prompt fits the wave, which is encoded once."""
        opening = self.vocabulary.openings[self.language]
        room = self.model.config.max_target_positions - len(opening)
        spelled = [self.vocabulary.spell(written_words(text, self.language)) for text in prompts]
        texts = [torch.tensor(opening + tokens[:room]) for tokens, _ in spelled]
        order, fits = sorted(range(len(texts)), key=lambda n: len(texts[n])), {}
        with turn_on_device():
            decoding = self._decoding([wave])
            for first in range(0, len(order), PROMPTS_AT_ONCE):
                batch = order[first : first + PROMPTS_AT_ONCE]
                given = pad_sequence([texts[n] for n in batch], True).to(best_device())
                states = decoding.start(given[:, :-1])[:, len(opening) - 1 :]
                logs = self.model.head(states).float().log_softmax(-1)
                own = logs.gather(2, given[:, len(opening) :, None])[..., 0].cpu().numpy()
                for n, row in zip(batch, own, strict=True):
                    words = np.array(spelled[n][1][:room], int)
                    fits[n] = Fit(row[: len(words)], words)
        return [fits[n] for n in range(len(texts))]

    def _decoding(self, waves: Sequence[np.ndarray]) -> Decoding:
        heard = [with_zeros(LEVEL * standardise(wave[:LONGEST_PIECE])) for wave in waves]
        layers, frames = self.model.encode(heard)
        return Decoding(self.model, layers[-1], frames)
