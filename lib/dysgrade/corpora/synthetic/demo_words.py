"""Synthetic words in UA-Speech's layout, with its speaker IDs and a simulated impairment."""

import io
import os
import subprocess
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import numpy as np
import soundfile
import soxr

from dysgrade.archive.parallel import end_with
from dysgrade.corpora.published.uaspeech import CLASSES, CONTROLS, LISTENER_SCORES, SPEAKERS
from dysgrade.corpora.records import GENERATED_MARKER, Speaker
from dysgrade.corpora.synthetic.impairment import RATE_HZ, impair
from dysgrade.errors import UserError
from dysgrade.progress import progress
from dysgrade.studies.demo_words import DemoWords

MICROPHONE = "M6"
SPEECH_RMS = 0.06
# Every kind of prompt, a homophone and a hyphen among the first 30, and otherwise long words,
# which a recogniser understands best from eSpeak.
SAMPLER = ("B1_D7", "B2_LN", "B3_C1", "B1_CW93", "B2_D2", "B3_LX")

Spoken = dict[str, np.ndarray]  # by prompt
Retime = Callable[[Speaker, Spoken], Spoken]


@dataclass(frozen=True)
class Voice:
    pitch: float  # factors on eSpeak's own
    formants: float
    words_per_minute: float
    level: float  # RMS
    noise: float
    noise_tilt: float  # 0 is white and 1 is brown


def generate_demo_words(settings: DemoWords, folder: Path) -> None:
    """Write the corpus. The same settings give the same samples."""
    # eSpeak carries state from word to word and cannot be reset, so each corpus gets a process.
    command = [sys.executable, "-P", "-m", __name__, settings.model_dump_json(), str(folder)]
    if subprocess.run([*command, str(os.getpid())], check=False).returncode:
        raise UserError(f"Could not generate the demo corpus in {folder}; the cause is above.")


def write_corpus(settings: DemoWords, folder: Path, retime: Retime | None = None) -> None:
    """Write the corpus in this process. `retime` may change words' lengths before impairment."""
    top = folder / "UASpeech"
    words = dict(list(prompt_list().items())[: settings.prompts])
    voices = cast_voices(settings)
    for name, voice in progress(voices.items(), "generating", len(voices), "speakers"):
        audio, labels = top / "audio" / "original" / name, top / "mlf" / name
        audio.mkdir(parents=True, exist_ok=True)
        labels.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng([settings.seed, *name.encode()])
        by_word = _speak(list(dict.fromkeys(words.values())), voice)
        spoken = {prompt: by_word[word] for prompt, word in words.items()}
        spoken = retime(SPEAKERS[name], spoken) if retime else spoken
        entries = ["#!MLF!#"]
        for prompt, word in sorted(words.items()):
            stem = f"{name}_{prompt}_{MICROPHONE}"
            speech = impair(spoken[prompt], _severity(SPEAKERS[name], rng), rng, settings.slowing)
            recording = _in_room(speech, voice, settings.margin_s, rng)
            (audio / f"{stem}.wav").write_bytes(_as_wav(recording))
            entries += [f'"*/{stem}.lab"', word.upper(), "."]
        (labels / f"{name}_word.mlf").write_text("\n".join(entries) + "\n")
    for place in (top, folder):  # also inside, so that it travels in an archive of UASpeech/
        (place / GENERATED_MARKER).write_text(settings.model_dump_json(indent=1) + "\n")


def prompt_list() -> dict[str, str]:
    """The word of all 765 prompts, such as B1_D7, in the order in which they are taken."""
    text = Path(__file__).with_name("demo_prompts.toml").read_text()
    lists = {kind: words.split() for kind, words in tomllib.loads(text).items()}
    uncommon = {
        f"B{block + 1}_UW{n + 1}": lists["UW"][100 * block + n]
        for n in range(100)
        for block in range(3)
    }
    codes = {"D": range(10), "L": ascii_uppercase, "C": range(1, 20), "CW": range(1, 101)}
    repeated = {
        f"B{block}_{kind}{code}": word
        for block in (1, 2, 3)
        for kind in codes
        for code, word in zip(codes[kind], lists[kind], strict=True)
    }
    words = repeated | uncommon
    return {prompt: words[prompt] for prompt in (*list(uncommon)[:24], *SAMPLER, *words)}


