"""Cases for the features. Each gives its baseline, ours, and what scales the baseline's time."""

import contextlib
import io
import tempfile
from pathlib import Path

import pandas as pd
import torch
import transformers
from benchmarks.plain_recipe import PlainRecipe
from dysgrade.stages.opening import Request
from dysgrade.stages.running import run_study

from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.features.audio import read_sound
from dysgrade.features.clip import Clip
from dysgrade.features.encoder import standardise
from dysgrade.features.encoding import encode
from dysgrade.features.speech import speech
from dysgrade.studies.loading import load_study


def word_table(data, speakers):
    folder = data / "speech-commands"
    table = pd.read_csv(folder / "manifest.csv", dtype=str)
    table = table[table.speaker.isin(table.speaker.unique()[:speakers])]
    return table.assign(path=[str(folder / path) for path in table.path])


def stages(data, checkpoint, device):
    """The real stages, from files to new stores. The recipe pads every word to one length, so it
    is timed on every eleventh word and scaled."""
    table, plain = word_table(data, 12), PlainRecipe(checkpoint)
    sample = table[::11]

    def ours():
        with tempfile.TemporaryDirectory() as out, quiet():
            table.to_csv(manifest := Path(out, "manifest.csv"), index=False)
            request = Request(load_study("words"), Path(out), manifest, needs_labels=False)
            run_study(request, [1, 2, 3, 4])

    return lambda: list(map(plain, sample.path, sample.text)), ours, len(table) / len(sample)


def words(data, checkpoint, device):
    return encoder_case(word_table(data, 4).path, checkpoint, device)


def sentences(data, checkpoint, device):
    files = (p for p in (data / "speechocean").rglob("*") if p.suffix.lower() in (".flac", ".wav"))
    return encoder_case(sorted(files)[::170], checkpoint, device)


def encoder_case(paths, checkpoint, device):
    """Hidden states and posteriors of the same speech spans, in float32, on all cores."""
    audio = [read_sound(Path(path)).resampled() for path in paths]
    clips = [Clip(x, known={"speech": speech(Clip(x), 0.05)}) for x in audio]
    model = transformers.Wav2Vec2ForCTC.from_pretrained(checkpoint).to(device).eval()

    @torch.inference_mode()
    def baseline():
        for clip in clips:
            wave = torch.from_numpy(standardise(clip.span()))[None].to(device)
            model(wave, output_hidden_states=True).logits.log_softmax(-1).cpu()

    def shard(own):
        torch.set_num_threads(1)
        return encode(own, checkpoint, "benchmark", "float32", None, True, True)

    def ours():
        count, ordered = Workers().local_count(), sorted(clips, key=lambda clip: len(clip.span()))
        with quiet():
            run_jobs(shard, [(ordered[i::count],) for i in range(count)], Workers(), "", True)

    return baseline, ours, 1


@contextlib.contextmanager
def quiet():
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
