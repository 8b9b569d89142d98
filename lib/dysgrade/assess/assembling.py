"""Gather the assessed speakers into tables, ranges and their agreement with the manifest."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dysgrade.assess.change.comparing import changes_of
from dysgrade.assess.groups import group_ranges
from dysgrade.assess.records import AssessedSpeaker, AssessedVisit, Take
from dysgrade.assess.report.assessment import Assessment, trained_on
from dysgrade.assess.report.tables import (
    change_table,
    recording_table,
    sound_table,
    speaker_table,
    word_table,
)
from dysgrade.assess.scale import Scale, scale_of
from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.corpora.records import Corpus, Recording, visit_title
from dysgrade.features.catalogue import OF_A_TAKE, SHOWN, in_units
from dysgrade.features.prompted.measures import language_notes
from dysgrade.features.voice.profile import MEASURES
from dysgrade.models.dysgrade.model_file import Model


def assemble(
    corpus: Corpus, speakers: Sequence[AssessedSpeaker], model: Model | None
) -> Assessment:
    """The assessment of these speakers, which also lists what the corpus's reader left out."""
    described = model.model_dump(mode="json", exclude={"grader", "regions"}) if model else None
    excluded = defaultdict(list)
    for each in corpus.exclusions:
        row = Recording("", each.path, each.speaker, visit=each.visit)
        excluded[row.speaker, row.visit].append(Take(row, each.reason))
    speakers = [_completed(speaker, corpus.root, excluded, model) for speaker in speakers]
    visits = [visit for speaker in speakers for visit in speaker.visits]
    takes = [take for visit in visits for take in visit.takes]
    takes += [_relative(take, corpus.root) for rest in excluded.values() for take in rest]

    shown = [key for key in SHOWN if any(key in visit.measures for visit in visits)]
    classes = model.labels.classes if model else ()
    table = speaker_table(speakers, shown, classes, trained_on(described))
    of_takes = [key for key in OF_A_TAKE if any(key in t.measures for t in takes)]
    listed = recording_table(takes, of_takes, trained_on(described))

    ranges, remarks = group_ranges(speakers, shown, model)
    return Assessment(
        speakers=table,
        recordings=listed,
        words=word_table(takes),
        sounds=sound_table(speakers),
        changes=change_table(speakers),
        ranges=ranges,
        agreement=_agreement(table, model) if model else None,
        notes=(*corpus.notes, *remarks, *_notes(speakers, takes)),
        model=described,
        measures={key: asdict(SHOWN[key]) for key in shown},
        takes=tuple(takes),
        people=tuple(speakers),
        scale=scale_of(model) if model else Scale(),
    )


def _completed(
    speaker: AssessedSpeaker,
    root: Path,
    excluded: dict[tuple[str, str], list[Take]],
    model: Model | None,
) -> AssessedSpeaker:
    """With their changes. A visit gains its values in units, and its rows of `excluded`."""
    visits = []
    for visit in speaker.visits:
        takes = [*visit.takes, *excluded.pop((speaker.speaker.speaker, visit.visit.name), [])]
        listed = tuple(_relative(take, root) for take in takes)
        visits.append(replace(visit, takes=listed, values=_in_units(visit)))
    return replace(speaker, visits=tuple(visits), changes=changes_of(visits, model))


def _in_units(visit: AssessedVisit) -> dict[str, float]:
    if not visit.measures:
        return {}
    takes = recording_table(visit.counted, list(MEASURES), "").assign(speaker="")
    row = in_units(pd.DataFrame([{**visit.measures, "speaker": ""}]), takes).drop(columns="speaker")
    return {str(key): float(value) for key, value in row.iloc[0].dropna().items()}


def _relative(take: Take, root: Path) -> Take:
    if not (path := take.recording.path).is_relative_to(root):
        return take
    return replace(take, recording=replace(take.recording, path=path.relative_to(root)))


def _notes(speakers: Sequence[AssessedSpeaker], takes: Sequence[Take]) -> Iterator[str]:
    for each in speakers:
        for visit in each.visits:
            title = visit_title(each.speaker.speaker, visit.visit.name)
            yield from (f"{title}: {note}" for note in visit.notes)
    if narrow := sum(take.rate_hz < SAMPLE_RATE for take in takes):
        yield f"{narrow} recordings are sampled under 16 kHz. Compare only like with like."
    for language in sorted({t.recording.language for t in takes if t.transcript and not t.reason}):
        yield from language_notes(language)


def _agreement(table: pd.DataFrame, model: Model) -> dict[str, Any] | None:
    labelled = table[~table.control & ((table.label != "") | table.given_score.notna())]
    if labelled.empty:
        return None
    from dysgrade.assess.second_corpus import compare_with_manifest

    return compare_with_manifest(labelled, model)
