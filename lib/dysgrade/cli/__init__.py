"""The `dysgrade` command. It imports nothing heavy until it knows what is asked."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dysgrade.cli import assess, check, fetch, init, models, run, split
from dysgrade.cli.finished import clean, diff, export, paper, verify
from dysgrade.errors import UserError

_MODULES = (run, check, init, split, assess, export, paper, diff, verify, fetch, models, clean)
COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}
INTERRUPT_AGAIN_S = 0.5


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a log in ASCII must not stop at a name
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Importing PyTorch makes very many lasting objects, which the collector would keep scanning.
    gc.set_threshold(100_000)
    atexit.register(_leave_memory_to_the_system)
    try:
        with _insistent_ctrl_c():
            COMMANDS[options.command].main(options)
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


def _leave_memory_to_the_system() -> None:
    """Freeing PyTorch's objects takes a second, but Triton lists those that are left as leaks."""
    gc.freeze()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


@contextmanager
def _insistent_ctrl_c() -> Iterator[None]:
    """A library can swallow the KeyboardInterrupt, so it is raised until it gets through."""
    in_background = signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    if in_background or not hasattr(signal, "setitimer"):  # Windows has no such timer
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("dysgrade", description="Grade dysarthria from speech.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        module.add_options(command)
    return parser
