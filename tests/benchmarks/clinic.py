"""`make bench-clinic`: the time and memory of `assess` and `split`, each in a new process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from benchmarks.case import word_table
from benchmarks.record import ROOT, record, write_table
from benchmarks.run import data_parser
from benchmarks.spliced_visits import spliced_visit
from benchmarks.split_visits import saved
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.audio.sound import read_sound
from dysgrade.corpora.user.kaldi import read_kaldi

COMMAND = ["-m", "dysgrade.cli"]
MODEL = ["--model", ROOT / "results/speechocean/model.json"]
# It prints its own time, since the process's would include the first call.
SECOND_CALL = """
import sys, timeit, dysgrade
print(timeit.repeat(lambda: dysgrade.assess_files(sys.argv[1]), number=1, repeat=2)[1])
"""
REPEATED_UNDER_S, REPEATS = 15, 3


def assessing(table, folder):
    table.to_csv(manifest := folder / "manifest.csv", index=False)
    return [*COMMAND, "assess", manifest, "--out", folder / "out"]


def words(data, folder, visits=1):
    """Twenty words a visit, a day apart."""
    table = word_table(data, 2 * visits)[["path", "text"]]
    days = pd.to_timedelta(np.arange(len(table)) // 20, "D")
    return assessing(table.assign(speaker="P", date=pd.Timestamp("2024-01-01") + days), folder)


def second_call(data, folder):
    words(data, folder)
    return ["-c", SECOND_CALL, folder / "manifest.csv"]


def passage(data, folder, minutes):
    """speechocean's sentences, end to end."""
    waves, texts = [], []
    for take in read_kaldi(data / "speechocean").recordings:
        if sum(map(len, waves)) < minutes * 60 * SAMPLE_RATE:
            waves.append(read_sound(take.path).resampled())
            texts.append(take.text)
    soundfile.write(path := folder / "passage.wav", np.concatenate(waves), SAMPLE_RATE)
    return assessing(
        pd.DataFrame({"path": [path], "speaker": "P", "text": " ".join(texts)}), folder
    )


def visit(data, folder, minutes, command=("assess", *MODEL)):
    """Twenty sentences and two tasks, over and over. Each round skips an item."""
    one, samples = spliced_visit(data, "sentences", 9, 0, count=20), minutes * 60 * SAMPLE_RATE
    rounds, rest = divmod(samples, len(one.audio))
    reached = [line for line in sorted(one.truth) if one.truth[line][1] < rest / SAMPLE_RATE]
    protocol = one.protocol * rounds + [one.protocol[line] for line in reached]
    path, listed, _ = saved(folder, np.resize(one.audio, samples), protocol)
    return [*COMMAND, *command, path, "--protocol", listed, "--out", folder / "out"]


# Each case: what makes its input and its arguments, its title, and the seconds and GB aimed at.
CASES = {
    "words": (words, "`assess`, twenty words", 8, None),
    "second_call": (second_call, "The same by `assess_files`, called a second time", 3, None),
    "visits-10": (partial(words, visits=10), "`assess`, ten visits of twenty words", None, None),
    "passage-1": (partial(passage, minutes=0.9), "`assess`, a passage of 0.9 min", None, None),
    "passage-9": (partial(passage, minutes=9), "`assess`, a passage of 9 min", None, 2.5),
    "visit-5": (partial(visit, minutes=5), "`assess --protocol --model`, 5 min", 75, None),
    "visit-120": (partial(visit, minutes=120), "The same, two hours", None, 3),
    "split-10": (partial(visit, minutes=10, command=["split"]), "`split`, 10 min", 60, 3),
}


def measure(case, data):
    with tempfile.TemporaryDirectory() as folder:
        arguments, began = CASES[case][0](data, Path(folder)), time.perf_counter()
        with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
            printed = process.stdout.read().decode()
            _, failed, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
    if failed:
        sys.exit(f"{case} failed.")
    print(printed[-1500:], end="")
    return float(printed) if arguments[0] == "-c" else seconds, usage.ru_maxrss * 1024 / 1e9


def tabulate(recorded):
    def judged(value, aim, unit):
        shown = f"{value:,.0f}" if value >= 20 else f"{value:.1f}"
        return f"{shown} {unit}" + (f" (aim {aim}{', missed' * (value > aim)})" if aim else "")

    rows = [
        (f"`{name}`", title, judged(c["seconds"], seconds, "s"), judged(c["peak_gb"], gb, "GB"))
        for name, (_, title, seconds, gb) in CASES.items()
        if (c := recorded.get(name))
    ]
    write_table("clinic", ("Case", "Work", "Time", "Memory"), rows)


def main():
    parser = data_parser(__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    for case in options.cases or CASES:
        runs = [measure(case, options.data)]
        if runs[0][0] < REPEATED_UNDER_S:
            runs += [measure(case, options.data) for _ in range(REPEATS - 1)]
        seconds, peak_gb = map(statistics.median, zip(*runs, strict=True))
        print(f"{case}: {seconds:.1f} s, {peak_gb:.2f} GB", flush=True)
        tabulate(record("clinic", case, {"seconds": seconds, "peak_gb": peak_gb}))


if __name__ == "__main__":
    main()
