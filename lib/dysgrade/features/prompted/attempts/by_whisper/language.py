"""Whether a speaker's takes are plainly in another language than the one that was assumed.

Whisper takes an accent, or slurred speech, for another language too. So the more the prompts look
like the assumed language, the surer it must be.
"""

from collections.abc import Iterable

import pandas as pd

from dysgrade.features.recognisers.prompts import _dictionary, spoken_form

UNNAMED = "?"
HEARD_COLUMNS = ["language_heard", "language_heard_p", "language_p"]
# Shares of the prompts' letters, in words that the English dictionary lacks.
PERHAPS_FOREIGN, FOREIGN = 0.15, 0.4
FEWEST_UNKNOWN = 3  # words; one is a name or a slip
# Whisper's probabilities, as means over the takes.
LIKELY, PLAIN, CERTAIN = 0.5, 0.9, 0.98
FEWEST_SENTENCES, SENTENCE_WORDS = 3, 3
LAST_RESORTS = ("la", "haw", "cy", "nn")  # what Whisper says, even surely, of garbled speech


def reason_for(found: str, assumed: str) -> str:
    """Why takes that are in another language are left out."""
    what = f"the speech seems to be in '{found}', not '{assumed}'"
    if found == UNNAMED:
        what = f"the prompts do not seem to be in '{assumed}'"
    return f"{what}; state the language with --language, or with a study's setting `language`"


def other_language(texts: Iterable[str], heard: pd.DataFrame | None, assumed: str) -> str:
    """The language of the takes, UNNAMED for one that cannot be named, or "" for the assumed one.

    `heard` has Whisper's `HEARD_COLUMNS` for each take, if Whisper listened.
    """
    prompts = [spoken_form(text, assumed).lower().split() for text in texts]
    words = {word for prompt in prompts for word in prompt}
    unknown = {word for word in words if assumed == "en" and word not in _dictionary()}
    share = sum(map(len, unknown)) / max(1, sum(map(len, words)))
    foreign = share >= FOREIGN and (len(unknown) >= FEWEST_UNKNOWN or not "".join(words).isascii())
    if heard is None:
        return UNNAMED * foreign
    chances = heard.groupby("language_heard").language_heard_p.sum() / len(heard)
    likeliest, chance = str(chances.idxmax()), chances.max()
    chance *= likeliest not in LAST_RESORTS
    if likeliest == assumed or heard.language_p.mean() >= LIKELY:
        return ""
    if likeliest == "en" and len(words) >= FEWEST_UNKNOWN and _are_english(words):
        return likeliest * bool(chance >= LIKELY)
    if foreign:
        return likeliest if chance >= LIKELY else UNNAMED
    sentences = sum(len(prompt) >= SENTENCE_WORDS for prompt in prompts)
    if sentences and share >= PERHAPS_FOREIGN and len(unknown) > 1:
        return likeliest * bool(chance >= PLAIN)
    return likeliest * bool(sentences >= FEWEST_SENTENCES and chance >= CERTAIN)


def _are_english(words: set[str]) -> bool:
    return sum(len(w) for w in words if w not in _dictionary()) < PERHAPS_FOREIGN * sum(
        map(len, words)
    )
