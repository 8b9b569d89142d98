"""Hidden states and posteriors of the same speech spans, in float32, on all cores."""

import sys
import warnings

import numpy as np
import torch
import transformers

from benchmarks.case import Case, clips_of, quiet, word_table
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.features.encoders.devices import best_device
from dysgrade.features.encoders.states import encode
from dysgrade.features.encoders.wav2vec2 import standardise


def words(data):
    return clips_of(word_table(data, 4).path)


def sentences(data):
    files = (p for p in (data / "speechocean").rglob("*") if p.suffix.lower() in (".flac", ".wav"))
    return clips_of(sorted(files)[::170])


def case(peer, speech_of, data, checkpoint):
    """The peer must give our posteriors, or its time would mean nothing."""
    clips, theirs = speech_of(data), peer(checkpoint)
    waves = [standardise(clip.span())[None] for clip in clips]
    expected = np.exp(encode_shard(clips[:1], checkpoint)[0]["log_posteriors"])
    np.testing.assert_allclose(np.exp(theirs(waves[:1])[0][0]), expected, atol=2e-3)

    count, ordered = Workers().local_count(), sorted(clips, key=lambda clip: -len(clip.span()))
    shards = [[] for _ in range(count)]
    for clip in ordered:
        min(shards, key=lambda shard: sum(len(c.span()) for c in shard)).append(clip)

    def ours():
        with quiet():
            run_jobs(encode_shard, [(shard, checkpoint) for shard in shards], Workers(), "", True)

    return Case(lambda: theirs(waves), ours)


def encode_shard(clips, checkpoint):
    torch.set_num_threads(1)
    return encode(clips, checkpoint, "benchmark", "float32", None, True, True)


class Recogniser(torch.nn.Module):
    def __init__(self, checkpoint):
        super().__init__()
        self.model = transformers.Wav2Vec2ForCTC.from_pretrained(checkpoint)

    def forward(self, wave):
        output = self.model(wave, output_hidden_states=True)
        return output.logits.log_softmax(-1), *output.hidden_states[1:]


def with_transformers(checkpoint):
    device = best_device()
    model = Recogniser(checkpoint).to(device).eval()

    @torch.inference_mode()
    def run(waves):
        return [model(torch.from_numpy(wave).to(device))[0].cpu().numpy() for wave in waves]

    return run


def with_openvino(checkpoint):
    """With a stream to a core, as ours has a thread to a core."""
    sys.modules["openvino_telemetry"] = None  # it then reports nothing to its makers
    import openvino

    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        any_length = [{1: torch.export.Dim.DYNAMIC}]
        program = torch.export.export(
            Recogniser(checkpoint).eval(), (torch.randn(1, 16_000),), dynamic_shapes=any_length
        )
        model = openvino.convert_model(program, input=[1, -1])
    settings = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": Workers().local_count()}
    queue = openvino.AsyncInferQueue(openvino.compile_model(model, "CPU", settings))

    def run(waves):
        found = {}
        queue.set_callback(lambda job, i: found.update({i: job.get_output_tensor(0).data.copy()}))
        for index in sorted(range(len(waves)), key=lambda index: -waves[index].size):
            queue.start_async([waves[index]], index)
        queue.wait_all()
        return [found[index] for index in range(len(waves))]

    return run
