"""What the paper knows of the published corpora, from corpora.toml."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Known:
    """The defaults are what can be said of any corpus."""

    cited: str = ""
    reference: str = ""  # in references.toml; without one, the study's own citation is used
    speakers: str = "speakers"  # what follows their number
    label: str = "the label"
    site: str = "site"
    sites: str = "sites"
    about: str = ""  # what follows its name
    unlike_dysarthria: str = ""  # the same, if its label is no grade of dysarthria
    informed_design: bool = False  # whether trials on its speakers shaped the dysgrade model
    informed_session_model: bool = False  # or that of AAF-Lite
    reported: Mapping[str, Any] = field(default_factory=dict)  # its authors' accuracy, and method


def known(citation: str) -> Known:
    return next((corpus for corpus in _corpora() if citation.startswith(corpus.cited)), Known())


@cache
def _corpora() -> list[Known]:
    listed = tomllib.loads(Path(__file__).with_name("corpora.toml").read_text("utf-8"))
    return [Known(**fields) for fields in listed["corpus"]]
