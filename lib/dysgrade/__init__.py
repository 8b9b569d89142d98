"""Grade dysarthria from speech. docs/assess.md and docs/extending.md describe these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dysgrade.errors import UserError

if TYPE_CHECKING:
    from dysgrade.assess.assessor import Assessor, assess_arrays, assess_files
    from dysgrade.assess.loading import load_model
    from dysgrade.assess.report.writing import write_assessment
    from dysgrade.assess.splitting.visits import split_visits
    from dysgrade.cli.from_python import run_study
    from dysgrade.pipeline.exporting import export_features
    from dysgrade.pipeline.finished import RunResults, load_results

__all__ = [
    "Assessor",
    "RunResults",
    "UserError",
    "assess_arrays",
    "assess_files",
    "export_features",
    "load_model",
    "load_results",
    "run_study",
    "split_visits",
    "write_assessment",
]
_MODULES = {
    "Assessor": "dysgrade.assess.assessor",
    "RunResults": "dysgrade.pipeline.finished",
    "assess_arrays": "dysgrade.assess.assessor",
    "assess_files": "dysgrade.assess.assessor",
    "export_features": "dysgrade.pipeline.exporting",
    "load_model": "dysgrade.assess.loading",
    "load_results": "dysgrade.pipeline.finished",
    "run_study": "dysgrade.cli.from_python",
    "split_visits": "dysgrade.assess.splitting.visits",
    "write_assessment": "dysgrade.assess.report.writing",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command starts at once."""
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'dysgrade' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
