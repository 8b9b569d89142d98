"""Whisper's one pass: hidden-state statistics, and how likely each token of the prompt is.

The decoder is given the prompt and generates nothing, so it can invent nothing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.features.encoders.devices import best_device
from dysgrade.features.encoders.states import (
    FRAME_HOP,
    LONGEST_PIECE,
    _in_batches,
    pieces,
    pooled,
    statistics_of,
)
from dysgrade.features.encoders.wav2vec2 import standardise
from dysgrade.features.encoders.whisper import Whisper, loaded_whisper
from dysgrade.features.prompted.pieces import mel_frames, pieces_of, sounding
from dysgrade.features.recognisers.token_times import affinities, token_edges
from dysgrade.features.recognisers.whisper_prompts import (
    CAPITALISE_NOUNS,
    OTHER_CODES,
    Vocabulary,
    capitalised,
    in_digits,
    spelled_out,
    vocabulary_of,
    written_words,
)
from dysgrade.memory import release_memory

LEVEL = 0.05  # root mean square; Whisper's own input follows the microphone's gain
ZEROS = SAMPLE_RATE  # after the speech
SHORTEST_INPUT = 7 * SAMPLE_RATE // 2  # a single word needs about 3 s of zeros
BATCH_SAMPLES = {"cpu": 24 * SAMPLE_RATE, "cuda": 120 * SAMPLE_RATE}
HEAD_ROWS = 128  # at once: enough to be worth reading the weights, and 27 MB of logits
UNHEARD_NATS = -20.0  # for a token beyond all that the decoder can hold
NEAR_TOKENS = 3


@dataclass(frozen=True)
class Piece:
    """At most 30 s of speech, and the tokens that are put to it."""

    wave: np.ndarray
    tokens: list[int]
    rivals: list[int]  # the same, but for the words' capitals

    @property
    def frames(self) -> int:
        return max(1, len(self.wave) // FRAME_HOP)


@dataclass(frozen=True)
class Forced:
    """What a piece gives, with a value or a row for each of its tokens."""

    statistics: np.ndarray  # each layer's means and then deviations
    frames: int
    looks: np.ndarray  # (heads, tokens, frames)
    languages: np.ndarray  # the probability of each of the vocabulary's, whatever the prompt
    log_probabilities: np.ndarray
    top: np.ndarray
    beaten: np.ndarray  # by its rival
    entropies: np.ndarray
    endings: np.ndarray  # the log probability that the text ends instead

    def first(self, count: int) -> Forced:
        """The decoder never looks ahead, so these tokens alone would give the same."""
        names = ("log_probabilities", "top", "beaten", "entropies", "endings")
        cut = {name: getattr(self, name)[:count] for name in names}
        return replace(self, looks=self.looks[:, :count].copy(), **cut)  # frees the rest


@torch.inference_mode()
def forced_pass(
    clips: Iterable[Clip], folder: Path, revision: str, precision: str, language: str
) -> list[Row]:
    """A row per clip, of its tight span. In a language that Whisper lacks, it has no tokens."""
    vocabulary = vocabulary_of(folder, revision)
    model, opening = loaded_whisper(folder, revision, precision), vocabulary.openings.get(language)
    takes = [
        (LEVEL * standardise(c.span()), written_words(c.text, language) if opening else [])
        for c in clips
    ]
    forcing = _Forcing(model, vocabulary, opening or [vocabulary.end])

    def measure(batch: Sequence[int]) -> list[Row]:
        waves, texts = zip(*(takes[index] for index in batch), strict=True)
        if language in CAPITALISE_NOUNS:
            texts = tuple(map(forcing.with_capitals, forcing.put(waves, texts), texts, strict=True))
        return list(map(best_way, forcing.put(waves, texts), texts, waves, strict=True))

    def best_way(found: list[Forced], words: list[str], wave: np.ndarray) -> Row:
        """Whisper expects some numbers in digits and others in words."""
        others = [
            way for write in (spelled_out, in_digits) if (way := write(words, language)) != words
        ]
        ways = [(found, words), *((forcing.put([wave], [way])[0], way) for way in others)]
        rows = [_summarise(forced, vocabulary.spell(way)[1], wave) for forced, way in ways]
        best = max(rows, key=lambda row: np.exp(row["token_logs"]).mean()) if rows[1:] else rows[0]
        return best | _language(found, vocabulary, language)

    lengths = [max(len(wave) + ZEROS, SHORTEST_INPUT) for wave, _ in takes]
    return _in_batches(measure, lengths, BATCH_SAMPLES[best_device().type])


def with_zeros(wave: np.ndarray) -> np.ndarray:
    """The encoder's input: the speech and a little silence, in whole frames."""
    wanted = min(max(len(wave) + ZEROS, SHORTEST_INPUT), LONGEST_PIECE)
    return np.pad(wave, (0, wanted + -wanted % FRAME_HOP - len(wave)))


