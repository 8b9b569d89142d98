"""model.json: the fitted `dysgrade` model and what is known about it, as plain numbers."""

import json
from typing import Any

from dysgrade.archive.run import Run
from dysgrade.archive.steps import Step
from dysgrade.archive.stores import read_store

FORMAT_VERSION = 1


def exported_model(run: Run, fitted: Step, audit: dict[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "grader": json.loads(read_store(fitted.store)[0]["grader"]),
        "findings": audit["findings"],
    }
