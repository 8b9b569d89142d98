"""The original AAF feature recipe, written plainly: the baseline for speed and for values.

It pads to 4 s, runs the encoder and the detector twice, and asks Praat for one frame at a time.
"""

import numpy as np
import parselmouth
import soundfile
import torch
import torchaudio
import transformers
from parselmouth.praat import call
from rapidfuzz.distance import Levenshtein

RATE, WINDOW = 16_000, 64_000


class PlainRecipe:
    def __init__(self, checkpoint):
        threads = torch.get_num_threads()
        import silero_vad

        torch.set_num_threads(threads)
        self.timestamps = silero_vad.get_speech_timestamps
        self.detector = silero_vad.load_silero_vad(onnx=True)
        self.model = transformers.Wav2Vec2ForCTC.from_pretrained(checkpoint).eval()
        self.vocabulary = transformers.Wav2Vec2CTCTokenizer(checkpoint / "vocab.json").get_vocab()
        self.mfcc = torchaudio.transforms.MFCC(
            RATE, 13, melkwargs={"n_fft": 400, "hop_length": 160, "n_mels": 40}
        )

    @torch.no_grad()
    def __call__(self, path, text):
        audio = soundfile.read(path, dtype="float32")[0]
        tight, wide = self.trim(audio, 30), self.trim(audio, 150)
        segmental = self.segmental(tight[:WINDOW])
        prosody = suprasegmental(wide[:WINDOW])
        voiced = prosody[prosody[:, 1] == 1, 0] if prosody[:, 1].any() else np.zeros(1)
        return {
            "segmental": segmental,
            "suprasegmental": prosody,
            "segmental_functionals": np.concatenate([statistics(row) for row in segmental.T]),
            "suprasegmental_functionals": np.concatenate(
                [
                    *(statistics(row) for row in (voiced, prosody[:, 1], prosody[:, 2])),
                    [len(tight) / RATE, len(wide) / RATE, prosody[:, 1].mean(), np.ptp(voiced)],
                ]
            ),
            **self.learned(tight[:WINDOW]),
            **self.recogniser(tight[:WINDOW], text),
        }

    def trim(self, audio, margin_ms):
        found = self.timestamps(
            torch.from_numpy(audio),
            self.detector,
            min_speech_duration_ms=100,
            min_silence_duration_ms=100,
            speech_pad_ms=margin_ms,
        )
        span = audio[found[0]["start"] : found[-1]["end"]] if found else audio
        return span if len(span) >= RATE // 10 else audio

    def segmental(self, audio):
        cepstra = self.mfcc(torch.from_numpy(audio))
        deltas = torchaudio.functional.compute_deltas(cepstra)
        rows = torch.cat([cepstra, deltas, torchaudio.functional.compute_deltas(deltas)])
        sound = parselmouth.Sound(audio.astype(float), RATE)
        formant = call(sound, "To Formant (burg)", 0.01, 5, 5500, 0.025, 50)
        harmonicity = call(sound, "To Harmonicity (cc)", 0.01, 75, 0.1, 1.0)
        praat = np.zeros((rows.shape[1], 4))
        for frame, time in enumerate(0.01 * np.arange(len(praat))):
            for number in (1, 2, 3):
                value = call(formant, "Get value at time", number, time, "hertz", "linear")
                praat[frame, number - 1] = value
            hnr = call(harmonicity, "Get value at time", time, "linear")
            praat[frame, 3] = hnr if hnr > -100 else 0
        return np.column_stack([rows.T, np.nan_to_num(praat)])

    def encode(self, audio):
        standard = (audio - audio.mean()) / np.sqrt(audio.var() + 1e-7)
        padded = torch.from_numpy(np.pad(standard, (0, WINDOW - len(audio))))[None]
        masked = self.model.config.feat_extract_norm == "layer"
        mask = (torch.arange(WINDOW) < len(audio))[None].long() if masked else None
        frames = int(self.model._get_feat_extract_output_lengths(len(audio)))
        return self.model.wav2vec2(padded, attention_mask=mask, output_hidden_states=True), frames

    def learned(self, audio):
        output, frames = self.encode(audio)
        states = torch.cat([*output.hidden_states[1:-1], output.last_hidden_state])[
            :, :frames
        ].numpy()
        both = np.concatenate([states.mean(1), states.std(1)], axis=1)
        early, middle, late = np.split(both, 3)
        groups = {"early": early, "middle": middle, "late": late, "all": both}
        return {name: group.mean(0) for name, group in groups.items()}

    def recogniser(self, audio, text):
        output, frames = self.encode(audio)
        log_posteriors = self.model.lm_head(output.last_hidden_state)[0, :frames].log_softmax(-1)
        reference = text.upper().replace("-", " ").replace("_", " ")
        target = torch.tensor([[self.vocabulary[c] for c in reference.replace(" ", "|")]])
        best = log_posteriors.argmax(-1)
        tokens = {index: token for token, index in self.vocabulary.items()}
        heard = "".join(tokens[i] for i in best.unique_consecutive().tolist() if i)
        for token, letters in {"<s>": "", "</s>": "", "<unk>": "?", "|": " "}.items():
            heard = heard.replace(token, letters)
        heard = heard.strip().upper()
        nll = torch.nn.functional.ctc_loss(
            log_posteriors[:, None], target, [frames], [len(reference)], 0, "sum", True
        ).item()
        return {
            "exact": float(heard == reference),
            "cer": Levenshtein.distance(heard, reference) / len(reference),
            "blank": (best == 0).float().mean().item(),
            "nll_char": nll / len(reference),
            "nll_frame": nll / frames,
            "conf": log_posteriors.exp().amax(-1).mean().item(),
        }


def suprasegmental(audio):
    sound = parselmouth.Sound(audio.astype(float), RATE)
    pitch = call(sound, "To Pitch", 0.01, 75, 600)
    intensity = call(sound, "To Intensity", 75, 0.01, "yes")
    track = np.zeros((len(audio) // 160 + 1, 3))
    frames = zip(pitch.xs(), pitch.selected_array["frequency"], strict=True)
    for frame, (time, hertz) in enumerate(frames):
        if hertz > 0:
            track[frame, :2] = 12 * np.log2(hertz / 100), 1
        track[frame, 2] = call(intensity, "Get value at time", time, "linear")
    return np.nan_to_num(track)


def statistics(values):
    return [values.mean(), values.std(), *np.percentile(values, [10, 50, 90])]
