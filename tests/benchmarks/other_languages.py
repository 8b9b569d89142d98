"""Whisper in German, Spanish and Italian: python -m benchmarks.other_languages DATA

DATA holds `languages`. The exit status is 1 unless `prompt_fit` falls with each grade of simulated
impairment, shifted prompts are caught, and clean and severe takes are kept.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.untidy_prompts import generator, load
from dysgrade.assess.kinds.prompts import Prompts
from dysgrade.assess.planning import _plan
from dysgrade.audio.clip import Clip
from dysgrade.corpora.synthetic.impairment import impair
from dysgrade.features.in_memory import Measurements
from dysgrade.features.prompted.attempts.records import OTHER_PROMPT

LANGUAGES, SEVERITIES = ("de", "es", "it"), (0, 1 / 3, 2 / 3, 1)
SESSION = 5  # the last sentences, which had no part in making the rules


def outcomes(speech, clips, read):
    rows = range(len(clips))
    table = {"recording": list(map(str, rows)), "position": rows, "speaker": "", "language": ""}
    return speech.outcomes(pd.DataFrame(table).assign(text=[clip.text for clip in clips]), read)


def measure(data, language):
    """A row for each severity."""
    speech = _plan(Prompts, None, language, None).kind.speech
    sentences = pd.read_csv(data / "languages" / f"{language}.csv")
    waves = [load(data / "languages" / path) for path in sentences.path]
    for severity in SEVERITIES:
        rng = generator(language, "impaired")
        clips = list(
            map(Clip, (impair(wave, severity, rng) for wave in waves), sentences.text, strict=True)
        )
        read = Measurements(clips)
        (scores,) = speech.recogniser_scores(read).values()
        row = {"language": language, "severity": severity, "prompt_fit": scores.prompt_fit.mean()}
        if severity in (0, 1):
            found, session = outcomes(speech, clips, read), clips[-SESSION:]
            texts = np.roll([clip.text for clip in session], -1).tolist()
            shifted = [replace(clip, text=text) for clip, text in zip(session, texts, strict=True)]
            caught = outcomes(speech, shifted, Measurements(shifted))
            row |= {
                "left_out": sum(bool(each.reason) for each in found),
                "abandoned": sum(each.abandoned for each in found),
                "trimmed": sum(bool(each.cuts) for each in found),
                "shifted_missed": sum(OTHER_PROMPT not in each.reason for each in caught),
            }
        print(row, file=sys.stderr, flush=True)
        yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    table = pd.DataFrame([row for language in LANGUAGES for row in measure(data, language)])
    print(table.round(3).to_string(index=False))
    rises = table.groupby("language").prompt_fit.diff() >= 0
    return bool(rises.any() or table.left_out.any() or table.shifted_missed.any())


if __name__ == "__main__":
    sys.exit(main())
