"""What a step of a stage makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Products:
    # By their path under results/<run>/: a table, or anything that JSON holds.
    files: Mapping[str, Any] = field(default_factory=dict)
    # For later stages, in the step's store: its rows, and values that JSON holds.
    rows: Sequence[Mapping[Any, Any]] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    # Too large or too private for the results: by their path under the run's stores.
    kept: Mapping[str, bytes] = field(default_factory=dict)