def cast_voices(settings: DemoWords) -> dict[str, Voice]:
    """Each speaker's voice. Every class spans one range of each trait, so none gives it away."""
    groups = [list(LISTENER_SCORES[label])[: settings.speakers_per_class] for label in CLASSES]
    rng = np.random.default_rng(settings.seed)
    voices = {}
    for rank, group in enumerate([*groups, list(CONTROLS[: settings.controls])]):
        spread = (2 * np.arange(len(group)) + 1) / max(len(group), 1) - 1  # evenly within ±1
        traits = np.column_stack([rng.permutation(spread) for _ in range(6)])
        for name, (pitch, formants, pace, level, noise, tilt) in zip(group, traits, strict=True):
            is_male = SPEAKERS[name].sex == "m"
            noise_db = 6.0 - 7 * rank + noise if settings.noise_follows_class else 2 * noise
            voices[name] = Voice(
                pitch=(0.8 if is_male else 1.0) * (1 + 0.12 * pitch),
                formants=1 + 0.012 * formants,
                words_per_minute=175 + 8 * pace,
                level=SPEECH_RMS * (1 + 0.25 * level),
                noise=SPEECH_RMS * 10 ** ((noise_db - 32) / 20),
                noise_tilt=0.15 + 0.1 * tilt,
            )
    return voices


def _speak(words: list[str], voice: Voice) -> dict[str, np.ndarray]:
    from parselmouth.praat import call

    espeak = call("Create SpeechSynthesizer", "English (Great Britain)", "Female2")
    pace = voice.words_per_minute / voice.formants  # resampling below changes the pace too
    call(espeak, "Speech output settings", RATE_HZ, 0.01, voice.pitch, 1.0, pace, "IPA")
    spoken = {}
    for word in words:
        samples = call(espeak, "To Sound", word, False)[0].values[0]
        audible = np.flatnonzero(np.abs(samples) > 1e-3)
        trimmed = samples[audible[0] : audible[-1] + 1]
        spoken[word] = soxr.resample(trimmed, RATE_HZ * voice.formants, RATE_HZ)
    return spoken


def _severity(speaker: Speaker, rng: np.random.Generator) -> float:
    """It follows the listener score of the speaker's ID, and varies from word to word."""
    if speaker.control:
        return 0.0
    return min(1.0, (1 - speaker.visit.score / 100) * rng.uniform(0.8, 1.2))


def _in_room(
    speech: np.ndarray, voice: Voice, margin_s: float, rng: np.random.Generator
) -> np.ndarray:
    before, after = (margin_s * RATE_HZ * rng.uniform(0.75, 1.25, 2)).astype(int)
    clean = np.pad(speech * voice.level / speech.std(), (before, after))
    size = 1 << len(clean).bit_length()
    slope = (1 + np.fft.rfftfreq(size, 1 / RATE_HZ) / 100) ** -voice.noise_tilt
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) * slope)[: len(clean)]
    return np.clip(clean + noise * voice.noise * rng.uniform(0.8, 1.25) / noise.std(), -1, 1)


def _as_wav(samples: np.ndarray) -> bytes:
    content = io.BytesIO()  # given a path, soundfile waits for the disk after each file
    soundfile.write(content, samples, RATE_HZ, "PCM_16", format="WAV")
    return content.getvalue()


if __name__ == "__main__":
    end_with(int(sys.argv[3]))
    try:
        write_corpus(DemoWords.model_validate_json(sys.argv[1]), Path(sys.argv[2]))
    except OSError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
