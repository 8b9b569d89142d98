"""How well `split` finds the items of whole visits. See docs/split.md.

The TextGrids in OUT are read back, so a stopped run resumes. Empty it after changing the code.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from matplotlib.figure import Figure

import dysgrade
from benchmarks.spliced_visits import KINDS, LANGUAGES, real_visit, spliced_visit
from benchmarks.untidy_prompts import pvqd
from dysgrade.audio.clip import SAMPLE_RATE

TOLERANCE_S, TARGET = 0.3, 0.95
FIRST_PATIENT = 24  # the settings were chosen on some of those before


def saved(folder, audio, protocol):
    folder.mkdir(parents=True, exist_ok=True)
    soundfile.write(folder / "visit.wav", audio / np.abs(audio).max() / 2, SAMPLE_RATE)
    (folder / "protocol.txt").write_text("\n".join(protocol))
    return folder / "visit.wav", folder / "protocol.txt", folder


def outcomes(visit, folder, language="en"):
    given = saved(folder, visit.audio, visit.protocol)
    (file,) = dysgrade.split_visits(*given, language=language).files
    found = {mark.item.line - 1: mark for mark in file.found}
    for line in range(len(visit.protocol)):
        mark, truth = found.get(line), visit.truth.get(line)
        span = mark and (mark.start, mark.end)
        right = bool(mark and truth and np.abs(np.subtract(span, truth)).max() <= TOLERANCE_S)
        elsewhere = bool(mark) and not (truth and overlap(span, truth) > 0)
        yield {
            "said": bool(truth),
            "right": right,
            "not found": bool(truth and not mark),
            "elsewhere": elsewhere,
            "of those, unflagged": elsewhere and not mark.note,
            "with the clinician": bool(mark)
            and any(overlap(span, talk) > TOLERANCE_S for talk in visit.clinician),
        }


def overlap(one, other):
    return min(one[1], other[1]) - max(one[0], other[0])


def spliced(options):
    rows = [
        {"kind": kind, "severe": severe} | outcome
        for kind in options.kinds
        for severe in (0, 1)
        for number in range(
            FIRST_PATIENT, FIRST_PATIENT + (1 if kind in LANGUAGES else options.patients)
        )
        for outcome in outcomes(
            spliced_visit(options.data, kind, number, severe),
            options.out / f"{kind}-{number}-{severe}",
            kind if kind in LANGUAGES else "en",
        )
    ]
    table = pd.DataFrame(rows).groupby(["kind", "severe"], sort=False).sum()
    print(table.assign(share=(table.right / table.said).round(3)).to_string())
    return bool((table.right < TARGET * table.said).xs(0, level="severe").any())


def real(options):
    speakers = list(pvqd(options.data).index)
    figure = Figure((20, 0.75 * len(speakers)), layout="constrained")
    found = 0
    for axes, speaker in zip(figure.subplots(len(speakers), sharex=True), speakers, strict=True):
        audio, protocol, joint = real_visit(options.data, speaker)
        split = dysgrade.split_visits(*saved(options.out / speaker, audio, protocol))
        peaks = np.abs(audio[: len(audio) // 320 * 320]).reshape(-1, 320).max(axis=1)
        axes.fill_between(
            np.arange(len(peaks)) / 50, np.sqrt(peaks / peaks.max()), color="0.4", lw=0
        )
        axes.axvline(joint, color="red")
        axes.set(ylabel=speaker, yticks=[])
        for mark in split.files[0].found:
            axes.axvspan(mark.start, mark.end, color=f"C{mark.item.line}", alpha=0.35, lw=0)
            axes.text(mark.start, 0.8, mark.item.label[:12] + "?" * bool(mark.note), size=8)
        found += split.rows
        for note in split.notes():
            print(speaker, note)
    figure.savefig(options.out / "pvqd.png", dpi=90)
    print(f"{found} of {len(protocol) * len(speakers)} items. See {options.out / 'pvqd.png'}")


def main():
    checks = {check.__name__: check for check in (spliced, real)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--patients", type=int, default=5, help="of each English kind")
    parser.add_argument("--kinds", nargs="+", default=(*KINDS, *LANGUAGES), help="of spliced visit")
    options = parser.parse_args()
    return checks[options.check](options)


if __name__ == "__main__":
    sys.exit(main())
