"""`make bench`: time each case beside its baseline, interleaved, and record the ratios."""

import argparse
import os
import statistics
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import torch
import transformers

from benchmarks import encoder, evaluation, features, training, whisper
from benchmarks.case import CHECKPOINT
from benchmarks.record import ratios_by_processor, record, write_table
from dysgrade.features.encoders.checkpoints import locate


def transformers_on(speech_of):
    return partial(encoder.case, encoder.with_transformers, speech_of)


def openvino_on(speech_of):
    return partial(encoder.case, encoder.with_openvino, speech_of)


def whisper_beside(peer, speech_of=whisper.sentences):
    return partial(whisper.case, peer, speech_of)


OPTIONAL_PEERS = ("openvino", "ctranslate2")
# Each case: what builds it, its baseline, and the ratio aimed at.
CASES = {
    "features": (features.words, "AAF's recipe", 20),
    "encoder_transformers": (transformers_on(encoder.words), "transformers, unpadded", 2.3),
    "encoder_transformers_sentences": (transformers_on(encoder.sentences), "the same", 1.5),
    "encoder_openvino": (openvino_on(encoder.words), "OpenVINO, float32", 1),
    "encoder_openvino_sentences": (openvino_on(encoder.sentences), "the same", 1),
    "whisper_transformers": (whisper_beside(whisper.with_transformers), "transformers, padded", 10),
    "whisper_transformers_words": (
        whisper_beside(whisper.with_transformers, whisper.words),
        "the same",
        10,
    ),
    "whisper_ctranslate2": (whisper_beside(whisper.with_ctranslate2), "CTranslate2's `align`", 5),
    "whisper_ctranslate2_words": (
        whisper_beside(whisper.with_ctranslate2, whisper.words),
        "the same",
        5,
    ),
    "evaluation": (evaluation.case, "a scikit-learn loop", 10),
    "vowels": (features.vowels, "Hyb-DysNet's recipe", 2),
    "training": (training.case, "a plain training step", 6),
}


def main():
    parser = data_parser(__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    checkpoint, threads = locate(CHECKPOINT)[1], torch.get_num_threads()
    for name in options.cases or CASES:
        if lacking := [peer for peer in OPTIONAL_PEERS if peer in name and not find_spec(peer)]:
            print(f"{name}: skipped, as {lacking[0]} is not installed")
            continue
        case = CASES[name][0](options.data, checkpoint)
        times = [
            (case.scale * seconds(case.baseline, threads), seconds(case.ours, threads))
            for _ in range(1 + options.runs)
        ][1:]  # the first pair loads the models
        baseline_s, ours_s = (statistics.median(side) for side in zip(*times, strict=True))
        figures = {"baseline_s": baseline_s, "ours_s": ours_s, "ratio": baseline_s / ours_s}
        print(f"{name}: {baseline_s:.2f} s / {ours_s:.2f} s = {figures['ratio']:.2f}", flush=True)
        tabulate(record("cases", name, figures | {"runs": options.runs}))


def data_parser(description):
    def real_recordings(text):
        if not Path(text, "speech-commands", "manifest.csv").is_file():
            parser.error("give DATA=, a folder that holds speech-commands/ (see docs/speed.md)")
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=description)
    default = os.environ.get("DYSGRADE_TEST_DATA", "data")
    parser.add_argument("--data", type=real_recordings, default=default)
    return parser


def seconds(function, threads):
    torch.set_num_threads(threads)
    started = time.perf_counter()
    function()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def tabulate(recorded):
    """The latest times, and the ratio on each kind of processor."""
    kinds = ratios_by_processor()

    def judged(ratio, aim):
        return f"**{ratio:.3g}**{', missed' * (ratio < aim)}" if ratio else "not run"

    rows = [
        (
            f"`{name}`",
            baseline,
            f"{case['baseline_s']:.4g}",
            f"{case['ours_s']:.3g}",
            case["machine"].rpartition(", ")[2],
            aim,
            *(judged(ratios.get(name), aim) for ratios in kinds.values()),
        )
        for name, (_, baseline, aim) in CASES.items()
        if (case := recorded.get(name))
    ]
    header = (
        "Case",
        "Baseline",
        "Baseline, s",
        "Ours, s",
        "Timed on",
        "Aim",
        *(f"Ratio, {k}" for k in kinds),
    )
    write_table("cases", header, rows)


if __name__ == "__main__":
    main()
