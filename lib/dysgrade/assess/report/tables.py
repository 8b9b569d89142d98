"""The records of an assessment as tables whose columns are the same whatever could be given."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dysgrade.assess.records import AssessedSpeaker, AssessedVisit, Take
from dysgrade.assess.words.sounds import sounds_of
from dysgrade.corpora.records import Speaker

Rows = Sequence[dict[str, Any]]
TEXT = (
    "recording", "speaker", "visit", "path", "text", "task", "language", "heard", "flags", "grade",
    "grade_range", "label", "reason", "notes", "trained_on",
)  # fmt: skip


def speaker_table(
    speakers: Sequence[AssessedSpeaker],
    measures: Sequence[str],
    classes: Sequence[str],
    trained_on: str,
) -> pd.DataFrame:
    """The table of speakers.csv: a row for each visit."""
    return _table(
        [_visit_row(s.speaker, v) | {"trained_on": trained_on} for s in speakers for v in s.visits],
        ["speaker", "grade", "score", "score_low", "score_high", "grade_range", "visit", *measures],
        [f"p_{name}" for name in classes],
        ["recordings", "label", "given_score", "control", "reason", "notes", "trained_on"],
    )


def recording_table(
    takes: Sequence[Take], measures: Sequence[str], trained_on: str
) -> pd.DataFrame:
    """The table of recordings.csv."""
    return _table(
        [_take_row(take) | {"trained_on": trained_on} for take in takes],
        ["recording", "speaker", "path", "start", "end", "text", "task", "heard", "score"],
        ["visit", "language", "rate_hz", "duration_s", "speech_start_s", "speech_end_s", "snr_db"],
        [*measures, "distance", "flags", "reason", "trained_on"],
    )


def word_table(takes: Sequence[Take]) -> pd.DataFrame:
    """The table of words.csv. Times count from the start of the file, as in the TextGrids."""
    rows = [
        vars(word)
        | {"recording": take.recording.recording, "position": position}
        | {edge: take.offset_s + getattr(word, edge) for edge in ("start", "end")}
        for take in takes
        for position, word in enumerate(take.words)
    ]
    return _table(rows, ["recording", "position", "word", "start", "end", "score", "marked"])


def sound_table(speakers: Sequence[AssessedSpeaker]) -> pd.DataFrame:
    """The table of sounds.csv."""
    rows = [
        {"speaker": each.speaker.speaker, "visit": visit.visit.name, **vars(sound)}
        for each in speakers
        for visit in each.visits
        for sound in sounds_of(visit.words)
    ]
    return _table(rows, ["speaker", "visit", "level", "sound", "count", "fault", "weak"])


def change_table(speakers: Sequence[AssessedSpeaker]) -> pd.DataFrame:
    """The table of changes.csv."""
    rows = [
        vars(change)
        | {
            "speaker": each.speaker.speaker,
            "detectable": change.detectable,
            "verdict": change.verdict,
        }
        | {
            "from": each.visits[change.earlier].visit.name,
            "to": each.visits[change.later].visit.name,
        }
        for each in speakers
        for change in each.changes
    ]
    return _table(
        rows, ["speaker", "measure", "from", "to", "before", "after", "detectable", "verdict"]
    )


def _visit_row(speaker: Speaker, assessed: AssessedVisit) -> dict[str, Any]:
    verdict, grade = assessed.verdict, assessed.verdict.grade
    return {
        **assessed.values,
        **{f"p_{name}": p for name, p in grade.probabilities.items()},
        "speaker": speaker.speaker,
        "control": speaker.control,
        "visit": assessed.visit.name,
        "label": assessed.visit.label,
        "given_score": assessed.visit.score,
        "grade": grade.name,
        "grade_range": grade.in_words,
        "score": grade.score,
        "score_low": grade.low,
        "score_high": grade.high,
        "recordings": len(assessed.counted),
        "reason": verdict.reason,
        "notes": " ".join((*verdict.notes, *assessed.notes)),
    }


def _take_row(take: Take) -> dict[str, Any]:
    return {
        **vars(take),
        **vars(take.recording),
        **take.measures,
        "score": take.score,  # the model's, and not a listener's
        "heard": take.transcript.heard if take.transcript else "",
        "flags": "; ".join(take.flags),
    }


def _table(rows: Rows, *groups: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[column for group in groups for column in group])
    text = {
        name: table[name].astype(object).fillna("").astype(str) for name in TEXT if name in table
    }
    return table.assign(**text)
