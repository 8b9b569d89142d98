"""Choose the recognisers that listen for a protocol's prompts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from dysgrade.archive.files import read_json
from dysgrade.assess.splitting.hearing.listening import Ear
from dysgrade.assess.splitting.protocol import Item
from dysgrade.errors import some
from dysgrade.features.encoders.checkpoints import Checkpoint
from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.matching import find_copy
from dysgrade.features.encoders.states import loaded_encoder
from dysgrade.features.encoders.wav2vec2 import preparation
from dysgrade.features.prompted.attempts.by_whisper.letters import in_words
from dysgrade.features.prompted.attempts.by_whisper.listener import Listener
from dysgrade.features.prompted.attempts.matching import letters_of, unaccented
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import MANY_LANGUAGES
from dysgrade.studies.loading import load_study
from dysgrade.studies.settings import SYLLABLE_TRAINS

WAY_ON = "Mark them in the TextGrid, and run this again."
DEAF = f"so words and sentences cannot be found. {WAY_ON}"
SAME_SCRIPT = 0.8  # of the prompts' letters are the recogniser's own
UNHEARD_NATS = -30.0
USUAL = "en"


def ear_for(
    items: Sequence[Item], language: str, model: Model | None, checkpoint: str | Path | None
) -> tuple[Ear | None, dict[int, str], str]:
    """The recogniser, the spoken form of each text that it can spell, and why it misses any."""
    texts = {index: item.text for index, item in enumerate(items) if item.text}
    # It is also needed to tell trains apart.
    if not texts and len({item.task for item in items}.intersection(SYLLABLE_TRAINS)) < 2:
        return None, {}, ""
    model = model if model and model.features.speech == PromptedSpeech.name else None
    own = _recogniser(language, model, checkpoint)
    listener = None
    if texts and not own:
        whisper = _recogniser(MANY_LANGUAGES, model, checkpoint)
        assert whisper is not None
        found, precision = whisper
        if not (listener := Listener.of(found.folder, found.revision, precision, language)):
            return None, {}, f"no recogniser knows the language '{language}', {DEAF}"
    # Voices, vowels, trains and many letters sound the same in any language.
    chosen = own or _recogniser(USUAL, model, checkpoint)
    assert chosen is not None
    if not (ear := _ear(*chosen)):
        return None, {}, f"{chosen[0].source} is no recogniser, {DEAF}" if texts else ""
    if listener:
        spoken = {index: _plain(text, language) for index, text in texts.items()}
        ear = _with_whisper(ear, listener, letters_of("".join(spoken.values())))
    else:
        spoken = {index: spoken_form(text, language) for index, text in texts.items()}
    prompts = {
        i: said
        for i, said in spoken.items()
        if said and set(letters_of(said)) <= ear.alphabet.ids.keys()
    }
    unspelled = [items[index].line for index in spoken if index not in prompts]
    reason = f"the recogniser cannot spell the items of line {some(unspelled)}. {WAY_ON}"
    return ear, prompts, reason if unspelled else ""


def _recogniser(
    language: str, model: Model | None, given: str | Path | None
) -> tuple[Checkpoint, str] | None:
    """The model's for this language, or else the default study's, and its precision."""
    for each in model.features.study().encoders if model else ():
        if model and each.language == language:
            return find_copy(each.checkpoint, model.revisions.get(each.name), given), each.precision
    for each in load_study(PromptedSpeech.default_study).encoders:
        if each.language == language:
            local = _local(given, language == MANY_LANGUAGES) if given else None
            return find_copy(each.checkpoint, None, local), each.precision
    return None


def _local(given: str | Path, whisper: bool) -> Path | None:
    """The checkpoint of that kind in a folder. A folder with none at all is refused later."""
    folder = Path(given).expanduser()
    configs = [*folder.glob("config.json")] or sorted(folder.glob("*/config.json"))
    kinds = {(read_json(c).get("model_type") == "whisper"): c.parent for c in reversed(configs)}
    return kinds.get(whisper) if kinds else folder


def _ear(found: Checkpoint, precision: str) -> Ear | None:
    if (alphabet := Alphabet.of(found.folder)) is None:
        return None
    prepare = preparation(found.folder)
    encoder = loaded_encoder(found.folder, found.revision, precision)
    if (head := encoder.head) is None:
        return None

    @torch.inference_mode()
    def hear(wave: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with turn_on_device():
            layers, _ = encoder([torch.from_numpy(prepare(wave)).to(best_device())])
            posteriors = head(layers[-1]).float().log_softmax(-1)
            early = torch.stack(layers[: max(1, len(layers) // 3)]).float().mean(0)
            middle = layers[len(layers) // 2 - 1].float()
            return posteriors.cpu().numpy(), early.cpu().numpy(), middle.cpu().numpy()

    return Ear(hear, alphabet)


def _with_whisper(ear: Ear, listener: Listener, letters: str) -> Ear:
    """The ear, with Whisper beside it and the prompts' `letters` added to its own."""
    known = ear.alphabet.ids
    added = sorted(set(letters) - known.keys())
    ids = known | {letter: n for n, letter in enumerate(added, max(known.values()) + 1)}

    def hear(wave: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        logs, early, middle = ear.hear(wave)
        return np.pad(logs, ((0, 0), (0, len(added))), constant_values=UNHEARD_NATS), early, middle

    def write(waves: Sequence[np.ndarray]) -> list[tuple[str, float]]:
        return [
            (_plain(each.text, listener.language), each.certainty) if each else ("", 0.0)
            for each in listener.transcripts(waves)
        ]

    same_script = sum(letter in known for letter in letters) >= SAME_SCRIPT * len(letters)
    return Ear(hear, replace(ear.alphabet, ids=ids), write, same_script)


def _plain(text: str, language: str) -> str:
    """Without accents, which people often leave out of a protocol."""
    return unaccented(in_words(text, language))
