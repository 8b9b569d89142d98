"""`dysgrade split`: find a protocol's items in the recording of a whole visit."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from dysgrade.cli.options import add_device_option, seconds, user_path
from dysgrade.errors import UserError

if TYPE_CHECKING:
    from dysgrade.assess.splitting.records import Split
    from dysgrade.models.dysgrade.model_file import Model

SUMMARY = "find a protocol's items in the recording of a whole visit"
PROTOCOL_HELP = "a text file with an item to a line: a task such as [a], or words to say"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=user_path, help="one recording, or a manifest of them")
    parser.add_argument("--protocol", type=user_path, required=True, help=PROTOCOL_HELP)
    parser.add_argument(
        "--out", type=user_path, required=True, help="receives manifest.csv and TextGrids"
    )
    parser.add_argument("--start", type=seconds, help="into one recording, such as 65 or 1:05")
    parser.add_argument("--end", type=seconds)
    parser.add_argument("--language", help="of the speech (default: en)")
    parser.add_argument("--checkpoint", help="a local copy of the recogniser")
    add_device_option(parser)


def main(options: Namespace) -> None:
    found = split(options)
    print(*found.notes(), f"Manifest: {found.manifest}", correcting(found), sep="\n")


def split(options: Namespace, model: Model | None = None) -> Split:
    """The split that the options ask for, which holds at least one item."""
    from dysgrade.assess.splitting.visits import split_visits

    given = {
        name: vars(options)[name] for name in ("start", "end", "language", "checkpoint", "device")
    }
    found = split_visits(options.path, options.protocol, options.out, model=model, **given)
    if not found.rows:
        way_on = "Check that the protocol is this visit's. " + correcting(found)
        raise UserError("\n".join(["No item was found.", *found.notes(), way_on]))
    print(*found.summary(), sep="\n")
    return found


def correcting(found: Split) -> str:
    grid = (
        found.files[0].grid if len(found.files) == 1 else f"a TextGrid in {found.manifest.parent}"
    )
    return f"To correct the items, edit {grid} in Praat, save it there, and run this again."
