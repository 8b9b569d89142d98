"""Measure each shown measure's error on real takes: python -m benchmarks.repeatability DATA

DATA holds speechocean/, speech-commands/, pvqd/, minsk2020/, assorted/ and rooms/. The table goes
to assess/norms/errors.csv. Nothing is fitted, and labels only spread the choice of speakers.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve
from soxr import resample

from benchmarks.untidy_prompts import commands, load, room_noise, speechocean
from dysgrade.archive.files import write_csv
from dysgrade.assess.norms.errors import TABLE
from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.features.catalogue import CONNECTED, SHOWN, WORD_LISTS
from dysgrade.features.encoders.matching import find_checkpoint
from dysgrade.features.in_memory import Measurements
from dysgrade.features.pooling import pooled, take_value
from dysgrade.features.prompted.detector import speech as find_speech
from dysgrade.features.prompted.speech import PromptedSpeech
from dysgrade.features.voice.attempts.finding import find_take
from dysgrade.features.voice.measures import voice
from dysgrade.features.voice.profile import MEASURES, describe, speaker_profile
from dysgrade.studies.loading import load_study
from dysgrade.studies.settings import EncoderPass

ENCODERS = {"base": "facebook/wav2vec2-base-960h", "whisper": "openai/whisper-small"}
ROOMS = ("studio", "auditorium")
CHANGES = (*ROOMS, "noise_30", "noise_20", "noise_10", "telephone", "clipping")
CLIPPED_SHARE = 0.05
TRAINS = ("ddk_example.wav", "papapa.mp3", "pataka.mp3", "Pa pa pa.m4a")
TRAIN_S, PAD = 8, SAMPLE_RATE // 2


def changed(audio, span, condition, data, rng):
    """The recording as another day's might be. `span` holds its speech."""
    if condition in ROOMS:
        response = load(data / "rooms" / f"{condition}.flac")
        wet = fftconvolve(audio, response[np.abs(response).argmax() :])[: len(audio)]
        return wet * np.abs(audio).max() / np.abs(wet).max()
    if condition.startswith("noise"):
        level = audio[slice(*span)].std() / 10 ** (int(condition[-2:]) / 20)
        noisy = audio + level * room_noise(len(audio), rng)
        return noisy / max(1, np.abs(noisy).max())
    if condition == "telephone":
        spectrum, hz = np.fft.rfft(audio), np.fft.rfftfreq(len(audio), 1 / SAMPLE_RATE)
        band = np.fft.irfft(spectrum * np.interp(hz, [200, 300, 3400, 3700], [0, 1, 1, 0]))
        return resample(resample(band, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
    if condition == "clipping":
        return np.clip(audio / np.quantile(np.abs(audio[slice(*span)]), 1 - CLIPPED_SHARE), -1, 1)
    return audio


def spread_over(ratings, count):
    ordered = ratings.sort_values(kind="stable").index
    return ordered[np.linspace(0, len(ordered) - 1, count).round().astype(int)].tolist()


def prompted_takes(data):
    """A row for each take in each condition: 4 sentences by 8 speakers, and 5 words by 4."""
    lines = (data / "speechocean/spk2score").read_text().splitlines()
    ratings = pd.Series(dict(map(str.split, lines))).astype(float)
    sentences, words = speechocean(data), commands(data)
    chosen = pd.concat(
        [
            sentences[sentences.speaker.isin(spread_over(ratings, 8))].groupby("speaker").head(4),
            words[words.speaker.isin(words.speaker.unique()[:4])].groupby("speaker").head(5),
        ],
        ignore_index=True,
    )[["speaker", "text", "path"]]
    encoders = tuple(EncoderPass(name=name, checkpoint=hub) for name, hub in ENCODERS.items())
    study = load_study("words").model_copy(update={"encoders": encoders, "acoustics": ("voice",)})
    speech = PromptedSpeech(study, {name: find_checkpoint(hub) for name, hub in ENCODERS.items()})
    clips = [Clip(load(row.path), row.text) for row in chosen.itertuples()]
    found = [find_speech(clip, study.front_end.vad_min_peak) for clip in clips]
    spans, rng = [(f["tight_start"], f["tight_end"]) for f in found], np.random.default_rng(0)
    tables = []
    for condition in ("clean", *CHANGES):
        heard = [
            replace(clip, audio=changed(clip.audio, span, condition, data, rng).astype("f4"))
            for clip, span in zip(clips, spans, strict=True)
        ]
        table = speech.recording_measures(chosen, Measurements(heard))
        tables.append(table.assign(speaker=chosen.speaker, condition=condition))
    return pd.concat(tables, ignore_index=True)


def voice_takes(data):
    """A row for each attempt in each condition, and for each of its halves."""
    grades = pd.read_csv(data / "pvqd/ratings.csv").set_index("speaker").grade
    files = [(name, "a", data / f"pvqd/audio/{name}_a.flac") for name in spread_over(grades, 8)]
    for group in ("HC", "ALS"):
        for path in sorted((data / "minsk2020" / group).glob("*.wav"))[:8]:
            files.append((group + path.stem[:-2], path.stem[-1], path))
    files += [(name, "pa", data / "assorted" / name) for name in TRAINS]
    rows, rng = [], np.random.default_rng(0)
    for speaker, task, path in files:
        audio = load(path)
        start, end = max(find_take(audio, task).attempts, key=np.ptp)
        attempt = audio[start:end][: TRAIN_S * SAMPLE_RATE]
        padded, span = np.pad(attempt, PAD), (PAD, PAD + len(attempt))
        versions = {name: changed(padded, span, name, data, rng) for name in ("clean", *CHANGES)}
        versions |= {f"half {n}": np.pad(x, PAD) for n, x in enumerate(np.array_split(attempt, 2))}
        for condition, heard in versions.items():
            row = voice(Clip(heard.astype("f4"), task=task))
            rows.append(row | {"speaker": speaker, "task": task, "condition": condition})
    return pd.DataFrame(rows)


def prompted_errors(takes):
    for key in (*CONNECTED, *WORD_LISTS):
        scale = np.log if SHOWN[key].relative else np.asarray
        values = pd.Series([take_value(key, "", row) for row in takes.to_dict("records")])
        clean = values[(takes.condition == "clean") & values.notna()]
        visits = {
            visit: scale(pooled(key, own.to_dict("records")))
            for visit, own in takes.groupby(["speaker", "condition"])
        }
        repeats = clean.apply(scale).astype(float).groupby(takes.speaker)
        size = takes.words[clean.index].mean()
        yield _error(key, repeats, pd.Series(visits).astype(float).unstack(), size)


def voice_errors(takes):
    """Vowels share their errors, as do trains. A profile has the logarithms."""
    visits = takes.groupby(["speaker", "condition"])
    profiles = pd.DataFrame(
        {visit: speaker_profile(own.to_dict("records"), own.task.tolist()) for visit, own in visits}
    ).T
    for measure in (*MEASURES, "formant_distance", "envelope_distance"):
        keys = [key for key in profiles if key.partition(".")[2] == measure]
        values = pd.concat({key: profiles[key].unstack() for key in keys}).dropna(subset="clean")
        relative, logged = SHOWN[keys[0]].relative, describe(keys[0]).log_floor is not None
        if relative != logged:
            values = (np.log if relative else np.exp)(values)
        halves = values[["half 0", "half 1"]].dropna().stack().groupby(level=[0, 1])
        error = _error(measure, halves, values, np.nan)
        # Halves of one vowel say nothing of how long a second one would last.
        yield error | {"take_sd": np.nan} if measure == "phonation_time" else error


def _error(key, repeats, visits, words):
    """The deviation between one speaker's repeats, and each condition's root mean square shift."""
    freedom = repeats.count() - 1
    shifts = visits[list(CHANGES)].sub(visits.clean, axis=0) ** 2
    # The few values that a condition leaves, where it empties most, are those that it spared.
    shifts.loc[:, 2 * shifts.count() < visits.clean.count()] = np.nan
    return {
        "measure": key,
        "takes": int(repeats.count().sum()),
        "words": words,
        "take_sd": np.sqrt((repeats.var() * freedom).sum() / freedom.sum()),
        "room": np.sqrt(shifts[list(ROOMS)].mean(axis=None)),
        **np.sqrt(shifts.drop(columns=list(ROOMS)).mean()),
    }


def errors(prompted, voices):
    return pd.DataFrame([*prompted_errors(prompted), *voice_errors(voices)]).round(3)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    write_csv(TABLE, errors(prompted_takes(folder), voice_takes(folder)))
    print(TABLE.read_text())
