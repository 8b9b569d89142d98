"""What each hand-written kernel of the encoder gains, against the library's own in its place."""

import time
from collections import defaultdict
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

import numpy as np
import torch
import transformers

from benchmarks import encoder
from benchmarks.case import CHECKPOINT
from benchmarks.record import record, write_table
from benchmarks.run import data_parser
from dysgrade.features.encoders import states, wav2vec2
from dysgrade.features.encoders.checkpoints import locate
from dysgrade.features.encoders.kernels import prefers_onednn

ROUNDS = 7
OURS = "ours"


class PlainConvolutions(torch.nn.Module):
    def __init__(self, checkpoint):
        super().__init__()
        self.layers = transformers.Wav2Vec2Model.from_pretrained(checkpoint).feature_extractor

    def forward(self, waveform):
        return self.layers(waveform[None])[0].T


def loaded(checkpoint, *patches, onednn=None):
    model = wav2vec2.load_encoder(checkpoint, torch.device("cpu"))
    with ExitStack() as stack:
        for each in patches:
            stack.enter_context(each)
        model.tune_for_inference(prefers_onednn() if onednn is None else onednn)
    return model


def versions(checkpoint):
    """By the kernel that it lacks: an encoder, and the samples that it takes in one batch."""
    ours, plain, batch = loaded(checkpoint), loaded(checkpoint), states.BATCH_SAMPLES["cpu"]
    plain.front_end = PlainConvolutions(checkpoint)
    unpaired = patch.object(wav2vec2.PairedConvolution, "window", None)
    direct = patch.object(wav2vec2, "FourierConvolution", lambda conv: conv)
    found = {
        OURS: (ours, batch),
        "Packed batches": (ours, 0),
        "The front end as tiled products": (plain, batch),
        "Of that, five products for six": (loaded(checkpoint, unpaired), batch),
        "The position filter by Fourier transform": (loaded(checkpoint, direct), batch),
    }
    return found | (
        {"oneDNN": (loaded(checkpoint, onednn=False), batch)} if prefers_onednn() else {}
    )


def gains(encoders, clips, checkpoint):
    """The median over rounds of each version's extra time, in percent of ours in that round."""
    seconds, expected = defaultdict(list), None
    for _ in range(1 + ROUNDS):
        for name, (model, batch) in encoders.items():
            with (
                patch.object(states, "loaded_encoder", return_value=model),
                patch.dict(states.BATCH_SAMPLES, cpu=batch),
            ):
                started = time.process_time()
                found = encoder.encode_shard(clips, checkpoint)[0]["all"]
                seconds[name].append(time.process_time() - started)
            expected = found if expected is None else expected
            np.testing.assert_allclose(found, expected, atol=2e-3)
    ours = np.array(seconds.pop(OURS)[1:])
    return {name: 100 * (median(own[1:] / ours) - 1) for name, own in seconds.items()}


def main():
    data, checkpoint = data_parser(__doc__).parse_args().data, locate(CHECKPOINT)[1]
    encoders = versions(checkpoint)
    words = gains(encoders, encoder.words(data)[::3], checkpoint)
    sentences = gains(encoders, encoder.sentences(data)[:3], checkpoint)
    rows = []
    for name in words:
        record("kernels", name, {"words": words[name], "sentences": sentences[name]})
        rows.append((name, f"{words[name]:.1f} %", f"{sentences[name]:.1f} %"))
        print(*rows[-1], sep=": ")
    write_table("kernels", ("Kernel", "Extra time without it, words", "Sentences"), rows)


if __name__ == "__main__":
    main()
