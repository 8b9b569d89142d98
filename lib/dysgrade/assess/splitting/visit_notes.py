"""Put what splitting found, such as a missing item, on the page of the visit that it concerns."""

from dataclasses import replace

from dysgrade.assess.records import AssessedVisit
from dysgrade.assess.report.assessment import Assessment
from dysgrade.assess.splitting.records import Split, SplitFile


def with_notes_of(split: Split, found: Assessment) -> Assessment:
    """`found` is the assessment of the split's manifest."""

    def noted(visit: AssessedVisit) -> AssessedVisit:
        paths = {(split.manifest.parent / take.recording.path).resolve() for take in visit.takes}
        own = [note for path, notes in by_path if path in paths for note in notes]
        return replace(visit, notes=(*own, *visit.notes))

    by_path = [(file.path.resolve(), notes) for file in split.files if (notes := _unnamed(file))]
    people = (replace(each, visits=tuple(map(noted, each.visits))) for each in found.people)
    return replace(found, people=tuple(people), notes=(*split.notes(), *found.notes))


def _unnamed(file: SplitFile) -> list[str]:
    """On its own visit's page, a note need not name the file."""
    notes = (note.removeprefix(f"{file.grid.stem}: ") for note in file.notes())
    return [note[0].upper() + note[1:] for note in notes]
