"""Map a feature set over a run's corpus, one shard per speaker, and read it back."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dysgrade.archive.keys import code_key, key_of, modules_used_by
from dysgrade.archive.parallel import run_jobs
from dysgrade.archive.stores import read_header, read_store, write_store
from dysgrade.audio.clip import Clip, Row
from dysgrade.audio.sound import read_sound
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import asked_device, device_name, using_device
from dysgrade.features.feature_set import FeatureSet
from dysgrade.pipeline.run import Run
from dysgrade.pipeline.steps import not_ready


def shard_paths(run: Run, feature_set: FeatureSet) -> dict[str, Path]:
    """Each speaker's shard, named by its key. No label, run name or path enters the key."""
    sources = [*modules_used_by(f"features/{feature_set.module}.py"), "features/audio.py"]
    code = code_key(sources, [*feature_set.libraries, "numpy", "soxr"])
    inputs = [shard_paths(run, needed) for needed in feature_set.inputs]
    columns = ["digest", "task", *["text"] * feature_set.reads_text]
    heard: dict[str, list[Any]] = {}
    for speaker, *values in run.manifest[["speaker", *columns]].to_numpy().tolist():
        heard.setdefault(speaker, []).append(values)
    folder, settings = run.shards / feature_set.name, dict(feature_set.settings)
    return {
        speaker: folder / f"{key_of(code, settings, rows, [i[speaker].stem for i in inputs])}.h5"
        for speaker, rows in heard.items()
    }


def set_key(run: Run, feature_set: FeatureSet) -> str:
    """One key for all of a set's shards."""
    return key_of([path.stem for path in shard_paths(run, feature_set).values()])


def ensure(run: Run, feature_set: FeatureSet) -> None:
    """Compute the shards that are missing."""
    paths = shard_paths(run, feature_set)
    missing = [speaker for speaker, path in paths.items() if read_header(path) is None]
    if not missing:
        return
    inputs = {needed.name: require(run, needed) for needed in feature_set.inputs}
    recordings = run.manifest.groupby("speaker")
    seconds = recordings.duration.sum()
    jobs = []
    for speaker in sorted(missing, key=lambda s: -seconds[s]):  # so that workers finish together
        own = {name: shards[speaker] for name, shards in inputs.items()}
        header = run.header(paths[speaker].stem, {name: p.stem for name, p in own.items()})
        header["settings"] = dict(feature_set.settings)
        rows = recordings.get_group(speaker).to_dict("records")
        jobs.append((feature_set, rows, own, paths[speaker], header, asked_device()))
    run_jobs(_write_shard, jobs, run.workers, feature_set.name, feature_set.releases_gil)


def require(run: Run, feature_set: FeatureSet) -> dict[str, Path]:
    paths = shard_paths(run, feature_set)
    if any(read_header(path) is None for path in paths.values()):
        for needed in feature_set.inputs:
            require(run, needed)
        raise not_ready(run, feature_set.stage)
    return paths


def load(run: Run, feature_set: FeatureSet, columns: Sequence[str] | None = None) -> list[Row]:
    """One row per manifest row."""
    return [row for path in require(run, feature_set).values() for row in read_store(path, columns)]


def _write_shard(
    feature_set: FeatureSet,
    recordings: Sequence[dict[str, Any]],
    inputs: dict[str, Path],
    path: Path,
    header: dict[str, Any],
    device: str,
) -> None:
    known = {name: read_store(p, feature_set.input_columns) for name, p in inputs.items()}

    def clips() -> Iterator[Clip]:
        for index, recording in enumerate(recordings):
            audio = _audio(recording) if feature_set.reads_audio else np.zeros(0)
            own = {name: rows[index] for name, rows in known.items()}
            yield Clip(audio, recording["text"], recording["task"], own)

    with using_device(device):
        if "torch" in feature_set.libraries:
            import torch

            torch.set_num_threads(1)  # the workers fill the cores
            header["device"] = device_name()
        write_store(path, feature_set.measure(clips()), header)


def _audio(recording: dict[str, Any]) -> np.ndarray:
    try:
        sound = read_sound(Path(recording["path"]), recording["start"], recording["end"])
    except UserError:
        sound = None
    if sound is None or sound.digest() != recording["digest"]:
        raise UserError(f"{recording['path']} changed during the run. Run again.")
    return sound.resampled()
