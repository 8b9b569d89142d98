"""The lines that the command prints."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import isfinite

from dysgrade.assess.records import AssessedSpeaker, AssessedVisit, Take
from dysgrade.assess.report.assessment import (
    CAUTION,
    Assessment,
    agreement_basis,
    metric_rows,
    trained_on,
)
from dysgrade.assess.report.patient.quality import checks_of, remarks_on, tally
from dysgrade.assess.report.patient.readings import Reading, main_readings
from dysgrade.assess.report.patient.sentences import change_sentences, graded
from dysgrade.corpora.records import visit_title
from dysgrade.errors import some

LONGEST_TAKE_S, SLOWEST_LETTER_S = 60.0, 0.3
MOST_PRINTED, MOST_REMARKS = 20, 5


def summary(assessment: Assessment) -> list[str]:
    """Each speaker's latest visit, and then what holds for all of them."""
    people, recordings = assessment.people, assessment.recordings
    lines = [line for each in people[:MOST_PRINTED] for line in _speaker(each, assessment)]
    if rest := people[MOST_PRINTED:]:
        ungraded = sum(not each.visits[-1].verdict.grade.name for each in rest)
        without = f", {ungraded} of them without a grade" if assessment.model else ""
        lines.append(f"... and {len(rest)} more in speakers.csv{without}")
    if len(assessment.speakers) > 1:
        for column, state in (("reason", "Left out"), ("flags", "Flagged")):
            if len(causes := recordings.loc[recordings[column] != "", column]):
                count = f"{len(causes)} of {len(recordings)} recordings"
                lines.append(f"{state}: {count} ({some(causes.unique(), 3)}).")
    if visits := [t.recording.path.name for t in assessment.takes if _may_be_a_visit(t)]:
        lines.append(
            f"{some(dict.fromkeys(visits), 3)} may hold a whole visit. If so, give "
            "--protocol FILE, with one item to a line, and no text or task."
        )
    if agreement := assessment.agreement:
        lines.append(f"Agreement with the manifest. {agreement_basis(agreement)}")
        lines += [f"  {name}: {value}" for name, value in metric_rows(agreement["metrics"])]
    source = [f"Model trained on {trained_on(assessment.model)}"] if assessment.model else []
    return [*lines, *assessment.notes, *source, CAUTION]


def _speaker(patient: AssessedSpeaker, found: Assessment) -> Iterator[str]:
    latest = patient.visits[-1]
    for visit in patient.visits[-MOST_PRINTED:]:
        yield f"{visit_title(patient.speaker.speaker, visit.visit.name)}: {_outcome(visit, found)}"
    readings = main_readings(patient, found)
    remarks = remarks_on(latest)
    if len(remarks) > MOST_REMARKS:
        remarks[MOST_REMARKS:] = [f"... and {len(remarks) - MOST_REMARKS} more in recordings.csv"]
    advice = [f"{c.name}: {c.finding}. {c.advice}" for c in checks_of(latest.counted) if c.advice]
    changes = change_sentences(patient, readings)
    for line in (*_measures(readings), *changes, *latest.verdict.notes, *remarks, *advice):
        yield f"  {line}"


def _outcome(visit: AssessedVisit, found: Assessment) -> str:
    verdict, takes = visit.verdict, f"{tally([visit])}."
    if verdict.grade.name:
        return f"{graded(visit, found.scale)}. {takes}"
    return f"no grade: {verdict.reason}. {takes}" if found.model or not visit.counted else takes


def _measures(readings: Sequence[Reading]) -> Iterator[str]:
    given = [reading for reading in readings if reading.subsystem and isfinite(reading.value)]
    width = max((len(reading.name) for reading in given), default=0)
    for subsystem, own in groupby(given, lambda reading: reading.subsystem):
        for row, each in enumerate(own):
            outside = f" ({each.reference.in_words})" if each.reference and each.worrying else ""
            name = f"{'' if row else subsystem:<13}{each.name:<{width}}"
            yield f"{name} {each.text(each.value):>6} {each.unit}{outside}"


def _may_be_a_visit(take: Take) -> bool:
    longest_s = LONGEST_TAKE_S + SLOWEST_LETTER_S * len(take.recording.text)
    return take.duration_s > longest_s or take.reason.startswith(("no prompt", "too long"))
