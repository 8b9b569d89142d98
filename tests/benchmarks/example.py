"""The README's picture: the clinic guide's command on three visits of a synthetic patient.

PYTHONPATH=tests python -m benchmarks.example OUT
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from PIL import Image

from benchmarks.record import ROOT
from browser import chromium
from dysgrade.corpora.synthetic import demo_words, source_filter
from dysgrade.corpora.synthetic.demo_vowels import TRAITS
from dysgrade.corpora.synthetic.impairment import RATE_HZ, impair

SEVERITIES = {"2026-01-12": 0.0, "2026-04-20": 0.25, "2026-10-05": 0.6}
READER = demo_words.Voice(1, 1, words_per_minute=175, level=0.05, noise=0, noise_tilt=0)
PAGE_PIXELS = 860, 1120


def protocol():
    return re.search(r"(?s)```\n(# \"Breathe.*?)```", (ROOT / "docs/clinic.md").read_text())[1]


def visit(items, severity, rng):
    traits = {name: well * (ill / well) ** severity for name, (well, ill) in TRAITS.items()}
    voice, sounds = source_filter.Voice(f0=200, tract=1.12, **traits), []
    for item in items:
        if task := re.fullmatch(r"\[(\w+)\]", item):
            seconds = rng.uniform(0.9, 1.1) * (14 - 10 * severity) if len(task[1]) == 1 else 5
            said = source_filter.say(voice, task[1][:2], seconds, rng)
            sound = soxr.resample(said, source_filter.RATE, RATE_HZ)
        else:
            sound = impair(demo_words._speak([item], READER)[item], severity, rng)
        sounds.append(np.pad(sound * READER.level / sound.std(), RATE_HZ))
    audio = np.concatenate(sounds)
    return audio + rng.normal(0, READER.level / 200, len(audio))


def main(out):
    out.mkdir(parents=True, exist_ok=True)
    (out / "protocol.txt").write_text(protocol())
    items = [line for line in protocol().splitlines() if not line.startswith("#")]
    rng, rows = np.random.default_rng(0), ["path,speaker,date"]
    for date, severity in SEVERITIES.items():
        soundfile.write(out / f"{date}.wav", visit(items, severity, rng), RATE_HZ)
        rows.append(f"{date}.wav,A synthetic patient,{date}")
    (out / "visits.csv").write_text("\n".join(rows))
    command = [
        "dysgrade",
        "assess",
        "visits.csv",
        "--protocol",
        "protocol.txt",
        "--out",
        "assessed",
    ]
    subprocess.run(command, cwd=out, check=True)
    size, shot = "{},{}".format(*PAGE_PIXELS), out / "page.png"
    page = (out / "assessed/report.html").as_uri()
    chromium(out, f"--screenshot={shot}", f"--window-size={size}", "--hide-scrollbars", page)
    Image.open(shot).convert("RGB").quantize(64).save(ROOT / "docs/report.png", optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
