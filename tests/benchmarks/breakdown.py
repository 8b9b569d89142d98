"""`make bench-profile`: where the time of `make bench`'s cases goes, and what the CPU allows."""

import statistics
import time
import timeit
from collections import Counter, defaultdict
from unittest.mock import patch

import torch

from benchmarks import encoder, features
from benchmarks.case import CHECKPOINT
from benchmarks.record import record, write_table
from benchmarks.run import data_parser
from dysgrade.features.encoders.checkpoints import locate
from dysgrade.pipeline import shards

RUNS = 3
KERNELS = {
    "matrix products": ("addmm", "mm", "bmm", "linear_pointwise"),
    "GELU": ("gelu",),
    "attention": ("flash_attention_for_cpu",),
}


def main():
    data, checkpoint = data_parser(__doc__).parse_args().data, locate(CHECKPOINT)[1]
    profiles = {
        "features": by_feature_set(features.words(data, checkpoint).ours),
        "vowels": by_feature_set(features.vowels(data, checkpoint).ours),
        "encoder, words": by_kernel(encoder.words(data), checkpoint),
        "encoder, sentences": by_kernel(encoder.sentences(data), checkpoint),
    }
    rows = []
    for name, figures in profiles.items():
        record("profiles", name, figures)
        parts = Counter(figures["seconds"])
        shares = ", ".join(f"{part} {s / parts.total():.0%}" for part, s in parts.most_common())
        rates = "{products_gflops:.0f}, against {bare_gflops:.0f} bare"
        rows.append((name, shares, rates.format(**figures) if "bare_gflops" in figures else ""))
        print(*rows[-1], sep=": ")
    write_table("profiles", ("Ours", "Share of the time", "Products, GFLOP/s a core"), rows)


def by_feature_set(stages):
    spent, run_jobs = defaultdict(list), shards.run_jobs

    def timed(function, jobs, workers, title, threads):
        started = time.perf_counter()
        run_jobs(function, jobs, workers, title, threads)
        spent[title].append(time.perf_counter() - started)

    stages()
    with patch.object(shards, "run_jobs", timed):
        total = statistics.median(timeit.repeat(stages, number=1, repeat=RUNS))
    seconds = {title: statistics.median(times) for title, times in spent.items()}
    return {"seconds": seconds | {"the rest": total - sum(seconds.values())}}


def by_kernel(clips, checkpoint):
    """On one core, beside one large product. Counting operations is slow, so it is a pass apart."""
    encoder.encode_shard(clips, checkpoint)
    flops = totals(clips, checkpoint, "flops")["matrix products"]
    seconds = {k: us / 1e6 for k, us in totals(clips, checkpoint, "self_cpu_time_total").items()}
    square = torch.randn(1536, 1536)
    bare = 2 * len(square) ** 3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=10))
    rate = flops / seconds["matrix products"]
    return {"seconds": seconds, "products_gflops": rate / 1e9, "bare_gflops": bare / 1e9}


def totals(clips, checkpoint, quantity):
    with torch.profiler.profile(with_flops=quantity == "flops") as profile:
        encoder.encode_shard(clips, checkpoint)
    found = Counter()
    for event in profile.key_averages():
        kind = next((k for k, names in KERNELS.items() if event.key.endswith(names)), "the rest")
        found[kind] += getattr(event, quantity)
    return found


if __name__ == "__main__":
    main()
