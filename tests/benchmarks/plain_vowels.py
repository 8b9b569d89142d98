"""Hyb-DysNet's three streams as described, for one file at a time."""

import librosa
import numpy as np
import opensmile
import soundfile
import torch
import torchaudio
import transformers

RATE, WINDOW = 16_000, 80_000


class PlainVowels:
    def __init__(self, checkpoint):
        self.smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)
        self.model = transformers.Wav2Vec2Model.from_pretrained(checkpoint).eval()

    @torch.no_grad()
    def __call__(self, path):
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
        audio = torchaudio.functional.resample(torch.from_numpy(samples.mean(1)), rate, RATE)
        audio = librosa.util.fix_length(audio.numpy(), size=WINDOW)
        standard = torch.from_numpy((audio - audio.mean()) / np.sqrt(audio.var() + 1e-7))
        return {
            "egemaps": self.smile.process_signal(audio, RATE).to_numpy()[0],
            "encoder": self.model(standard[None]).last_hidden_state[0].mean(0).numpy(),
            "spectral": librosa_descriptors(audio),
        }


def librosa_descriptors(y):
    feature = librosa.feature
    mfcc = feature.mfcc(y=y, sr=RATE)
    shapes = (feature.spectral_centroid, feature.spectral_bandwidth, feature.spectral_rolloff)
    tracks = np.vstack(
        [mfcc, feature.delta(mfcc), feature.zero_crossing_rate(y)]
        + [shape(y=y, sr=RATE) for shape in shapes]
        + [feature.rms(y=y)]
    )
    return np.r_[tracks.mean(axis=1), tracks.std(axis=1)]
