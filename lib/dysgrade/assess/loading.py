"""Read a model from its file."""

from pathlib import Path

from dysgrade.errors import UserError
from dysgrade.models.dysgrade.model_file import Model, parse_model

LARGEST_MODEL_BYTES = 50_000_000


def load_model(path: str | Path) -> Model:
    """The model in a model.json, or in a run's folder of results."""
    path = Path(path).expanduser()
    path = path / "model.json" if path.is_dir() else path
    if not path.is_file():
        raise UserError(f"There is no model {path}. A run writes results/<run>/model.json.")
    if path.stat().st_size > LARGEST_MODEL_BYTES:
        raise UserError(
            f"{path} is over {LARGEST_MODEL_BYTES // 10**6} MB, so it is no model.json."
        )
    return parse_model(path.read_bytes(), str(path))
