"""report.html: one file with no script, no audio and no link to anything else."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import isfinite
from typing import Any

import jinja2

from dysgrade.assess.records import Take
from dysgrade.assess.report import assessment as content
from dysgrade.assess.report.assessment import MOST_DETAILED, Assessment
from dysgrade.assess.report.drawing import PITCH_AXIS_HZ, drawn, number, strip

WEAK = 0.5  # a letter's posterior along the forced alignment
MOST_LISTED, MOST_LISTED_EACH = 2400, 200  # recordings in the report, and for one speaker
COLOURS = 6  # that the template has for classes

Row = dict[Any, Any]


def page(assessment: Assessment) -> str:
    """The report's HTML."""
    speakers = assessment.speakers.to_dict("records")
    takes, ranges = defaultdict(list), defaultdict(list)
    for take in assessment.takes:
        takes[take.recording.speaker, take.recording.visit].append(take)
    for spread in assessment.ranges.to_dict("records"):
        ranges[spread["measure"]].append(spread | {"colour": _colour(spread["rank"])})
    detailed = speakers[:MOST_DETAILED]
    most = min(MOST_LISTED_EACH, MOST_LISTED // max(1, len(detailed)))
    classes = assessment.model["labels"]["classes"] if assessment.model else []
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dysgrade.assess.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "marked": _marked, "metric_rows": content.metric_rows}
    return environment.get_template("assessment.html").render(
        found=assessment,
        model=assessment.model,
        content=content,
        colours={name: _colour(rank) for rank, name in enumerate(classes)},
        speakers=speakers,
        overview=list(assessment.measures.items())[:4],
        sections=[
            _section(
                speaker,
                takes[speaker["speaker"], speaker["visit"]],
                assessment.measures,
                ranges,
                most,
            )
            for speaker in detailed
        ],
        pitch_axis=PITCH_AXIS_HZ,
    )


def _colour(rank: int) -> str:
    return "control" if rank < 0 else f"c{rank % COLOURS}"


def _section(
    speaker: Row, takes: list[Take], measures: Row, ranges: dict[str, list[Row]], most: int
) -> Row:
    rows = [
        measure | _against(speaker[key], ranges[key])
        for key, measure in measures.items()
        if isfinite(speaker[key])
    ]
    marks = [speaker[key] for key in ("score_low", "score", "score_high")]
    prompts = [take for take in takes if take.transcript and not take.reason]
    doubts = [take for take in takes if take.reason or (take.flags and not take.transcript)]
    if len(prompts) > most:
        prompts.sort(key=lambda take: (not take.flags, _fit(take)))
    return {
        "speaker": speaker,
        "score": strip(ranges["score"], marks, 8) if speaker["grade"] else None,
        "groups": [(name, list(own)) for name, own in groupby(rows, lambda row: row["group"])],
        "legend": _legend(rows),
        "prompts": prompts[:most],
        "doubts": doubts[:most],
        "unlisted": len(prompts[most:]) + len(doubts[most:]),
        "pictures": [drawn(take, take.spectrogram) for take in takes if take.spectrogram],
    }


def _fit(take: Take) -> float:
    by_word = take.transcript and take.transcript.by_word
    return take.measures["prompt_fit" if by_word else "posterior"]


def _against(value: float, ranges: list[Row]) -> Row:
    controls = next((row for row in ranges if row["rank"] < 0), None)
    return {"value": value, "controls": controls, "strip": ranges and strip(ranges, [value], 4)}


def _legend(rows: Sequence[Row]) -> list[Row]:
    bars = {bar["rank"]: bar for row in rows if row["strip"] for bar in row["strip"]["bars"]}
    return sorted(bars.values(), key=lambda bar: (bar["rank"] < 0, bar["rank"]))


def _marked(letters: Sequence[tuple[str, float]]) -> list[tuple[str, bool]]:
    """Runs of letters, and whether each run is weak."""
    runs = groupby(letters, lambda pair: pair[0] != " " and pair[1] < WEAK)
    return [("".join(letter for letter, _ in run).lower(), bool(weak)) for weak, run in runs]
