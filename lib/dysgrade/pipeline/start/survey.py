"""What a corpus holds: its usable recordings, its speakers, and what is left out and why."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.archive.keys import code_key
from dysgrade.archive.memo import Memo, stamp
from dysgrade.archive.parallel import Workers, run_jobs
from dysgrade.audio.sound import UnusableAudio, read_sound
from dysgrade.corpora.dataset import group_of
from dysgrade.corpora.records import Corpus, Recording, Speaker, Visit, speaker_row
from dysgrade.errors import UserError

FILES_PER_JOB = 100


@dataclass(frozen=True)
class Survey:
    manifest: pd.DataFrame
    speakers: pd.DataFrame
    exclusions: pd.DataFrame


def survey(corpus: Corpus, memo: Memo, workers: Workers) -> Survey:
    visits = [(key, s, visit) for s in corpus.speakers for key, visit in s.keyed_visits.items()]
    keys = {(speaker.speaker, visit.name): key for key, speaker, visit in visits}
    recordings = sorted(corpus.recordings, key=lambda r: (keys[r.speaker, r.visit], r.recording))
    usable = []
    left_out = [
        (e.path, e.reason, keys.get((e.speaker, e.visit), e.speaker)) for e in corpus.exclusions
    ]
    for recording, facts in zip(recordings, _audio_facts(recordings, memo, workers), strict=True):
        key = keys[recording.speaker, recording.visit]
        if "reason" in facts:
            left_out.append((recording.path, facts["reason"], key))
        else:
            usable.append({**vars(recording), "speaker": key, "path": str(recording.path), **facts})
    columns = [*(f.name for f in fields(Recording)), "digest", "codec", "rate", "duration"]
    manifest = pd.DataFrame(usable, columns=columns)
    places = {r.recording: n for *_, visit in visits for n, r in enumerate(visit.recordings)}
    manifest["position"] = manifest.recording.map(places)
    # Several microphones hear one take, which counts once: by the first that is usable.
    again = (manifest["take"] != "") & manifest.duplicated(["speaker", "take"])
    manifest = manifest[~again].reset_index(drop=True)

    speakers = _speaker_table(visits)
    speakers["recordings"] = manifest.speaker.value_counts().reindex(speakers.index, fill_value=0)
    ranks = speakers.label.map({name: rank for rank, name in enumerate(corpus.classes)})
    speakers["rank"] = ranks.where(~speakers.control & (speakers.recordings > 0)).fillna(-1)

    exclusions = pd.DataFrame(
        sorted((_relative(path, corpus.root), reason, who) for path, reason, who in left_out),
        columns=["path", "reason", "speaker"],
    )
    exclusions["label"] = exclusions.speaker.map(group_of(speakers))
    return Survey(manifest, speakers.astype({"rank": int}), exclusions)


def _speaker_table(visits: Sequence[tuple[str, Speaker, Visit]]) -> pd.DataFrame:
    rows = [speaker_row(speaker, visit) | {"speaker": key} for key, speaker, visit in visits]
    table = pd.DataFrame(rows, columns=[*speaker_row(Speaker(""))]).set_index("speaker")
    if len(twice := table.index[table.index.duplicated()]):
        raise UserError(f"'{twice[0]}' is both an ID and another speaker's visit. Rename one.")
    if any(len(speaker.visits) > 1 for _, speaker, _ in visits):
        table["person"] = [speaker.speaker for _, speaker, _ in visits]
        table["visit"] = [visit.name for *_, visit in visits]
    return table.sort_index()


def _audio_facts(
    recordings: Sequence[Recording], memo: Memo, workers: Workers
) -> list[dict[str, Any]]:
    """Only a new or changed file is decoded."""
    decoder = code_key(_inspect)
    names = [f"{r.path}|{r.start}|{r.end}" for r in recordings]
    stamps = [[stamp(r.path), decoder] for r in recordings]
    new = [i for i in range(len(names)) if memo.get(names[i], stamps[i]) is None]
    chunks = [new[i : i + FILES_PER_JOB] for i in range(0, len(new), FILES_PER_JOB)]
    jobs = [([recordings[i] for i in chunk],) for chunk in chunks]
    found = run_jobs(_inspect, jobs, workers, "reading recordings", threads=True)
    for i, facts in zip(new, (facts for chunk in found for facts in chunk), strict=True):
        memo.put(names[i], stamps[i], facts)
    return [memo.get(name, stamped) for name, stamped in zip(names, stamps, strict=True)]


def _inspect(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    for recording in recordings:
        try:
            sound = read_sound(recording.path, recording.start, recording.end)
        except UnusableAudio as error:
            found.append({"reason": str(error)})
        else:
            duration = len(sound.samples) / sound.rate
            facts = {"codec": sound.codec, "rate": sound.rate, "duration": duration}
            found.append({"digest": sound.digest(), **facts})
    return found


def _relative(path: Path, root: Path) -> str:
    """A file outside the corpus keeps only its name, so that results hold no machine's paths."""
    inside = Path(os.path.normpath(root / path))
    return inside.relative_to(root).as_posix() if inside.is_relative_to(root) else path.name
