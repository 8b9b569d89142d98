"""Choose the recogniser that listens for a protocol's prompts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from dysgrade.assess.splitting.listening import Ear
from dysgrade.assess.splitting.protocol import Item
from dysgrade.errors import some
from dysgrade.features.encoders.devices import best_device, turn_on_device
from dysgrade.features.encoders.matching import find_copy
from dysgrade.features.encoders.states import loaded_encoder
from dysgrade.features.encoders.wav2vec2 import preparation
from dysgrade.features.prompted.attempts.matching import letters_of
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.recognisers.ctc import Alphabet
from dysgrade.features.recognisers.prompts import spoken_form
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.studies.languages import MANY_LANGUAGES
from dysgrade.studies.loading import load_study
from dysgrade.studies.settings import SYLLABLE_TRAINS

WAY_ON = "Mark them in the TextGrid, and run this again."
DEAF = f"so words and sentences cannot be found. {WAY_ON}"


def ear_for(
    items: Sequence[Item], language: str, model: Model | None, checkpoint: str | Path | None
) -> tuple[Ear | None, dict[int, str], str]:
    """The recogniser, the spoken form of each text that it can spell, and why it misses any."""
    if not any(item.text for item in items):  # it is still needed to tell trains apart
        trains = {item.task for item in items}.intersection(SYLLABLE_TRAINS)
        return _ear(items, language, model, checkpoint)[0] if len(trains) > 1 else None, {}, ""
    return _ear(items, language, model, checkpoint)


def _ear(
    items: Sequence[Item], language: str, model: Model | None, checkpoint: str | Path | None
) -> tuple[Ear | None, dict[int, str], str]:
    model = model if model and model.features.speech == PromptedSpeech.name else None
    study = model.features.study() if model else load_study(PromptedSpeech.default_study)
    chosen = next((each for each in study.encoders if each.language == language), None)
    if chosen is None and any(each.language == MANY_LANGUAGES for each in study.encoders):
        return None, {}, f"the model's Whisper only scores prompts, {DEAF}"
    if chosen is None:
        return None, {}, f"no recogniser knows the language '{language}', {DEAF}"
    found = find_copy(
        chosen.checkpoint, model.revisions.get(chosen.name) if model else None, checkpoint
    )
    weights = found.folder, found.revision, chosen.precision
    alphabet = Alphabet.of(found.folder)
    if alphabet is None or loaded_encoder(*weights).head is None:
        return (
            None,
            {},
            f"{found.source} is no recogniser, {DEAF}",
        )

    prepare, encoder = preparation(found.folder), loaded_encoder(*weights)

    @torch.inference_mode()
    def hear(wave: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert encoder.head is not None
        with turn_on_device():
            layers, _ = encoder([torch.from_numpy(prepare(wave)).to(best_device())])
            posteriors = encoder.head(layers[-1]).float().log_softmax(-1)
            early = torch.stack(layers[: max(1, len(layers) // 3)]).float().mean(0)
            middle = layers[len(layers) // 2 - 1].float()
            return posteriors.cpu().numpy(), early.cpu().numpy(), middle.cpu().numpy()

    spoken = {
        index: spoken_form(item.text, language) for index, item in enumerate(items) if item.text
    }
    prompts = {
        i: said
        for i, said in spoken.items()
        if said and set(letters_of(said)) <= alphabet.ids.keys()
    }
    unspelled = [items[index].line for index in spoken if index not in prompts]
    reason = f"the recogniser cannot spell the items of line {some(unspelled)}. {WAY_ON}"
    return Ear(hear, alphabet), prompts, reason if unspelled else ""
