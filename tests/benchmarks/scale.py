"""`make bench-scale`: whole runs on large generated corpora, with each stage's time and memory."""

import argparse
import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import psutil
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.case import CHECKPOINT
from benchmarks.large_corpora import multiplied_demo, uaspeech_archives
from benchmarks.record import PAGE, ROOT, record, write_table
from dysgrade.archive.files import read_json

BASE = f'{{name="base", checkpoint="{CHECKPOINT}"}}'
WHISPER = '{name="whisper", checkpoint="openai/whisper-base", language="mul"}'
WITHOUT_LARGE = ["uaspeech", "--set", f"encoders=[{BASE}, {WHISPER}]"]
LIKE_THE_DEMO = [
    *("words", "--set", "labels.limits=[25.5, 50.5, 75.5]"),
    *("--set", 'labels.classes=["Very Low", "Low", "Mid", "High"]'),
    *("--set", f"encoders=[{BASE}]", "--set", "degraded={copies_per_speaker=0, stress_speakers=0}"),
]
# Each run: what generates its corpus, and its study.
RUNS = {
    "demo": (multiplied_demo, LIKE_THE_DEMO),
    "recordings-3": (partial(multiplied_demo, prompts=3), LIKE_THE_DEMO),
    "recordings-10": (partial(multiplied_demo, prompts=10), LIKE_THE_DEMO),
    "speakers-3": (partial(multiplied_demo, speakers=3), LIKE_THE_DEMO),
    "speakers-10": (partial(multiplied_demo, speakers=10), LIKE_THE_DEMO),
    "rehearsal": (uaspeech_archives, WITHOUT_LARGE),
}
CURVES = {
    "More prompts": ("demo", "recordings-3", "recordings-10"),
    "More speakers": ("demo", "speakers-3", "speakers-10"),
    "The rehearsal (with Whisper)": ("rehearsal",),
}
STAGES = "12345689"
SAMPLING_S = 0.25


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(RUNS)} (default: all)")
    parser.add_argument("--data", type=Path, default=ROOT / "stores" / "benchmarks")
    options = parser.parse_args()
    if unknown := set(options.runs) - set(RUNS):
        parser.error(f"there is no run {min(unknown)}")
    for name in options.runs or RUNS:
        generate, study = RUNS[name]
        if not (corpus := options.data / name).is_dir():
            shutil.rmtree(scratch := corpus.with_suffix(".partial"), ignore_errors=True)
            scratch.mkdir(parents=True)
            generate(scratch)
            scratch.rename(corpus)
        with tempfile.TemporaryDirectory(dir=options.data) as out:
            figures = measure([*study, "--data", corpus, "--name", name, "--out", out])
            described = read_json(Path(out, "results", name, "corpus.json"))
            figures |= {
                "synthetic": described["synthetic"],
                "recordings": described["recordings"],
                "speakers": described["speakers"] + described["controls"],
                "stores_gb": sum(p.stat().st_size for p in Path(out).rglob("*.h5")) / 1e9,
            }
        tabulate(recorded := record("runs", name, figures))
        draw(recorded)


def measure(arguments):
    """Stage 1 includes the start, the unpacking and the reading of every recording."""
    command = [sys.executable, "-m", "dysgrade.cli", "run", *arguments]
    starts, peaks = {"1": time.monotonic()}, defaultdict(float)
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:

        def follow():
            for line in process.stdout:
                print(line, end="", flush=True)
                if stage := re.match(r"(?:\[.*\] )?stage (\d):", line):
                    starts.setdefault(stage[1], time.monotonic())

        (reader := threading.Thread(target=follow)).start()
        while process.poll() is None:
            stage = [*starts][-1]
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peaks[stage] = max(peaks[stage], sum(p.memory_info().rss for p in family) / 1e9)
            time.sleep(SAMPLING_S)
        reader.join()
    if process.returncode:
        sys.exit("The run failed.")
    times = [*starts.values(), time.monotonic()]
    stages = {
        stage: {"seconds": end - start, "peak_gb": peaks[stage]}
        for stage, start, end in zip(starts, times, times[1:], strict=False)
    }
    return {"seconds": times[-1] - times[0], "peak_gb": max(peaks.values()), "stages": stages}


def tabulate(recorded):
    runs = {name: recorded[name] for name in RUNS if name in recorded}
    lines = {
        "Speakers": lambda run: run["speakers"],
        "Recordings": lambda run: f"{run['recordings']:,}",
        "**Minutes**": lambda run: f"**{run['seconds'] / 60:.1f}**",
        "**Peak memory, GB**": lambda run: f"**{run['peak_gb']:.1f}**",
        "Stores, GB": lambda run: f"{run['stores_gb']:.1f}",
        "ms per recording": lambda run: f"{1000 * run['seconds'] / run['recordings']:.0f}",
        **{f"Stage {stage}, s": partial(stage_seconds, stage) for stage in STAGES},
    }
    rows = [(title, *map(cell, runs.values())) for title, cell in lines.items()]
    write_table("runs", ("Synthetic speech", *(f"`{name}`" for name in runs)), rows)


def draw(recorded):
    figure = Figure(figsize=(8, 2.8), layout="constrained")
    panels = (("seconds", 60, "Minutes"), ("peak_gb", 1, "Peak memory, GB"))
    for axes, (quantity, unit, title) in zip(figure.subplots(1, 2), panels, strict=True):
        for label, names in CURVES.items():
            runs = [recorded[name] for name in names if name in recorded]
            sizes, values = [r["recordings"] for r in runs], [r[quantity] / unit for r in runs]
            axes.plot(sizes, values, "o-", label=label)
        axes.set(
            xlabel="Synthetic recordings", ylabel=title, xlim=0, ylim=(0, 1.1 * axes.get_ylim()[1])
        )
    axes.legend(frameon=False, loc="lower right")
    with rc_context({"svg.hashsalt": "growth", "svg.fonttype": "none"}):
        figure.savefig(PAGE.with_name("growth.svg"), metadata={"Date": None})


def stage_seconds(stage, run):
    return f"{run['stages'][stage]['seconds']:,.0f}"


if __name__ == "__main__":
    main()
