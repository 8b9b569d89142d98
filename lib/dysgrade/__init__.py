"""Grade dysarthria from speech. docs/assess.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dysgrade.errors import UserError

if TYPE_CHECKING:
    from dysgrade.assess.assessor import assess_arrays, assess_files, load_model, write_assessment

__all__ = ["UserError", "assess_arrays", "assess_files", "load_model", "write_assessment"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts at once."""
    if name in __all__:
        return getattr(import_module("dysgrade.assess.assessor"), name)
    raise AttributeError(f"module 'dysgrade' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