@dataclass(frozen=True)
class _Forcing:
    model: Whisper
    vocabulary: Vocabulary
    opening: list[int]

    def put(self, waves: Sequence[np.ndarray], texts: Sequence[list[str]]) -> list[list[Forced]]:
        """For each recording and its words, what its pieces give."""
        tokens, owners = zip(*map(self.vocabulary.spell, texts), strict=True)
        whole = list(map(Piece, waves, tokens, map(self.vocabulary.rivals, texts), strict=True))
        if all(len(wave) <= LONGEST_PIECE for wave in waves):
            return [[each] for each in self.force(whole)]
        return list(map(self.in_pieces, whole, owners, strict=True))

    def with_capitals(self, found: Sequence[Forced], words: list[str]) -> list[str]:
        """The words with the capitals that Whisper expects, so that their lack costs nothing."""
        beaten = np.concatenate([each.beaten for each in found])
        nouns = set(compress(self.vocabulary.spell(words)[1], beaten))
        return [capitalised(word) if n in nouns else word for n, word in enumerate(words)]

    def force(self, batch: Sequence[Piece]) -> list[Forced]:
        model, first = self.model, len(self.opening) - 1
        layers, lengths = model.encode([with_zeros(piece.wave) for piece in batch])
        targets = [piece.tokens[: model.config.max_target_positions - first] for piece in batch]
        given = [self.opening + tokens[:-1] for tokens in targets]
        outputs, looks = model.decode(given, layers[-1], lengths)
        # Each recording's first row, which has seen no token yet, predicts the language.
        rows, asked = [], []
        for output, tokens, piece in zip(outputs, targets, batch, strict=True):
            rows += [output[:1], output[first : first + len(tokens)]]
            asked += [(0, 0), *zip(tokens, piece.rivals, strict=False)]
        ends = np.cumsum([1 + len(tokens) for tokens in targets])[:-1]
        predicted = [np.split(each, ends) for each in self.predict(torch.cat(rows), asked)]
        states, found = zip(*(layer.split(lengths) for layer in layers), strict=True), []
        for piece, own, look, *values, languages in zip(
            batch, states, looks, *predicted, strict=True
        ):
            statistics = statistics_of(layer[: piece.frames] for layer in own)
            by_token = [each[1:] for each in values]
            look = look[:, first : first + len(by_token[0]), : piece.frames].float().cpu()
            found.append(Forced(statistics, piece.frames, look.numpy(), languages[0], *by_token))
        return found

    def predict(self, states: Tensor, asked: Sequence[tuple[int, int]]) -> list[np.ndarray]:
        """`Forced`'s values by token, and then the languages, for each state's token and rival."""
        pairs, parts = torch.tensor(asked, device=states.device), []
        for rows, tokens in zip(states.split(HEAD_ROWS), pairs.split(HEAD_ROWS), strict=True):
            logs = self.model.head(rows).float().log_softmax(-1)
            own, rival = logs.gather(1, tokens).T
            parts.append(
                (
                    own,
                    logs.argmax(1) == tokens[:, 0],
                    rival > own,
                    -logs.exp().mul_(logs).sum(1),
                    logs[:, self.vocabulary.end].clone(),
                    logs[:, list(self.vocabulary.languages.values())].softmax(-1),
                )
            )
        return [torch.cat(values).cpu().numpy() for values in zip(*parts, strict=True)]

    def in_pieces(self, passage: Piece, words: Sequence[int]) -> list[Forced]:
        """Each piece is given all the tokens that are left, and keeps those that it holds."""
        *earlier, last = pieces(passage.wave)
        found, done = [], 0
        for wave in earlier:
            (forced,) = self.force([Piece(wave, passage.tokens[done:], passage.rivals[done:])])
            count = _tokens_held(forced, words[done:])
            found.append(forced.first(count))
            done += count
            release_memory()
        return found + self.force([Piece(last, passage.tokens[done:], passage.rivals[done:])])


def _tokens_held(forced: Forced, words: Sequence[int]) -> int:
    """Attention says roughly where the speech runs out, and the likeliest text near there wins."""
    if not (given := len(forced.top)):
        return 0
    rough = len(token_edges(affinities(forced.looks), open_end=True)) - 1
    near = range(max(1, rough - NEAR_TOKENS), min(given, rough + NEAR_TOKENS + 1))
    starts = [count for count in near if words[count] != words[count - 1]]
    if rough == given or not starts:
        return rough
    return max(starts, key=lambda n: forced.log_probabilities[:n].sum() + forced.endings[n])


def _language(found: Sequence[Forced], vocabulary: Vocabulary, asked: str) -> Row:
    """The likeliest language, its probability, and that of the one asked for."""
    mean = np.mean([each.languages for each in found], axis=0).tolist()
    chances = dict(zip(vocabulary.languages, mean, strict=True)) or {"en": 1.0}
    heard = max(chances, key=chances.__getitem__)
    return {
        "language_heard": heard,
        "language_heard_p": chances[heard],
        "language_p": chances.get(OTHER_CODES.get(asked, asked), 0.0),
    }


def _summarise(found: Sequence[Forced], words: Sequence[int], wave: np.ndarray) -> Row:
    statistics = pooled([each.statistics for each in found], [each.frames for each in found])
    spans, offset = [np.zeros((0, 2), int)], 0
    for each in found:
        if len(each.top):
            edges = offset + token_edges(affinities(each.looks))
            spans.append(np.column_stack([edges[:-1], edges[1:]]))
        offset += each.frames
    unheard = len(words) - sum(len(each.top) for each in found)

    def joined(parts: list[np.ndarray], filler: float) -> np.ndarray:
        return np.pad(np.concatenate(parts), (0, unheard), constant_values=filler)

    return {
        "upper": torch.from_numpy(statistics).mean(0).numpy(),
        "token_words": np.array(words, int),
        "token_logs": joined([each.log_probabilities for each in found], UNHEARD_NATS),
        "token_top": joined([each.top for each in found], False),
        "token_entropies": np.concatenate([each.entropies for each in found]),
        "token_frames": np.concatenate([*spans, np.full((unheard, 2), offset)]),
        "pause_frames": pieces_of(sounding(mel_frames(wave))).ravel()[1:-1].reshape(-1, 2),
    }
