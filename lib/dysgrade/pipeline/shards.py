"""Map a feature set over a run's recordings, one shard per speaker, and read it back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dysgrade.archive.keys import code_key, key_of
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.archive.stores import read_header, read_store, write_store
from dysgrade.audio.clip import Clip, Row
from dysgrade.audio.sound import Sound, clip_of, read_sound
from dysgrade.errors import UserError
from dysgrade.features.encoders.devices import asked_device, device_name, using_device
from dysgrade.features.feature_set import FeatureSet

PART = ["part_start", "part_end"]  # optional columns: the samples to measure, or zeros for all

Degrade = Callable[[Clip, str, str], Clip]  # given the condition and the recording's digest


def not_ready(run_name: str, stage: int) -> UserError:
    return UserError(
        f"Stage {stage} of '{run_name}' is missing or outdated. Run it first: "
        f"make stage-{stage}, or --stage {stage}."
    )


@dataclass(frozen=True)
class Shards:
    """The shards of some recordings. Runs share them: no label, name or path enters their keys."""

    folder: Path
    recordings: pd.DataFrame  # sorted by speaker
    workers: Workers
    run_name: str
    header: Mapping[str, Any]  # what each new one records of the run that made it
    stage: int = 0  # that computes them, if it is later than a feature set's own
    degrade: Degrade | None = None  # for recordings that have a `condition`
    _paths: dict[str, dict[str, Path]] = field(default_factory=dict, init=False)

    def paths(self, feature_set: FeatureSet) -> dict[str, Path]:
        """Each speaker's shard, which is named by its key."""
        if repr(feature_set) not in self._paths:
            self._paths[repr(feature_set)] = self._keyed_paths(feature_set)
        return self._paths[repr(feature_set)]

    def key(self, feature_set: FeatureSet) -> str:
        """One key for all of a set's shards."""
        return key_of([path.stem for path in self.paths(feature_set).values()])

    def compute(self, feature_set: FeatureSet) -> None:
        """Write the shards that are missing."""
        paths = self.paths(feature_set)
        missing = [speaker for speaker, path in paths.items() if read_header(path) is None]
        if not missing:
            return
        inputs = {needed.name: self.require(needed) for needed in feature_set.inputs}
        recordings = self.recordings.groupby("speaker")
        seconds = recordings.duration.sum()
        jobs = []
        for speaker in sorted(missing, key=lambda s: -seconds[s]):  # so workers finish together
            own = {name: shards[speaker] for name, shards in inputs.items()}
            header = {**self.header, "key": paths[speaker].stem}
            header["inputs"] = {name: path.stem for name, path in own.items()}
            header["settings"] = dict(feature_set.settings)
            rows = recordings.get_group(speaker).to_dict("records")
            job = (feature_set, rows, own, paths[speaker], header, asked_device(), self.degrade)
            jobs.append(job)
        title = feature_set.name + " (degraded copies)" * bool(self.degrade)
        run_jobs(_write_shard, jobs, self.workers, title, feature_set.releases_gil)

    def require(self, feature_set: FeatureSet) -> dict[str, Path]:
        """Each speaker's shard. If one is missing, the first stage to run is named."""
        paths = self.paths(feature_set)
        if any(read_header(path) is None for path in paths.values()):
            for needed in feature_set.inputs:
                self.require(needed)
            raise not_ready(self.run_name, max(self.stage, feature_set.stage))
        return paths

    def read(self, feature_set: FeatureSet, columns: Sequence[str] | None = None) -> list[Row]:
        """A row per recording."""
        paths = self.require(feature_set).values()
        return [row for path in paths for row in read_store(path, columns)]

    def places(self, feature_set: FeatureSet) -> list[tuple[Path, int]]:
        """For each recording, its shard and its row there."""
        paths, speakers = self.require(feature_set), self.recordings.speaker
        return list(
            zip(
                map(paths.__getitem__, speakers), speakers.groupby(speakers).cumcount(), strict=True
            )
        )

    def read_speaker(self, feature_set: FeatureSet, speaker: str) -> list[Row]:
        return read_store(self.require(feature_set)[speaker])

    def _keyed_paths(self, feature_set: FeatureSet) -> dict[str, Path]:
        code = code_key(feature_set.function, FeatureSet, _clips, *filter(None, [self.degrade]))
        inputs = [self.paths(needed) for needed in feature_set.inputs]
        columns = ["digest", "task", *["text"] * feature_set.reads_text]
        columns += [name for name in (*PART, "condition") if name in self.recordings]
        heard: dict[str, list[Any]] = {}
        for speaker, *values in self.recordings[["speaker", *columns]].to_numpy().tolist():
            heard.setdefault(speaker, []).append(values)
        folder, settings = self.folder / feature_set.name, dict(feature_set.settings)
        return {
            speaker: folder
            / f"{key_of(code, settings, rows, [i[speaker].stem for i in inputs])}.h5"
            for speaker, rows in heard.items()
        }


def _write_shard(
    feature_set: FeatureSet,
    recordings: Sequence[dict[str, Any]],
    inputs: dict[str, Path],
    path: Path,
    header: dict[str, Any],
    device: str,
    degrade: Degrade | None,
) -> None:
    known = {
        name: read_store(p, feature_set.input_columns, missing_ok=True)
        for name, p in inputs.items()
    }
    with using_device(device):
        if feature_set.uses_torch:
            import torch

            torch.set_num_threads(1)  # the workers fill the cores
            header["device"] = device_name()
        clips = _clips(feature_set, recordings, known)
        if degrade and feature_set.reads_audio:
            conditions, digests = ([r[n] for r in recordings] for n in ("condition", "digest"))
            clips = map(degrade, clips, conditions, digests, strict=True)
        write_store(path, feature_set.measure(clips), header)


def _clips(
    feature_set: FeatureSet, recordings: Sequence[dict[str, Any]], known: Mapping[str, list[Row]]
) -> Iterator[Clip]:
    for index, recording in enumerate(recordings):
        text, task = recording["text"], recording["task"]
        own = {name: rows[index] for name, rows in known.items()}
        if feature_set.reads_audio:
            clip, (start, end) = clip_of(_sound(recording), text, task), map(recording.get, PART)
            yield replace(clip.part(start or 0, end) if end else clip, known=own)
        else:
            yield Clip(np.zeros(0), text, task, own)


def _sound(recording: dict[str, Any]) -> Sound:
    try:
        sound = read_sound(Path(recording["path"]), recording["start"], recording["end"])
    except UserError:
        sound = None
    if sound is None or sound.digest() != recording["digest"]:
        raise UserError(f"{recording['path']} changed during the run. Run again.")
    return sound
