"""The `dysgrade` command. It imports nothing heavy until it knows what is asked."""

import argparse
import atexit
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from dysgrade.errors import UserError

INTERRUPT_AGAIN_S = 0.5


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Importing PyTorch makes very many lasting objects, which the collector would keep scanning.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with _insistent_ctrl_c():
            commands = import_module("dysgrade.stages.driver.commands")
            getattr(commands, options.command)(options)
    except UserError as error:
        print(f"dysgrade: {error}", file=sys.stderr)
        return 1
    except OSError as error:  # a full disk, or a folder that cannot be written
        cause = os.strerror(error.errno) if error.errno else error
        where = f": {error.filename}" if error.filename else ""
        print(f"dysgrade: {cause}{where}. Finished work is kept.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ndysgrade: stopped. The same command resumes the work.", file=sys.stderr)
        return 130
    return 0


@contextmanager
def _insistent_ctrl_c() -> Iterator[None]:
    """A library can swallow the KeyboardInterrupt, so it is raised until it gets through."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # a background job
        yield
        return

    def interrupt(number: int, _: object) -> None:
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, INTERRUPT_AGAIN_S)
        if number == signal.SIGINT or not isinstance(sys.exception(), KeyboardInterrupt):
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("dysgrade", description="Grade dysarthria from speech.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    def study_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "study",
            nargs="?",
            help="a built-in study or a TOML file (default: both demos, and every study "
            "whose corpus is under data/)",
        )
        parser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting"
        )
        parser.add_argument(
            "--out", type=_path, default=Path(), help="receives frozen/, results/, paper/, stores/"
        )

    def work_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--data", type=_path, help="the corpus (default: under data/)")
        parser.add_argument("--name", default="", help="the run's name (default: the study's)")
        parser.add_argument(
            "--stage", type=int, choices=range(1, 10), metavar="N", help="one stage, 1 to 9"
        )
        parser.add_argument("--workers", type=int, default=0, help="default: one per core")
        parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler")

    run = command("run", "run a study, from recordings to the paper")
    study_options(run)
    work_options(run)
    run.add_argument("--refreeze", action="store_true", help="replace a frozen run of this name")

    check = command("check", "show what a corpus holds, and what would be excluded and why")
    check.add_argument("path", type=_path)
    check.add_argument("--study", help="read it as this study does (default: by its layout)")

    init = command("init", "draft a manifest and a study for your own recordings")
    init.add_argument("folder", type=_path)
    init.add_argument("--sheet", type=_path, help="a CSV or XLSX file with a row per patient")
    init.add_argument("--out", type=_path, default=Path(), help="receives the drafts")

    assess = command("assess", "measure new speakers and, given a model, grade them")
    assess.add_argument("path", type=_path, help="a manifest, a Kaldi folder or one recording")
    assess.add_argument("--model", type=_path, help="a run's model.json")
    assess.add_argument("--out", type=_path, required=True, help="receives the report")
    assess.add_argument("--text", default="", help="what one recording says")
    assess.add_argument("--task", default="", help="one recording's vowel or syllable train")
    assess.add_argument("--start", type=float, help="seconds into one recording")
    assess.add_argument("--end", type=float)
    assess.add_argument("--language", help="of the speech, such as en (default: the model's)")
    assess.add_argument("--checkpoint", help="a local copy of the model's checkpoint")

    diff = command("diff", "show how two runs' settings and results differ")
    diff.add_argument("runs", nargs=2, metavar="RUN")
    diff.add_argument("--out", type=_path, default=Path(), help="holds frozen/ and results/")

    verify = command("verify", "recompute a run in a scratch folder and compare its results")
    study_options(verify)
    work_options(verify)

    fetch = command("fetch", "build a public corpus under data/ from its owner's repository")
    fetch.add_argument("corpus", choices=("minsk", "speechocean"))
    fetch.add_argument("--out", type=_path, default=Path(), help="receives data/")

    study_options(command("models", "download a study's checkpoints ahead of time"))
    return parser


if __name__ == "__main__":
    sys.exit(main())
