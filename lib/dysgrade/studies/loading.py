"""Read a study's TOML file and apply `--set` to it."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dysgrade.errors import UserError
from dysgrade.studies.settings import Study

FOLDER = Path(__file__).with_name("built_in")
# Runs on generated and public corpora. Only these may be tracked by git.
PUBLIC_RUNS = ("demo-words", "demo-vowels", "speechocean", "minsk")


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load_study(study: str, overrides: Sequence[str] = ()) -> Study:
    """A built-in study by name, or a TOML file, with `KEY=VALUE` overrides."""
    values = _read(study)
    for override in overrides:
        _apply(values, override)
    try:
        return Study.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise UserError(f"{problems}. docs/studies.md lists the settings.") from None


def _read(study: str) -> dict[str, Any]:
    path = FOLDER / f"{study}.toml" if study in built_in_studies() else Path(study).expanduser()
    if not path.is_file():
        raise UserError(
            f"There is no study '{study}'. Give a TOML file or one of: "
            f"{', '.join(built_in_studies())}."
        )
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    for table, key in ((values.get("corpus"), "path"), (values, "extra_features")):
        if isinstance(table, dict) and table.get(key):
            table[key] = str(path.parent / Path(str(table[key])).expanduser())
    parent = values.pop("extends", None)
    if parent is not None and parent not in built_in_studies():
        raise UserError(f"{path}: extends must be one of {', '.join(built_in_studies())}.")
    own = {"name": re.sub(r"[^A-Za-z0-9_]+", "-", path.stem).strip("-_"), "public_as": ""}
    return _merge(_read(parent) if parent else {}, own | values)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _apply(values: dict[str, Any], override: str) -> None:
    dotted, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"--set takes KEY=VALUE, such as seed=7, not '{override}'.")
    *parents, last = dotted.strip().split(".")
    table: Any = values
    for key in parents:
        if isinstance(table, list):  # encoders.base.checkpoint
            table = next((t for t in table if isinstance(t, dict) and t.get("name") == key), None)
        elif isinstance(table, dict):
            table = table.setdefault(key, {})
    if not isinstance(table, dict):
        raise UserError(f"Unknown setting '{dotted}'. docs/studies.md lists the settings.")
    try:
        table[last] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        table[last] = text  # a bare word needs no quotes


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"Unknown setting '{key}'"
    message = problem["msg"].removeprefix("Value error, ")
    return f"Setting '{key}': {message}" if key else f"The study is inconsistent: {message}"
