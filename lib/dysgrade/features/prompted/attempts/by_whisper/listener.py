"""Put questions to Whisper about short stretches of speech."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.states import LONGEST_PIECE, _in_batches
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.encoders.whisper import Whisper, loaded_whisper
from dysgrade.features.prompted.attempts.by_whisper.decoding import Decoding
from dysgrade.features.prompted.teacher_forcing import LEVEL, SHORTEST_INPUT, with_zeros
from dysgrade.features.recognisers.whisper_prompts import Vocabulary, vocabulary_of, written_words

PROMPTS_AT_ONCE = 16
BATCH_SAMPLES = 90 * SAMPLE_RATE
SPARE_TOKENS, MOST_TOKENS_PER_S = 8, 20
LOOP_TOKENS, LOOPS = 3, 4  # the same few tokens so many times are no longer heard, but made up
PERHAPS_THE_END = 0.03  # without its 30 s of padding, Whisper often writes a text over again
GUESSED = 0.1  # what it writes for a breath is less certain than this
NOT_SAID = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*")  # "[Music]"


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
class Transcript:
    """What Whisper writes with no prompt."""

    text: str = ""
    certainty: float = 0.0  # the mean probability of the tokens that spell it


@dataclass(frozen=True)
class Listener:
    """Whisper in one language. It hears the first 30 s of a wave."""

    model: Whisper
    vocabulary: Vocabulary
    language: str

    @classmethod
    def of(cls, folder: Path, revision: str, precision: str, language: str) -> Listener | None:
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

    @torch.inference_mode()
    def transcripts(
        self, waves: Sequence[np.ndarray], digits: bool = False
    ) -> list[Transcript | None]:
        """The likeliest token at each step, or None where that never comes to an end.

        Without `digits`, numbers are spelled out.
        """
        rows = _in_batches(
            lambda batch: [{"found": t} for t in self._write([waves[n] for n in batch], digits)],
            [max(len(wave), SHORTEST_INPUT) for wave in waves],
            BATCH_SAMPLES,
        )
        return [row["found"] for row in rows]

    def _write(self, waves: Sequence[np.ndarray], digits: bool) -> list[Transcript | None]:
        opening, end = self.vocabulary.openings[self.language], self.vocabulary.end
        room = self.model.config.max_target_positions - len(opening)
        most = [min(room, SPARE_TOKENS + MOST_TOKENS_PER_S * len(w) // SAMPLE_RATE) for w in waves]
        writing: dict[int, tuple[list[int], list[float]]] = {n: ([], []) for n in range(len(waves))}
        decoding, found = self._decoding(waves), {}
        states = decoding.start(torch.tensor([opening] * len(waves), device=best_device()))
        while True:
            # The tokens after the end are marks, such as times.
            logits = self.model.head(states[:, -1])[:, : end + 1].float()
            logits[:, [] if digits else self._numerals] = -torch.inf
            chances = logits.softmax(-1).cpu().numpy()
            best = chances.argmax(axis=1).tolist()
            for row, (tokens, sure) in list(writing.items()):
                starts_over = tokens[:1] == [best[row]] and chances[row, end] >= PERHAPS_THE_END
                if best[row] == end or starts_over:
                    found[row] = self._transcript(*writing.pop(row))
                elif len(tokens) >= most[row] or _loops(tokens):
                    del writing[row]
                else:
                    tokens.append(best[row])
                    sure.append(float(chances[row, best[row]]))
            if not writing:
                return list(map(found.get, range(len(waves))))
            states = decoding.extend(torch.tensor(best, device=best_device())[:, None])

    def _transcript(self, tokens: list[int], chances: list[float]) -> Transcript:
        decode = self.vocabulary.tokenizer.decode
        text = NOT_SAID.sub("", decode(tokens)).strip()
        spelling = list(compress(chances, (decode([token]).strip(" .,!?") for token in tokens)))
        certainty = float(np.mean(spelling or 0))
        return Transcript(text, certainty) if text and certainty >= GUESSED else Transcript()

    @cached_property
    def _numerals(self) -> list[int]:
        tokens = self.vocabulary.tokenizer.get_vocab(with_added_tokens=False)
        numerals = (index for token, index in tokens.items() if re.search("[0-9]", token))
        return [index for index in numerals if index < self.vocabulary.end]

    def _decoding(self, waves: Sequence[np.ndarray]) -> Decoding:
        heard = [with_zeros(LEVEL * standardise(wave[:LONGEST_PIECE])) for wave in waves]
        layers, frames = self.model.encode(heard)
        return Decoding(self.model, layers[-1], frames)


def _loops(tokens: Sequence[int]) -> bool:
    last = tokens[-LOOP_TOKENS:]
    return sum(tokens[n : n + LOOP_TOKENS] == last for n in range(len(tokens))) >= LOOPS
