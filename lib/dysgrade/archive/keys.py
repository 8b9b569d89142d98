"""The one kind of key, which says whether stored work is still current."""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from dysgrade.archive.files import digest_of
from dysgrade.archive.imports import Sources

PACKAGE = Path(__file__).parents[1]
# The stages lie inside the package in a wheel, and beside lib/ in a checkout.
STAGES = PACKAGE / "stages" if (PACKAGE / "stages").is_dir() else PACKAGE.parents[1] / "stages"
_SOURCES = Sources({"dysgrade": PACKAGE, "dysgrade.stages": STAGES})

# A function or a class, or else its dotted name, which spares importing it.
Code = Callable[..., Any] | str


def key_of(*parts: Any) -> str:
    """A hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def code_key(*code: Code) -> str:
    """A hash of this code's names, of all that it reaches, and of those libraries' versions.

    Comments, docstrings and layout do not count.
    """
    return key_of([_key_of_definition(name_of(each)) for each in code])


def name_of(code: Code) -> str:
    return code if isinstance(code, str) else f"{code.__module__}.{code.__qualname__}"


@cache
def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def _key_of_definition(name: str) -> str:
    reach = _SOURCES.reach([name])
    files = (each for path in reach.files for each in (path, *path.rglob("[!.]*")))
    data = sorted((path.name, digest_of(path)) for path in files if path.is_file())
    installed = {each for library in reach.libraries for each in _distributions().get(library, ())}
    return key_of(name, reach.code, data, {each: version_of(each) for each in installed})


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())
