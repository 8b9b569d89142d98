"""Real speech and the real recognisers, through `assess`."""

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

import dysgrade
from benchmarks.untidy_prompts import load, speechocean
from benchmarks.words.other_speech import WHISPER


def test_a_wrong_word_is_marked_and_one_never_tried_is_not(real_data, base_checkpoint):
    if not isinstance(try_to_load_from_cache(WHISPER, "model.safetensors"), str):
        pytest.skip("Whisper is not downloaded: run `make models`")
    # "We speak out when we feel we should speak out", whose every word the experts call right.
    audio = load(speechocean(real_data).path["000360034"])
    prompts = {
        "misread": "We speak out, when we jump we should speak out!",
        "stopped": "We speak out when we feel we should speak out about 21 well-known problems",
    }
    found = dysgrade.assess_arrays(
        [audio] * 2, 16_000, text=[*prompts.values()], speaker=[*prompts]
    )
    misread, stopped = (own for _, own in found.words.groupby("recording", sort=False))
    assert misread.word[misread.marked].tolist() == ["jump"]
    assert stopped.word[stopped.score.isna()].tolist() == ["about", "21", "well-known", "problems"]
    assert not stopped.marked.any() and stopped.start[10:].isna().all()
    np.testing.assert_allclose(stopped.start[6:10], misread.start[6:10], atol=0.021)
