"""Gather the assessed speakers into tables, ranges and their agreement with the manifest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.assess.records import AssessedSpeaker, AssessedVisit, Take
from dysgrade.assess.report.assessment import Assessment, trained_on
from dysgrade.assess.report.tables import recording_table, speaker_table, word_table
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.corpora.records import Corpus, Recording
from dysgrade.features.catalogue import PROMPTED, SHOWN, band_in_units, in_units
from dysgrade.features.voice.profile import MEASURES
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.models.dysgrade.ranges import FEWEST_SPEAKERS, Ranges, ranges_of


def assemble(
    corpus: Corpus, speakers: Sequence[AssessedSpeaker], model: Model | None
) -> Assessment:
    """The assessment of these speakers, which also lists what the corpus's reader left out."""
    described = model.model_dump(mode="json", exclude={"grader", "regions"}) if model else None
    excluded = defaultdict(list)
    for each in corpus.exclusions:
        row = Recording("", each.path, each.speaker, visit=getattr(each, "visit", ""))
        excluded[row.speaker, row.visit].append(Take(row, each.reason))
    speakers = [_completed(speaker, corpus.root, excluded) for speaker in speakers]
    visits = [visit for speaker in speakers for visit in speaker.visits]
    takes = [take for visit in visits for take in visit.takes]
    takes += [_relative(take, corpus.root) for rest in excluded.values() for take in rest]

    shown = [key for key in SHOWN if any(key in visit.measures for visit in visits)]
    classes = model.labels.classes if model else ()
    table = speaker_table(speakers, shown, classes, trained_on(described))
    of_takes = [key for key in (*PROMPTED, *MEASURES) if any(key in t.measures for t in takes)]
    listed = recording_table(takes, of_takes, trained_on(described))

    ranges, notes = _ranges(_controls(speakers, shown), model)
    if narrow := sum(take.rate_hz < SAMPLE_RATE for take in takes):
        notes.append(f"{narrow} recordings are sampled under 16 kHz. Compare only like with like.")
    return Assessment(
        speakers=table,
        recordings=listed,
        words=word_table(takes),
        ranges=ranges,
        agreement=_agreement(table, model) if model else None,
        notes=(*corpus.notes, *notes),
        model=described,
        measures={key: asdict(SHOWN[key]) for key in shown},
        takes=tuple(takes),
        people=tuple(speakers),
    )


def _completed(
    speaker: AssessedSpeaker, root: Path, excluded: dict[tuple[str, str], list[Take]]
) -> AssessedSpeaker:
    """Each visit gains its values in units, and its rows that are taken out of `excluded`."""
    visits = []
    for visit in speaker.visits:
        takes = [*visit.takes, *excluded.pop((speaker.speaker.speaker, visit.visit.name), [])]
        listed = tuple(_relative(take, root) for take in takes)
        visits.append(replace(visit, takes=listed, values=_in_units(visit)))
    return replace(speaker, visits=tuple(visits))


def _in_units(visit: AssessedVisit) -> dict[str, float]:
    if not visit.measures:
        return {}
    takes = recording_table(visit.counted, list(MEASURES), "").assign(speaker="")
    row = in_units(pd.DataFrame([{**visit.measures, "speaker": ""}]), takes).drop(columns="speaker")
    return {str(key): float(value) for key, value in row.iloc[0].dropna().items()}


def _controls(speakers: Sequence[AssessedSpeaker], shown: Sequence[str]) -> pd.DataFrame:
    """A row for each control, who counts once however many visits they have."""
    rows = [
        {**visit.measures, "score": visit.verdict.grade.score, "speaker": each.speaker.speaker}
        for each in speakers
        if each.speaker.control
        for visit in each.visits
    ]
    return pd.DataFrame(rows, columns=["speaker", *shown, "score"]).groupby("speaker").mean()


def _relative(take: Take, root: Path) -> Take:
    if not (path := take.recording.path).is_relative_to(root):
        return take
    return replace(take, recording=replace(take.recording, path=path.relative_to(root)))


def _ranges(controls: pd.DataFrame, model: Model | None) -> tuple[pd.DataFrame, list[str]]:
    """Controls recorded alongside these speakers take the place of the model's."""
    groups: list[tuple[str, int, Ranges]] = []
    if model:
        named = enumerate(zip(model.labels.classes, model.class_ranges, strict=True))
        groups += [(name, rank, ranges) for rank, (name, ranges) in named]
    if own := ranges_of(controls):
        groups.append(("Your controls", -1, own))
    elif model:
        groups.append(("Study's controls", -1, model.control_ranges))
    rows = [
        (group, rank, key, spread.speakers, *band_in_units(key, spread.band()))
        for group, rank, ranges in groups
        for key, spread in ranges.items()
    ]
    columns = ["group", "rank", "measure", "speakers", "low", "mean", "high"]
    note = f"A range for your controls needs {FEWEST_SPEAKERS} of them with usable recordings."
    return pd.DataFrame(rows, columns=columns), [note] if len(controls) and not own else []


def _agreement(table: pd.DataFrame, model: Model) -> dict[str, Any] | None:
    labelled = table[~table.control & ((table.label != "") | table.given_score.notna())]
    if labelled.empty:
        return None
    from dysgrade.assess.second_corpus import compare_with_manifest

    return compare_with_manifest(labelled, model)
