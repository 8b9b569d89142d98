"""The attempts in one speaker's recordings, as a feature set."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from dysgrade.audio.clip import Clip, Row
from dysgrade.features.encoders.states import encode
from dysgrade.features.prompted.attempts.finding import find_attempt
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.features.recognisers.prompts import spoken_form


def attempts(
    clips: Iterable[Clip],
    language: str,
    folder: Path | None = None,
    revision: str = "",
    precision: str = "",
) -> list[Row]:
    """Each clip's `Attempt`, from its spans and, with a checkpoint, that encoder's first pass."""
    alphabet, rows = Alphabet.of(folder) if folder else None, []
    for clip in clips:
        scored = clip.known.get("recogniser", {})
        prompt = scored.get("prompt") or spoken_form(clip.text, language)
        if folder is None or scored["reason"]:
            found = find_attempt(clip, prompt)
        else:
            states = partial(_frames, clip, folder, revision, precision)
            posteriors = clip.known["encoded"]["log_posteriors"]
            found = find_attempt(clip, prompt, alphabet, posteriors, states)
        rows.append(found.as_row())
    return rows


def _frames(clip: Clip, folder: Path, revision: str, precision: str) -> np.ndarray:
    """Few takes need them, so the first pass keeps them only for the controls' sake."""
    encoded = clip.known["encoded"]
    if "frames" not in encoded:
        (encoded,) = encode([clip], folder, revision, precision, None, True, keep_frames=True)
    return encoded["frames"]
