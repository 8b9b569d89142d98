"""Measure new speakers with a study's own feature code and, given a model, grade them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from dysgrade.assess.assembling import assemble
from dysgrade.assess.loading import load_model
from dysgrade.assess.measuring import assess_visit
from dysgrade.assess.planning import Plan, PlannedVisit, assumptions, planned, plans_for
from dysgrade.assess.records import AssessedSpeaker, AssessedVisit
from dysgrade.assess.report.assessment import Assessment, spectrograms_for
from dysgrade.assess.sources import Decoder, Location, Source, from_arrays, from_files
from dysgrade.corpora.records import Corpus
from dysgrade.corpora.user.new_speakers import Each
from dysgrade.features.encoders.devices import using_device
from dysgrade.models.dysgrade.model_file import Model
from dysgrade.progress import progress


class Assessor:
    """A model, or none, and its checkpoints. Each is loaded once, when speech first needs it.

    `checkpoint` is a folder with a copy of the model's checkpoint, or a folder of those. Without
    `hold`, a single visit has only one encoder in memory at a time, so each call loads them again.
    """

    def __init__(
        self,
        model: Model | Location | None = None,
        *,
        checkpoint: Location | None = None,
        device: str | None = None,
        hold: bool = True,
    ) -> None:
        self.model = load_model(model) if isinstance(model, Location) else model
        self._checkpoint, self._device, self._hold = checkpoint, device, hold
        self._encoders: dict[tuple[str, str], object] = {}  # by kind of speech and name

    def assess_files(
        self,
        source: Source,
        *,
        text: Each = "",
        task: Each = "",
        speaker: Each = "",
        start: float | None = None,
        end: float | None = None,
        language: str | None = None,
    ) -> Assessment:
        """The assessment of a manifest, a Kaldi folder, or files with a `text` or `task` each.

        A DataFrame is a manifest whose paths start in the working directory.
        """
        return self._assess(*from_files(source, speaker, text, task, start, end), language)

    def assess_arrays(
        self,
        arrays: np.ndarray | Sequence[np.ndarray],
        rate: int,
        *,
        text: Each = "",
        task: Each = "",
        speaker: Each = "speaker",
        language: str | None = None,
    ) -> Assessment:
        """The assessment of arrays of floats within ±1, shaped (frames,) or (frames, channels)."""
        return self._assess(*from_arrays(arrays, rate, speaker, text, task), language)

    def _assess(self, corpus: Corpus, decode: Decoder, language: str | None) -> Assessment:
        stated = language or corpus.language
        people = sorted(corpus.speakers, key=lambda s: (s.control, s.speaker))
        visits = [[planned(visit, stated, self.model) for visit in s.visits] for s in people]
        recordings = (r for own in visits for each in own for r in each.visit.recordings)
        with using_device(self._device):
            plans = plans_for(recordings, self.model, self._checkpoint)
            if (count := sum(map(len, visits))) > 1 or self._hold:
                self._hold_encoders(plans)
            done = progress(self._visits(visits, decode, plans), "assessing", count, "visits")
            found = iter(list(done))
        speakers = [AssessedSpeaker(s, tuple(islice(found, len(s.visits)))) for s in people]
        notes = (*corpus.notes, *assumptions(each for own in visits for each in own))
        return assemble(replace(corpus, notes=notes), speakers, self.model)

    def _hold_encoders(self, plans: Sequence[Plan]) -> None:
        """The measures find an encoder in memory for as long as it is held here."""
        for speech in (plan.kind.speech for plan in plans):
            for each in speech.study.encoders:
                from dysgrade.features.encoders.states import loaded_encoder  # imports PyTorch
                from dysgrade.features.encoders.whisper import loaded_whisper

                found = speech.checkpoints[each.name]
                load = loaded_whisper if found.is_whisper else loaded_encoder
                encoder = load(found.folder, found.revision, each.precision)
                self._encoders[speech.name, each.name] = encoder

    def _visits(
        self, people: Sequence[Sequence[PlannedVisit]], decode: Decoder, plans: Sequence[Plan]
    ) -> Iterator[AssessedVisit]:
        """Only a speaker's latest visit gets spectrograms."""
        for position, own in enumerate(people):
            for visit in own:
                room = spectrograms_for(position, len(people)) if visit is own[-1] else 0
                yield assess_visit(visit, decode, plans, self.model, room)


# The functions below keep their last assessor, so that the next call finds its encoders loaded.
_last: deque[Assessor] = deque(maxlen=1)


def assess_files(
    source: Source,
    model: Model | Location | None = None,
    *,
    text: Each = "",
    task: Each = "",
    speaker: Each = "",
    start: float | None = None,
    end: float | None = None,
    language: str | None = None,
    checkpoint: Location | None = None,
    device: str | None = None,
) -> Assessment:
    """What `Assessor.assess_files` gives, in one call."""
    assessor = Assessor(model, checkpoint=checkpoint, device=device)
    found = assessor.assess_files(
        source, text=text, task=task, speaker=speaker, start=start, end=end, language=language
    )
    _last.append(assessor)
    return found


def assess_arrays(
    arrays: np.ndarray | Sequence[np.ndarray],
    rate: int,
    model: Model | Location | None = None,
    *,
    text: Each = "",
    task: Each = "",
    speaker: Each = "speaker",
    language: str | None = None,
    checkpoint: Location | None = None,
    device: str | None = None,
) -> Assessment:
    """What `Assessor.assess_arrays` gives, in one call."""
    assessor = Assessor(model, checkpoint=checkpoint, device=device)
    found = assessor.assess_arrays(
        arrays, rate, text=text, task=task, speaker=speaker, language=language
    )
    _last.append(assessor)
    return found
