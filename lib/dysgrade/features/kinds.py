"""The kinds of speech, by the name that a study gives them."""

from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.speech import Speech
from dysgrade.features.voice.speech import VoiceTasks

KINDS: dict[str, type[Speech]] = {kind.name: kind for kind in (PromptedSpeech, VoiceTasks)}


def kind_of(text: str, task: str) -> type[Speech] | None:
    """The kind of a recording, or None if it has neither a text nor a task."""
    return next((kind for kind in KINDS.values() if kind.prompt_of(text, task)), None)
