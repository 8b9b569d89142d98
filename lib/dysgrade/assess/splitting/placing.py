"""Where each item of a protocol is in a visit."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from dysgrade.assess.splitting.hearing.listening import MARGIN, Ear, Piece, heard_again, listen
from dysgrade.assess.splitting.hearing.talkers import (
    FEWEST_EXAMPLES,
    said_before,
    two_voices,
    voice_prints,
)
from dysgrade.assess.splitting.hearing.tasks import tasks_in
from dysgrade.assess.splitting.hearing.writing import transcribed
from dysgrade.assess.splitting.letters import chains_of
from dysgrade.assess.splitting.protocol import Item
from dysgrade.assess.splitting.records import BY_ORDER, EARLIER, OTHER_VOICE, UNFINISHED, Mark
from dysgrade.assess.splitting.search import NEXT, Attempt, Scene, search
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features.prompted.attempts.signs import CLEAR_SENTENCE, SENTENCE_LETTERS
from dysgrade.features.prompted.pieces import FRAME_S
from dysgrade.studies.settings import VOWELS

USUAL_PACE, FASTEST, SLOWEST, SLOWEST_WORDS = 7.0, 16.0, 1.2, 4.0  # letters a second
HEARD_PACE, HASTES = 10.0, (1.25, 2.2)  # what slow speech is sped up to, and by how much
WITH_REPEATS = 1.2  # the letters that a patient says, for each in the protocol
SLOWER = (1.0, 0.75, 0.55)
QUIET_BEFORE, QUIET_AFTER = 12, 10  # frames
SPARE_SHARE = 0.4  # of a second voice's speech is no last attempt, or it is the patient's too
KEPT_SHARE = 0.55  # of the items are still found in the patient's voice alone
LEAST_FIT, SURE_FIT, SURE_VOICE = 1.0, 6.0, 6.0  # nats
RECOGNISED, WELL_RECOGNISED = 45, 75  # % alike, between the prompt and what was heard


def place_items(
    audio: np.ndarray, items: Sequence[Item], prompts: dict[int, str], ear: Ear | None
) -> list[Mark]:
    """Every attempt in order of time. All but the last at an item are noted as EARLIER.

    `prompts` has the spoken form of each text that the ear can hear, by its place in `items`.
    """
    pieces = listen(audio, ear, with_vowels=any(item.task in VOWELS for item in items))
    if not pieces:
        return []
    sung = tasks_in(audio, pieces) if any(item.task for item in items) else []
    if ear and ear.write and prompts:
        pieces = transcribed(audio, pieces, ear)

    def scene_of(pieces: Sequence[Piece]) -> Scene:
        texts = list(prompts.values())
        chains = chains_of(texts, ear.alphabet, pieces) if ear and texts else None
        return Scene(items, pieces, sung, prompts, chains)

    scene = scene_of(pieces)
    odds, guess = first_reading(scene)
    if ear and ear.hears_prompts and prompts:
        # Speech is made out best at the usual speed, and a word among others in the same voice.
        haste = min(round(3 * HEARD_PACE / _pace(scene, guess)) / 3, HASTES[1])
        slow = haste >= HASTES[0]
        words = odds.any() and any(" " not in prompt for prompt in prompts.values())
        own = [i for i, p in enumerate(pieces) if odds[i] >= 0 and (slow or (words and p.is_short))]
        if own:
            scene = scene_of(heard_again(audio, pieces, own, ear, haste if slow else 1.0))
    return marks_of(scene, odds, attempts_in(scene, odds, guess), len(audio) / SAMPLE_RATE)


def marks_of(scene: Scene, odds: np.ndarray, attempts: list[Attempt], seconds: float) -> list[Mark]:
    counted = set(counted_attempts(attempts).values())
    # Each gets a margin, but no more than half of the way to its neighbour.
    limits = [0, *((a.end + b.start) / 2 * FRAME_S for a, b in pairwise(attempts)), seconds]
    return [
        Mark(
            scene.items[a.item],
            max(limits[index], start * FRAME_S),
            min(limits[index + 1], end * FRAME_S),
            _doubt(scene, odds, a) if a in counted else EARLIER,
        )
        for index, a in enumerate(attempts)
        for start, end in [_with_margins(scene, a)]
    ]


def _with_margins(scene: Scene, attempt: Attempt) -> tuple[int, int]:
    """A task keeps more quiet, which shows that it is whole and how noisy the room is."""
    start, end, run = attempt.start - MARGIN, attempt.end + MARGIN, attempt.pieces
    if not scene.items[attempt.item].task:
        return start, end
    before = [piece.end + MARGIN for piece in scene.pieces[max(0, run.start - 1) : run.start]]
    after = [piece.start - MARGIN for piece in scene.pieces[run.stop : run.stop + 1]]
    first = max([attempt.start - QUIET_BEFORE, *before])
    return min(start, first), max(end, min([attempt.end + QUIET_AFTER, *after]))


def first_reading(scene: Scene) -> tuple[np.ndarray, list[Attempt]]:
    """Each piece's log odds of being the patient's, and the attempts at a guessed pace."""
    odds = np.zeros(len(scene.pieces))
    attempts = search(scene, odds, _guessed_pace(scene, odds)).attempts
    return (odds, attempts) if scene.chains is None else _by_voice(scene, attempts)


def attempts_in(scene: Scene, odds: np.ndarray, attempts: list[Attempt]) -> list[Attempt]:
    """The attempts, given the `first_reading`, from which the pace is learnt."""
    if scene.chains is None:
        return attempts
    # A pace that is too fast confirms itself, by taking parts of slow sentences for whole ones.
    pace = _pace(scene, attempts)
    readings = [search(scene, odds, pace * slower) for slower in SLOWER]
    kept: list[Attempt] = []
    for attempt in max(readings, key=lambda reading: reading.score).attempts:
        before = kept[-1] if kept and kept[-1].item == attempt.item else None
        if attempt.item in scene.prompts and _voice(odds, attempt) < 0:
            continue  # a missing item is better than the clinician's example
        if not _is_remark(scene, attempt, before, one_voice=not odds.any()):
            kept.append(attempt)
    return kept


def _is_remark(scene: Scene, attempt: Attempt, before: Attempt | None, one_voice: bool) -> bool:
    """Whether the patient is plainly saying something else, which poor speech alone never shows.

    Where the voices are not told apart, a mumble after a clear attempt may follow an example.
    """
    if _recognised(scene, attempt) >= RECOGNISED:
        return False
    pieces = [scene.pieces[index] for index in attempt.pieces]
    clear = min(piece.clarity for piece in pieces) >= CLEAR_SENTENCE
    if before and _recognised(scene, before) >= WELL_RECOGNISED:
        return clear or not one_voice
    return clear and sum(piece.letters for piece in pieces) >= SENTENCE_LETTERS


def _recognised(scene: Scene, attempt: Attempt) -> float:
    """How alike the prompt and what was heard are, in %. A task is as good as recognised."""
    heard = " ".join(scene.pieces[index].words for index in attempt.pieces)
    prompt = scene.prompts.get(attempt.item, heard)
    return 100 * Levenshtein.normalized_similarity(
        heard, prompt[: None if attempt.finished else len(heard)]
    )


def _by_voice(scene: Scene, attempts: list[Attempt]) -> tuple[np.ndarray, list[Attempt]]:
    """Each piece's log odds of being the patient's, and the attempts in that voice."""
    used = _used(scene, counted_attempts(attempts).values())
    # A held vowel or a hiss is as unlike its speaker's speech as another voice is.
    held = _used(scene, [a for a in attempts if scene.items[a.item].task])
    held[[i for s in scene.sung for i in s.pieces if len(set(scene.pieces[i].heard)) < 3]] = True
    telling = ~held & [p.letters > 0 or p.voiced_s >= p.seconds / 2 for p in scene.pieces]
    clarity = np.array([piece.clarity for piece in scene.pieces])
    rate = np.array([p.letters / (p.seconds + 2 * MARGIN * FRAME_S) for p in scene.pieces])
    hints = used, clarity > clarity.mean(), rate > (rate.max() + np.median(rate)) / 2
    prints = voice_prints(scene.pieces)
    # A word that is said over and over would pass for a voice of its own.
    odds = two_voices(scene.pieces, prints, telling & ~said_before(scene.pieces, prints), hints)
    odds = (odds if odds.any() else two_voices(scene.pieces, prints, telling, hints)) * ~held
    ways = [
        (way, search(scene, way, _guessed_pace(scene, way)).attempts)
        for way in (odds, -odds)
        if (other := telling & (way < 0)).any()
        and (other & ~used).sum() >= max(FEWEST_EXAMPLES, SPARE_SHARE * other.sum())
    ]
    # In a visit that was broken off, talk fills the remaining items, but fits them badly.
    fitting = sum(a.fit > LEAST_FIT for a in counted_attempts(attempts).values())
    ways = [way for way in ways if len(counted_attempts(way[1])) >= KEPT_SHARE * fitting]
    if len(ways) == 2 and _likeness(scene, *ways[0], ways[1][1]) < _likeness(
        scene, *ways[1], ways[0][1]
    ):
        ways.reverse()
    return ways[0] if ways else (0 * odds, attempts)


def _likeness(scene: Scene, odds: np.ndarray, own: list[Attempt], others: list[Attempt]) -> float:
    """To a patient, who says most items, little else, and each after the other voice does."""
    ours, theirs = counted_attempts(own), counted_attempts(others)
    fits = [a.fit for a in ours.values() if not _too_long(scene, a)]
    said = np.clip((np.array(fits) + NEXT) / SURE_FIT, 0, 1).sum()
    follows = sum(
        item in theirs and theirs[item].pieces.stop == a.pieces.start for item, a in ours.items()
    )
    seconds = np.array([piece.seconds for piece in scene.pieces]) * (odds > 0)
    return float(
        (said + follows) / len(scene.items) + seconds[_used(scene, own)].sum() / seconds.sum()
    )


def _too_long(scene: Scene, attempt: Attempt) -> bool:
    """For a single word. Sentences that nobody can make out would otherwise pass for words."""
    is_word = " " not in (prompt := scene.prompts.get(attempt.item, " "))
    return is_word and (attempt.end - attempt.start) * FRAME_S > (len(prompt) + 2) / SLOWEST_WORDS


def counted_attempts(attempts: Sequence[Attempt]) -> dict[int, Attempt]:
    """The last attempt at each item. A return to one after other items must be plain to count."""
    counted: dict[int, Attempt] = {}
    for index, attempt in enumerate(attempts):
        if (before := counted.get(attempt.item)) and not (
            (attempt.finished or not before.finished)
            and (attempts[index - 1] is before or attempt.fit >= max(SURE_FIT / 2, before.fit / 2))
        ):
            continue
        counted[attempt.item] = attempt
    return counted


def _used(scene: Scene, attempts: Iterable[Attempt]) -> np.ndarray:
    return np.isin(np.arange(len(scene.pieces)), [i for a in attempts for i in a.pieces])


def _guessed_pace(scene: Scene, odds: np.ndarray) -> float:
    """As if the patient said every prompt and nothing else, but no faster than usual."""
    own = [p for p, side in zip(scene.pieces, odds, strict=True) if side >= 0]
    seconds = sum(piece.seconds + 2 * MARGIN * FRAME_S for piece in own)
    letters = scene.chains.lengths.sum() if scene.chains else 0
    return float(np.clip(WITH_REPEATS * letters / seconds, _slowest(scene), USUAL_PACE))


def _pace(scene: Scene, attempts: Sequence[Attempt]) -> float:
    assert scene.chains is not None
    lengths = dict(zip(scene.prompts, scene.chains.lengths, strict=True))
    paces = [
        lengths[a.item] / sum(scene.pieces[i].seconds + 2 * MARGIN * FRAME_S for i in a.pieces)
        for a in attempts
        if a.item in lengths and a.finished
    ]
    return float(np.clip(np.median(paces or [USUAL_PACE]), _slowest(scene), FASTEST))


def _slowest(scene: Scene) -> float:
    return SLOWEST if any(" " in prompt for prompt in scene.prompts.values()) else SLOWEST_WORDS


def _voice(odds: np.ndarray, attempt: Attempt) -> float:
    """The log odds of its surest piece being the patient's. Infinite if none was judged."""
    return max((odds[index] for index in attempt.pieces if odds[index]), default=np.inf)


def _doubt(scene: Scene, odds: np.ndarray, attempt: Attempt) -> str:
    if _voice(odds, attempt) < SURE_VOICE:
        return OTHER_VOICE
    if not attempt.finished:
        return UNFINISHED
    return BY_ORDER if _recognised(scene, attempt) < RECOGNISED else ""
