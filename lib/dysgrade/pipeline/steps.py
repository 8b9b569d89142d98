"""A stage's share of results/<run>/: written under a key, and skipped while that key holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.files import DIGITS, digest_of, write_bytes, write_csv, write_json
from dysgrade.archive.keys import Code, code_key, key_of, name_of
from dysgrade.archive.products import Products
from dysgrade.archive.stores import read_header, read_store, write_store
from dysgrade.features.feature_set import FeatureSet
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.shards import not_ready


@dataclass(frozen=True)
class Step:
    run: Run
    stage: int
    name: str

    @property
    def store(self) -> Path:
        return self.run.stores / f"{self.stage:02}_{self.name}.h5"

    def update(
        self,
        work: Callable[..., Products],
        *code: Any,
        reads: Sequence[FeatureSet] = (),
        after: Sequence[Step] = (),
        settings: Any = None,
    ) -> None:
        """Save `work(run, *code)`, unless it was saved from the same code and inputs.

        It `reads` feature sets, and the stores or files of the steps that it comes `after`.
        `settings` are values that it uses and that are neither in the dataset nor frozen. Only
        this call checks them, so what another step made belongs under `after`.
        """
        for feature_set in reads:
            self.run.shards.require(feature_set)
        used: list[Code] = [work, *code, *[type(self.run.speech)] * bool(reads)]
        inputs = self._inputs(used, list(map(self.run.shards.key, reads)), after, key_of(settings))
        if not self._holds(key_of(inputs)):
            self._save(work(self.run, *code), inputs)

    @cached_property
    def header(self) -> dict[str, Any]:
        return self.require()

    def require(self) -> dict[str, Any]:
        """What its store records. Where that is missing or outdated, the stage to run is named.

        The store says what it was made from, so a later stage need not know.
        """
        header, run = read_header(self.store) or {}, self.run
        try:
            made = header["inputs"]
            feature_sets = [*run.speech.feature_sets, *run.speech.attempt_inputs]
            sets = set(map(run.shards.key, feature_sets)) if made["sets"] else set()
            after = [Step(run, stage, name) for stage, name, _ in made["after"]]
            inputs = self._inputs(made["code"], sets & set(made["sets"]), after, made["settings"])
        except LookupError:  # it is missing, or from other code
            raise not_ready(run.name, self.stage) from None
        if not self._holds(key_of(inputs)):
            raise not_ready(run.name, self.stage)
        return header

    def rows(self, columns: Sequence[str] | None = None) -> list[dict[str, Any]]:
        return read_store(self.store, columns) if self.header["rows"] else []

    def _inputs(
        self, code: Sequence[Code], sets: Any, after: Sequence[Step], settings: str
    ) -> dict[str, Any]:
        return {
            "code": {name_of(each): code_key(each) for each in code},
            "config": self.run.header["config_hash"],
            "dataset": self.run.data_key,
            "sets": sorted(set(sets)),
            "after": [(step.stage, step.name, step.header["key"]) for step in after],
            "settings": settings,
        }

    def _holds(self, key: str) -> bool:
        """The key matches, and no result file was edited or lost."""
        header = read_header(self.store)
        return (
            header is not None
            and header["key"] == key
            and all(
                (path := self.run.results / name).is_file() and digest_of(path) == digest
                for name, digest in header["files"].items()
            )
        )

    def _save(self, products: Products, inputs: dict[str, Any]) -> None:
        """The store goes last, so an interrupted step is never taken for a finished one."""
        results, files = self.run.results, products.files
        for name in (read_header(self.store) or {}).get("files", {}).keys() - files.keys():
            (results / name).unlink(missing_ok=True)
        for name, content in files.items():
            if isinstance(content, pd.DataFrame):
                write_csv(results / name, content)
            else:
                write_json(results / name, content, DIGITS + 3)
        for name, content in products.kept.items():
            write_bytes(self.run.stores / name, content)
        digests = {name: digest_of(results / name) for name in files}
        own = {"key": key_of(inputs), "inputs": inputs, "files": digests, "facts": products.facts}
        write_store(self.store, products.rows, self.run.header | own | {"kept": [*products.kept]})
