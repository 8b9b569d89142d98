"""`make bench`: time each case beside its baseline, interleaved, and record the ratios."""

import argparse
import os
import platform
import re
import statistics
import sys
import time
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

import torch
from benchmarks import features, training

from dysgrade.archive.files import read_json, write_bytes, write_json
from dysgrade.features.checkpoints import locate
from dysgrade.features.encoder import best_device

ROOT = Path(__file__).parents[2]
RESULTS, PAGE = ROOT / "results" / "benchmarks.json", ROOT / "docs" / "speed.md"
# Each case: what builds it, what is timed, its baseline, and the ratio aimed at.
CASES = {
    "features": (features.stages, "Stages 2-4 on words", "the original recipe", 20),
    "encoder_transformers": (features.words, "Encoder, words", "transformers, unpadded", 2.3),
    "encoder_transformers_sentences": (
        features.sentences, "Encoder, sentences", "transformers, unpadded", 1.5,
    ),
    "training": (
        lambda *given: (*training.cases(*given)["training"], 1),
        "A training step of the network", "4 s padding, front end recomputed", 6,
    ),
}  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--data", type=Path, default=os.environ.get("DYSGRADE_TEST_DATA", "data"))
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    if not (options.data / "speech-commands" / "manifest.csv").is_file():
        parser.error("give DATA=, a folder that holds speech-commands/ (see docs/speed.md)")
    checkpoint, threads = locate("facebook/wav2vec2-base-960h")[1], torch.get_num_threads()
    recorded = read_json(RESULTS)["cases"] if RESULTS.is_file() else {}
    for name in options.cases or CASES:
        baseline, ours, scale = CASES[name][0](options.data.absolute(), checkpoint, best_device())
        times = [
            (scale * seconds(baseline, threads), seconds(ours, threads))
            for _ in range(1 + options.runs)
        ][1:]  # the first pair loads the models
        baseline_s, ours_s = (statistics.median(side) for side in zip(*times, strict=True))
        recorded[name] = {
            "baseline_s": baseline_s,
            "ours_s": ours_s,
            "ratio": baseline_s / ours_s,
            "runs": options.runs,
            "machine": machine(threads),
        }
        print(
            f"{name}: {baseline_s:.2f} s / {ours_s:.2f} s = {baseline_s / ours_s:.2f}", flush=True
        )
        write_json(RESULTS, {"cases": recorded}, digits=3)
        write_table(recorded)


def seconds(function, threads):
    torch.set_num_threads(threads)
    started = time.perf_counter()
    function()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def machine(threads):
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"{threads} {platform.machine()} cores, {torch.backends.cpu.get_cpu_capability()}"


def write_table(recorded):
    rows = ["| Case | Baseline | Baseline, s | Ours, s | Ratio | Aim | Machine |", "|---" * 7 + "|"]
    for name, (_, what, baseline, aim) in CASES.items():
        if case := recorded.get(name):
            figures = "{baseline_s:.3g} | {ours_s:.3g} | **{ratio:.3g}**".format(**case)
            rows.append(
                f"| {what} (`{name}`) | {baseline} | {figures} | {aim} | {case['machine']} |"
            )
    table = "\n".join(["<!-- make bench -->", *rows, "<!-- end -->"])
    page = re.sub(r"(?s)<!-- make bench -->.*<!-- end -->", lambda _: table, PAGE.read_text())
    write_bytes(PAGE, page.encode())


if __name__ == "__main__":
    main()
