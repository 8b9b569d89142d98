"""checksums.json: the digest of each result file as its stage wrote it, so that any edit shows."""

from pathlib import Path

from dysgrade.archive.files import digest_of, read_json, write_json
from dysgrade.archive.safekeeping.ownership import own_results, steps_in
from dysgrade.archive.stores import read_header
from dysgrade.errors import UserError

CHECKSUMS = "checksums.json"
# A rerun at another commit changes the first, and stage 9 derives the second from the others.
UNLISTED = ("provenance.json", "summary.json", CHECKSUMS)


def record_checksums(results: Path, stores: Path) -> None:
    """A step's store knows what it wrote, so a file that was edited since is not vouched for."""
    digests = {
        p.relative_to(results).as_posix(): digest_of(p) for p in own_results(results, stores)
    }
    for step in steps_in(stores):
        written = (read_header(step) or {}).get("files", {})
        digests |= {name: written[name] for name in written.keys() & digests.keys()}
    write_json(results / CHECKSUMS, {n: d for n, d in digests.items() if n not in UNLISTED})


def listed_files(results: Path) -> dict[str, str]:
    """The digests by name. A run of an older version has none."""
    try:
        return dict(read_json(results / CHECKSUMS))
    except FileNotFoundError, NotADirectoryError:
        return {}
    except ValueError, TypeError:
        raise UserError(f"{results / CHECKSUMS} is damaged. Restore it, or run stage 8.") from None


def changed_files(results: Path) -> list[str]:
    """The listed files that were edited, replaced or lost."""
    return [
        name
        for name, digest in listed_files(results).items()
        if not (results / name).is_file() or digest_of(results / name) != digest
    ]
