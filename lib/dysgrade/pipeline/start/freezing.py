"""What frozen/<run>.json ties a run's name to."""

from typing import Any

import pandas as pd

from dysgrade.archive import guard
from dysgrade.archive.keys import key_of
from dysgrade.audio.sound import EXACT_CODECS
from dysgrade.corpora import layouts
from dysgrade.corpora.folders import casefolded
from dysgrade.pipeline.run import Run


def frozen_sections(run: Run, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """All that the guard ties the run's name to, or the part to compare with an `earlier` file."""
    sections = {
        "settings": run.study.in_use(),
        "model_revisions": run.header["model_revisions"],
        "speakers": _speaker_digests(run),
        guard.EXTRA: _extra_digest(run),
    }
    # dysgrade 0.1 recorded extra features only within the digests of real speakers.
    same = earlier and guard.EXTRA not in earlier and earlier["speakers"] == sections["speakers"]
    if same and not layouts.is_generated(run.study.corpus):
        del sections[guard.EXTRA]
    # Sites change no prediction unless they decide the folds, so a run may gain them later.
    sites = {str(speaker): key_of(casefolded(site)) for speaker, site in run.dataset.sites.items()}
    if ("sites" in earlier or run.study.folds.scheme == "by-site") if earlier else sites:
        sections["sites"] = sites
    if "language" in earlier if earlier else run.speech.per_recording:  # 0.1 did not record it
        sections["language"] = {"stated": run.vouches_for_language}
    return sections


def upgrade_advice(run: Run) -> str:
    """Why a run that dysgrade 0.1 froze may be refused though its corpus is unchanged, or ""."""
    recordings = run.dataset.recordings
    changes = {
        "identifies lossy recordings (MP3, M4A, Opus) by their bytes": not recordings.codec.isin(
            EXACT_CODECS
        ).all(),
        "counts a take once, however many microphones heard it": (recordings["take"] != "").any(),
    }
    if not (met := [change for change, applies in changes.items() if applies]):
        return ""
    return (
        f" Unlike version 0.1, dysgrade {' and '.join(met)}. If that version froze this run and "
        "the files are unchanged, refreeze once."
    )


def _speaker_digests(run: Run) -> dict[str, str]:
    """Each speaker's audio, prompts and labels. File names and formats do not count."""
    if layouts.is_generated(run.study.corpus):  # its samples may differ between machines
        return {s: key_of(run.study.in_use()["corpus"], s) for s in run.dataset.speakers.index}
    heard = run.dataset.recordings[["digest", "text", "task", "score"]]
    if run.extra_features is not None:
        heard = pd.concat([heard, run.extra_features], axis=1)
    recordings = {
        speaker: sorted(rows.to_csv(index=False, header=False, lineterminator="\n").splitlines())
        for speaker, rows in heard.groupby(run.dataset.recordings.speaker)
    }
    facts = run.dataset.speakers[["label", "score", "control", "age", "sex", "split"]]
    return {
        str(speaker): key_of(values, recordings.get(speaker, []))
        for speaker, *values in facts.itertuples()
    }


def _extra_digest(run: Run) -> dict[str, Any]:
    """The columns, and a digest of each speaker's values. The table's name and form don't count."""
    if run.extra_features is None:
        return {}
    table = pd.concat([run.dataset.recordings.speaker, run.extra_features], axis=1)
    rows = table.to_csv(index=False, header=False, lineterminator="\n").splitlines()
    return {"columns": list(run.extra_features.columns), "digest": key_of(sorted(rows))}
