"""`dysgrade clean`: delete the stores that no current run uses."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.cli.options import user_path
from dysgrade.errors import UserError, some

if TYPE_CHECKING:
    from dysgrade.archive.safekeeping.cleaning import Cleaning

SUMMARY = "list and delete what no current run uses, such as a withdrawn patient's features"
MOST_LISTED = 5  # of one folder's files


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=user_path, default=Path(), help="holds stores/")
    parser.add_argument("--dry-run", action="store_true", help="list, and delete nothing")


def main(options: Namespace) -> None:
    from dysgrade.archive.safekeeping.cleaning import clean

    if not options.out.is_dir():
        raise UserError(f"{options.out} is no folder. Give the --out of your runs.")
    found = clean(options.out, delete=not options.dry_run)
    if lines := list(_listed(found, options.out)):
        print("Would delete:" if options.dry_run else "Deleted:", *lines, sep="\n")
    else:
        print(f"Nothing to delete in {options.out.absolute()}.")
    if found.foreign:
        print(f"Kept, since dysgrade did not write them: {some(found.foreign)}.")
    if found.unrecorded:
        raise UserError(
            f"Shards, corpora and files.json were not cleaned, since it is not recorded what "
            f"{some(found.unrecorded)} uses. Run it again (--stage 1 is enough), or delete its "
            "frozen file and results. Then clean again."
        )


def _listed(found: Cleaning, out: Path) -> Iterator[str]:
    for kind, paths in found.unused.items():
        yield f"  {kind}, {found.sizes[kind] / 1e6:.1f} MB"
        for folder, count in Counter(path.parent for path in paths).items():
            names = some([path.name for path in paths if path.parent == folder], MOST_LISTED)
            shown = f"{count} shards" if kind == "shards" and count > 1 else names
            yield f"    {folder.relative_to(out)}/: {shown}"
    for memo, entries in found.entries.items():
        yield f"  {len(entries)} of the entries in {memo.relative_to(out)}"
