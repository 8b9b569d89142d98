"""The options that several commands share, and what they ask for."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import DEVICES

if TYPE_CHECKING:
    from dysgrade.pipeline.run import Request
    from dysgrade.studies.settings import Study


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def seconds(text: str) -> float:
    from dysgrade.corpora.sheets import cells

    return cells.seconds(text)


def add_study_options(parser: ArgumentParser) -> None:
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
        "--out", type=user_path, default=Path(), help="receives frozen/, results/, paper/, stores/"
    )


def add_work_options(parser: ArgumentParser) -> None:
    parser.add_argument("--data", type=user_path, help="the corpus (default: under data/)")
    parser.add_argument("--name", default="", help="the run's name (default: the study's)")
    parser.add_argument(
        "--stage", type=int, choices=range(1, 10), metavar="N", help="one stage, 1 to 9"
    )
    parser.add_argument("--workers", type=int, default=0, help="default: one per core")
    parser.add_argument("--scheduler", default="", metavar="ADDRESS", help="a Dask scheduler")
    add_device_option(parser)


def add_device_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=DEVICES, default="auto", help="default: a CUDA card that works, if any"
    )


def requests(options: Namespace, needs_labels: bool) -> list[Request]:
    """One request for each study that the options name."""
    from dysgrade.archive.parallel import Workers
    from dysgrade.pipeline.run import Request

    if not options.study and (options.data or options.name):
        raise UserError("--data and --name need a study, such as 'words' or 'vowels' (STUDY=).")
    workers, refreeze = Workers(options.workers, options.scheduler), vars(options).get("refreeze")
    where = (options.out.absolute(), options.data, options.name)
    return [Request(s, *where, bool(refreeze), workers, needs_labels) for s in studies(options)]


def studies(options: Namespace) -> list[Study]:
    """The named study, or else the demos and every built-in one whose corpus is at hand."""
    from dysgrade.corpora import layouts
    from dysgrade.studies.loading import built_in_studies, load_study

    if options.study:
        return [load_study(options.study, options.set)]
    sources = {name: load_study(name).corpus for name in built_in_studies()}
    return [
        load_study(name, options.set)
        for name, source in sources.items()
        if layouts.is_generated(source) or layouts.default_location(source, options.out)
    ]
