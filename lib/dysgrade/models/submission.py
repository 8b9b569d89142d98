"""A challenge's file of grades for its unlabelled test speakers."""

from collections.abc import Sequence
from typing import Any

from dysgrade.corpora.published.sand import class_numbers, submission_table
from dysgrade.errors import UserError
from dysgrade.models.method import Data, skipped


def submission(data: Data, name: str, decisions: Sequence[int]) -> dict[str, Any]:
    """The file, or the reason that these classes cannot be written in it."""
    try:
        numbers = class_numbers(
            data.study.labels.model_copy(update={"classes": data.cohort.classes})
        )
    except UserError as error:
        return skipped(name, error)
    speakers = data.dataset.challenge_speakers
    return {f"{name}.csv": submission_table(speakers, [numbers[index] for index in decisions])}
