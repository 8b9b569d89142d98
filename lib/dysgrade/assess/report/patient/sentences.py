"""A few plain sentences on a patient's latest visit, to paste into their notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from math import isfinite

from dysgrade.assess.records import DOWN, UP, WITHIN_ERROR, AssessedSpeaker, AssessedVisit, Change
from dysgrade.assess.report.assessment import Assessment
from dysgrade.assess.report.drawing import clipped
from dysgrade.assess.report.patient.readings import Reading, compared_with
from dysgrade.assess.scale import Scale
from dysgrade.corpora.records import Visit

MOST_NAMED = 3  # measures in one sentence
LONGEST_TITLE = 40  # characters of a study's
LONGEST_NAME, ENDING = 20, 6  # characters of a visit's name, whose end tells it from the others


def notes_for(
    patient: AssessedSpeaker, readings: Sequence[Reading], found: Assessment
) -> list[str]:
    """A line on the visit, one on its measures, and one for each visit that it is compared with."""
    latest = patient.visits[-1]
    dated = _dated(latest.visit)
    if not latest.counted:
        return [f"The visit{dated} gave {latest.verdict.reason}."]
    opening = (
        f"Speech{dated and ' recorded'}{dated} was measured automatically; this is not a diagnosis."
    )
    levels = _levels([r for r in readings if r.subsystem and isfinite(r.value)])
    lines = [" ".join([opening, *_grade(latest, found)]), " ".join(levels)]
    return [*filter(None, lines), *change_sentences(patient, readings)]


def when(visit: Visit) -> str:
    """A visit's date in words, or else its name."""
    if not visit.date:
        name = clipped(visit.name, LONGEST_NAME, ENDING) or "the unnamed visit"
        return f"visit {name}" if name.isdigit() else name
    day = day_of(visit)
    return in_words(day) if visit.date == str(day) else f"{day:%b %Y}"


def day_of(visit: Visit) -> date:
    """Of a dated visit. A month stands for its first day."""
    return date.fromisoformat(f"{visit.date}-01"[:10])


def in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def graded(visit: AssessedVisit, scale: Scale) -> str:
    """The class or classes, with the score and its interval."""
    grade = visit.verdict.grade
    score, low, high = (scale.shown(x) for x in (grade.score, grade.low, grade.high))
    return f"{grade.in_words}, score {score:.2f} ({low:.2f} to {high:.2f})"


def change_sentences(patient: AssessedSpeaker, readings: Sequence[Reading]) -> Iterator[str]:
    """What has changed since the visit before, and since the first."""
    for earlier in compared_with(patient):
        changes = [(r, change) for r in readings if (change := r.since(earlier))]
        visit = when(patient.visits[earlier].visit)
        first = earlier == 0 and len(patient.visits) > 2
        if changes:
            yield _since(f"the first visit ({visit})" if first else visit, changes)


def _dated(visit: Visit) -> str:
    if not visit.date:
        return ""
    return f" {'on' if visit.date == str(day_of(visit)) else 'in'} {when(visit)}"


def _grade(visit: AssessedVisit, found: Assessment) -> Iterator[str]:
    if not found.model:
        return
    grade = visit.verdict.grade
    if not grade.name:
        yield "The model gave no grade."
        return
    training = found.model["trained_on"]
    source = (
        "synthetic speech" if training["synthetic"] else clipped(training["title"], LONGEST_TITLE)
    )
    model = f"A model trained on {source}"
    if len(grade.classes) > 1:
        yield f"{model} could not decide between {_listed(grade.classes)}."
    else:
        yield f"{model} gave the grade {grade.name}."


def _levels(readings: Sequence[Reading]) -> Iterator[str]:
    """The measures that lie outside their reference, and one of each other subsystem."""
    outside = [(r, r.reference.in_words) for r in readings if r.reference and r.worrying]
    if outside:
        told = [f"{_name(r)} {r.amount(r.value)} ({bound})" for r, bound in outside[:MOST_NAMED]]
        more = [f"{len(outside) - len(told)} more"] * (len(outside) > len(told))
        yield f"Outside the reference: {_listed([*told, *more])}."
    elif any(r.reference for r in readings):
        yield "No measure was on the impaired side of its reference."
    named = {r.subsystem for r, _ in outside[:MOST_NAMED]}
    firsts = [
        next(own) for name, own in groupby(readings, lambda r: r.subsystem) if name not in named
    ]
    if rest := [f"{_name(r)} {r.amount(r.value)}" for r in firsts]:
        yield f"{'Also measured' if outside else 'Measured'}: {_listed(rest)}."


def _since(visit: str, changes: Sequence[tuple[Reading, Change]]) -> str:
    """The score is named first, and then a change for the worse in each subsystem."""
    moved = [(r, change) for r, change in changes if change.verdict in (UP, DOWN)]
    moved.sort(key=lambda pair: bool(pair[0].subsystem) and pair[0].trend(pair[1]) != "worse")
    systems = [reading.subsystem for reading, _ in moved]
    order = sorted(range(len(moved)), key=lambda n: systems[n] in systems[:n])
    told = [_moved(*moved[n]) for n in order[:MOST_NAMED]]
    steady = sum(change.verdict == WITHIN_ERROR for _, change in changes)
    causes = Counter(change.reason.partition(" (")[0] for _, change in changes if change.reason)
    cause = "".join(f"{'mostly as ' * (len(causes) > 1)}{why}" for why, _ in causes.most_common(1))
    if not (moved or steady):
        return f"Nothing could be compared with {visit}: {cause}."
    counts = {
        "changed too": len(moved) - len(told),
        "stayed within error": steady,
        f"could not be compared ({cause})": causes.total(),
    }
    rest = [f"{count} {state}" for state, count in counts.items() if count]
    if not told:
        return f"Since {visit}, no measure changed beyond its error: {_listed(rest)}."
    return f"Since {visit}, {_listed(told)}." + (
        f" Of the other measures, {_listed(rest)}." if rest else ""
    )


def _moved(reading: Reading, change: Change) -> str:
    verb = "rose" if change.verdict == UP else "fell"
    before = reading.text(change.before)
    if before == reading.text(change.after):
        return f"{_name(reading)} {verb}"
    return f"{_name(reading)} {verb} from {before} to {reading.amount(change.after)}"


def _name(reading: Reading) -> str:
    name = reading.name.replace(", single words", " in single words")
    lowered = name if name[1].isupper() or name[1].isdigit() else name[0].lower() + name[1:]
    return lowered if reading.subsystem else f"the {lowered}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
