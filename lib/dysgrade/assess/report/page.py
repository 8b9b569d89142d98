"""report.html: one file with no script, no audio and no link to anything else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby, product
from math import isfinite
from typing import Any

import jinja2
import numpy as np

from dysgrade.assess.records import SCORE, AssessedSpeaker, AssessedVisit, Take
from dysgrade.assess.report import assessment as content
from dysgrade.assess.report.assessment import CONTROLS, MOST_DETAILED, Assessment
from dysgrade.assess.report.drawing import (
    PITCH_AXIS_HZ,
    clipped,
    drawn,
    number,
    size_of_error,
    strip,
)
from dysgrade.assess.report.patient import plots, quality, sentences
from dysgrade.assess.report.patient.readings import (
    Reading,
    readings_of,
    title_of,
)
from dysgrade.assess.report.patient.sheet import layout_of, sheet_of
from dysgrade.assess.words.sounds import in_words, sounds_of
from dysgrade.features.catalogue import SHOWN, main_keys, own_keys

MOST_LISTED, MOST_LISTED_EACH = 2400, 200  # recordings in the report, and for one speaker
COLOURS = 6  # that the template has for classes

Row = dict[Any, Any]


def page(assessment: Assessment) -> str:
    """The report's HTML."""
    detailed = assessment.people[:MOST_DETAILED]
    most = min(MOST_LISTED_EACH, MOST_LISTED // max(1, len(detailed)))
    classes = assessment.model["labels"]["classes"] if assessment.model else []
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dysgrade.assess.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["finite"] = isfinite
    environment.filters |= {
        "number": number,
        "clipped": clipped,
        "error": size_of_error,
        "metric_rows": content.metric_rows,
        "gauge": plots.gauge_of,
        "ruler": plots.ruler_of,
        "tally": quality.tally,
        "when": sentences.when,
        "label": quality.label_of,
        "marked": _marked,
    }
    return environment.get_template("report.html").render(
        found=assessment,
        model=assessment.model,
        content=content,
        today=sentences.in_words(date.today()),
        colours={name: _colour(rank) for rank, name in enumerate(classes)},
        overview=[(key, title_of(key), SHOWN[key].unit) for key in _overview(assessment.people)],
        patients=[_details(p, assessment, most) for p in detailed],
        pitch_axis=PITCH_AXIS_HZ,
    )


def _overview(people: Sequence[AssessedSpeaker]) -> list[str]:
    """The first main measure of each subsystem."""
    keys = main_keys({key for each in people for key in own_keys(each.visits[-1].values)})
    return [next(own) for _, own in groupby(keys, lambda key: SHOWN[key].subsystem)]


def _obstacles(readings: Sequence[Reading], earlier: Sequence[int]) -> dict[tuple[int, str], str]:
    """The measures that cannot be compared, by the earlier visit and the reason."""
    names = defaultdict(list)
    for visit, reading in product(earlier, readings):
        if (change := reading.since(visit)) and change.reason:
            names[visit, change.reason].append(reading.name)
    return {cause: "; ".join(own) for cause, own in names.items()}


def _details(patient: AssessedSpeaker, found: Assessment, most: int) -> Row:
    latest, ranges = patient.visits[-1], defaultdict(list)
    for spread in found.ranges[found.ranges["language"] == latest.language].to_dict("records"):
        ranges[spread["measure"]].append(spread | {"colour": _colour(spread["rank"])})
    keys = [k for k in own_keys(latest.values) if not SHOWN[k].secondary or ranges[k]]
    rows: list[Row] = [
        {
            "reading": each,
            "shown": SHOWN[each.key],
            "strip": _strip(ranges[each.key], [each.value], 4),
        }
        for each in readings_of(keys, patient, found)
    ]
    grade = latest.verdict.grade
    marks = [found.scale.shown(x) for x in (grade.low, grade.score, grade.high)]
    classes = [
        row | {end: found.scale.shown(row[end]) for end in ("low", "mean", "high")}
        for row in ranges[SCORE]
    ]
    sheet = sheet_of(patient, found)
    return {
        **vars(sheet),
        "layout": layout_of(sheet, found.model is not None),
        "obstacles": _obstacles(sheet.readings, sheet.compared),
        "score": _strip(classes, marks, 8) if grade.name else None,
        "groups": [(name, list(own)) for name, own in groupby(rows, lambda r: r["shown"].group)],
        "legend": _legend(rows),
        "listings": [
            _listing(v, max(1, most // len(patient.visits))) for v in patient.visits[::-1]
        ],
        "pictures": [
            drawn(take, take.spectrogram) for take in _in_time(latest) if take.spectrogram
        ],
    }


def _listing(visit: AssessedVisit, most: int) -> Row:
    """A visit's prompts, and its other takes that need a look."""
    takes = _in_time(visit)
    prompts = [take for take in takes if take.transcript and not take.reason]
    doubts = [take for take in takes if take.reason or (take.flags and not take.transcript)]
    if len(prompts) > most:
        prompts.sort(key=lambda take: (not take.flags, _fit(take)))
    return {
        "visit": visit,
        "prompts": prompts[:most],
        "sounds": in_words(sounds_of(visit.words)),
        "doubts": doubts[:most],
        "unlisted": len(prompts[most:]) + len(doubts[most:]),
    }


def _in_time(visit: AssessedVisit) -> list[Take]:
    return sorted(visit.takes, key=lambda take: (take.recording.path, take.offset_s))


def _marked(take: Take) -> Iterator[tuple[str, str]]:
    """The prompt as it was typed, in parts that are "marked", "untried" or neither."""
    rest = take.recording.text
    for word in take.words:
        before, found, after = rest.partition(word.word)
        if found:
            yield before, ""
            yield found, "marked" if word.marked else "" if isfinite(word.score) else "untried"
            rest = after
    yield rest, ""


def _fit(take: Take) -> float:
    return float(np.nan_to_num(take.measures.get("words_right", np.nan), nan=np.inf))


def _strip(ranges: Sequence[Row], marks: Sequence[float], most_ticks: int) -> Row | None:
    return strip(ranges, marks, most_ticks) if ranges else None


def _colour(rank: int) -> str:
    return "control" if rank == CONTROLS else f"c{rank % COLOURS}"


def _legend(rows: Sequence[Row]) -> list[Row]:
    bars = {bar["rank"]: bar for row in rows if row["strip"] for bar in row["strip"]["bars"]}
    return sorted(bars.values(), key=lambda bar: (bar["rank"] == CONTROLS, bar["rank"]))
