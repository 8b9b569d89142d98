"""All that a patient's first page holds, and the size at which it prints on one sheet."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dysgrade.assess.records import AssessedSpeaker, AssessedVisit
from dysgrade.assess.report.assessment import Assessment
from dysgrade.assess.report.patient.plots import Plot, plots_of
from dysgrade.assess.report.patient.quality import Check, checks_of, remarks_on
from dysgrade.assess.report.patient.readings import Reading, compared_with, main_readings
from dysgrade.assess.report.patient.sentences import notes_for
from dysgrade.corpora.records import Speaker
from dysgrade.features.prompted.measures import language_notes

MOST_REMARKS = 4
SHEET_PX = 940  # the printed height of Letter, which is shorter than A4
LARGEST_TYPE_PX, LEAST_TYPE_WITH_LARGE_PLOTS_PX, LINE_HEIGHT = 11.5, 10.0, 1.35
SMALL_PLOT_PX, LARGE_PLOT_PX, AXIS_PX = 72, 92, 18


@dataclass(frozen=True)
class Sheet:
    speaker: Speaker
    visits: tuple[AssessedVisit, ...]
    latest: AssessedVisit
    compared: list[int]  # the visits that the latest is set against
    notes: list[str]
    readings: list[Reading]
    sources: list[str]  # of the references
    cautions: list[str]
    plots: list[Plot]
    checks: list[Check]
    remarks: list[str]
    more_remarks: int


@dataclass(frozen=True)
class Layout:
    type_px: float
    plot_px: int
    plots_across: int


def sheet_of(patient: AssessedSpeaker, found: Assessment) -> Sheet:
    """Of the patient's latest visit."""
    readings, latest = main_readings(patient, found), patient.visits[-1]
    remarks = [*latest.notes, *remarks_on(latest)]
    return Sheet(
        speaker=patient.speaker,
        visits=patient.visits,
        latest=latest,
        compared=compared_with(patient),
        notes=notes_for(patient, readings, found),
        readings=readings,
        sources=list(dict.fromkeys(r.reference.source for r in readings if r.reference)),
        cautions=list(_cautions(latest, readings)),
        plots=plots_of(readings, [each.visit for each in patient.visits]),
        checks=checks_of(latest.counted),
        remarks=remarks[:MOST_REMARKS],
        more_remarks=len(remarks[MOST_REMARKS:]),
    )


def layout_of(sheet: Sheet, has_model: bool) -> Layout:
    """The largest print that fits. The page has no script, so its lines are counted, generously."""
    lines = (
        12  # the heading, the table's head, the titles, the footer and the gaps
        + 6 * has_model
        + 1.4 * len(sheet.readings)
        + sum(1 + len(line) // 95 for line in sheet.notes)
        + sum(map(len, (*sheet.sources, *sheet.cautions))) / 180
        + 0.9
        * max(2 * len(sheet.checks), sum(min(2, 1 + len(remark) // 60) for remark in sheet.remarks))
    )

    def layout(plot_px: int, across: int, caption_lines: float) -> Layout:
        rows = -(-len(sheet.plots) // across)
        room, all_lines = SHEET_PX - rows * (plot_px + AXIS_PX), lines + rows * caption_lines
        type_px = min(LARGEST_TYPE_PX, room / (LINE_HEIGHT * all_lines))
        return Layout(round(type_px, 1), plot_px, across)

    large = layout(LARGE_PLOT_PX, 3 if len(sheet.plots) == 3 else 2, 2.5)
    return large if large.type_px >= LEAST_TYPE_WITH_LARGE_PLOTS_PX else layout(SMALL_PLOT_PX, 4, 4)


def _cautions(latest: AssessedVisit, readings: Sequence[Reading]) -> Iterator[str]:
    if readings and not any(reading.reference for reading in readings):
        yield "These measures have no reference here. Three controls in the sheet would give one."
    if any(take.recording.text for take in latest.counted):
        yield "A recogniser's words are not a listener's intelligibility."
        yield from language_notes(latest.language)
