"""The kinds of speech that `assess` knows, by the name that a study gives them."""

from typing import Any

from dysgrade.assess.kinds.kind import Kind
from dysgrade.assess.kinds.prompts import Prompts
from dysgrade.assess.kinds.vowels import Vowels

ASSESSED_KINDS: dict[str, type[Kind[Any]]] = {
    kind.speech_type.name: kind for kind in (Prompts, Vowels)
}
