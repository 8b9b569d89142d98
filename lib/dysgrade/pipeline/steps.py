"""A stage's share of results/<run>/: written under a key, and skipped while that key holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.files import DIGITS, digest_of, write_csv, write_json
from dysgrade.archive.keys import key_of
from dysgrade.archive.stores import read_header, write_store
from dysgrade.errors import UserError
from dysgrade.pipeline.run import Run

# Result files by their path under results/<run>/: a table, or anything that JSON holds.
Files = Mapping[str, Any]
STORED = ""  # in place of a path: rows that go into the step's store, and not into the results


def not_ready(run: Run, stage: int) -> UserError:
    return UserError(
        f"Stage {stage} of '{run.name}' is missing or outdated. Run it first: "
        f"make stage-{stage}, or --stage {stage}."
    )


@dataclass(frozen=True)
class Step:
    run: Run
    stage: int
    name: str
    inputs: Mapping[str, Any]  # everything that the results depend on

    @property
    def key(self) -> str:
        return key_of(self.inputs)

    @property
    def store(self) -> Path:
        return self.run.stores / f"{self.stage:02}_{self.name}.h5"

    def is_current(self) -> bool:
        """The key matches, and no result file was edited or lost."""
        header = read_header(self.store)
        return (
            header is not None
            and header["key"] == self.key
            and all(
                (path := self.run.results / name).is_file() and digest_of(path) == digest
                for name, digest in header["files"].items()
            )
        )

    def require(self) -> None:
        if not self.is_current():
            raise not_ready(self.run, self.stage)

    def update(self, compute: Callable[[], Files]) -> None:
        if not self.is_current():
            self.save(compute())

    def save(self, files: Files) -> None:
        """The store goes last, so an interrupted step is never taken for a finished one."""
        results, files = self.run.results, dict(files)
        rows = files.pop(STORED, [])
        for name in (read_header(self.store) or {}).get("files", {}).keys() - files.keys():
            (results / name).unlink(missing_ok=True)
        for name, content in files.items():
            if isinstance(content, pd.DataFrame):
                write_csv(results / name, content)
            else:
                write_json(results / name, content, DIGITS + 3)
        digests = {name: digest_of(results / name) for name in files}
        write_store(self.store, rows, {**self.run.header(self.key, self.inputs), "files": digests})
