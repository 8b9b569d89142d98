"""One visit, from its recordings to its measures and its grade."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from dysgrade.assess.background import with_background
from dysgrade.assess.kinds.kind import Kind, table_of
from dysgrade.assess.planning import Plan, PlannedVisit
from dysgrade.assess.records import AssessedVisit, Take, Transcript, Verdict
from dysgrade.assess.refusals import judge, unfit_takes
from dysgrade.assess.report.spectrogram import spectrogram_of
from dysgrade.assess.sources import Decoder
from dysgrade.audio.clip import SAMPLE_RATE, Clip
from dysgrade.audio.sound import UnusableAudio, clip_of
from dysgrade.corpora.records import Recording
from dysgrade.errors import some
from dysgrade.features.feature_set import Reader
from dysgrade.features.in_memory import Measurements
from dysgrade.features.outcome import Outcome, Selection, sources_of
from dysgrade.models.dysgrade.model_file import Model

QUOTED_WORDS = 5

Clips = Mapping[str, Clip]  # by the recording's ID


def assess_visit(
    planned: PlannedVisit,
    decode: Decoder,
    plans: Sequence[Plan],
    model: Model | None,
    most_spectrograms: int,
) -> AssessedVisit:
    """The visit's takes, measures and verdict.

    Each take is measured in its own language. Languages are never averaged, so the visit's
    measures and verdict are those of one.
    """
    visit, language = planned.visit, planned.language
    takes, clips = _decode(visit.recordings, decode, plans)
    measures: dict[str, float] = {}
    verdict, notes = None, []
    for plan in plans:
        own = [take for take in takes.values() if not take.reason and plan.covers(take.recording)]
        if not own:
            continue
        measured, read = _measure(plan.kind, own, clips, planned.assumed)
        measured = [
            with_background(t, clips[t.recording.recording].audio, decode) for t in measured
        ]
        takes |= _by_id(measured)
        if plan.language != language:
            notes.append(
                f"The prompts in '{plan.language}' ({len(own)}) are measured one by one, and do "
                f"not count in the visit's measures, which are in '{language}'."
            )
        elif kept := [take for take in measured if not take.reason]:
            measures.update(plan.kind.speech.speaker_measures(table_of(kept), read).iloc[0])
            if plan.model and not unfit_takes(plan.model, language, kept):
                heard = [clips[take.recording.recording] for take in kept]
                features, kept = plan.kind.design(plan.model, kept, heard, read)
                verdict, judged = judge(plan.model, plan.kind, features, kept)
                takes |= _by_id(judged)
    listed = _with_spectrograms([takes[name] for name in sorted(takes)], clips, most_spectrograms)
    verdict = verdict or Verdict(reason=unfit_takes(model, language, listed))
    return AssessedVisit(visit, listed, measures, verdict, language, notes=tuple(notes))


def _decode(
    recordings: Sequence[Recording], decode: Decoder, plans: Sequence[Plan]
) -> tuple[dict[str, Take], Clips]:
    takes, clips = [], {}
    for recording in recordings:
        try:
            if not any(plan.covers(recording) for plan in plans):
                raise UnusableAudio("no prompt: neither a text nor a known task")
            sound = decode(recording)
        except UnusableAudio as error:
            takes.append(Take(recording, reason=str(error)))
        else:
            clip = clips[recording.recording] = clip_of(sound, recording.text, recording.task)
            seconds = len(clip.audio) / SAMPLE_RATE
            takes.append(Take(recording, rate_hz=sound.rate, duration_s=seconds))
    return _by_id(takes), clips


def _measure(
    kind: Kind[Any], takes: Sequence[Take], clips: Clips, assumed: Collection[str]
) -> tuple[list[Take], Reader]:
    """The takes of one kind, measured, and a reader with a row for each that has no `reason`.

    They arrive in the manifest's order, and are sorted as a study sorts them, so that its batches
    and its values are the same.
    """
    table = table_of(takes).rename_axis("position").reset_index().sort_values("recording")
    table["language_assumed"] = table.recording.isin(assumed)
    heard = [clips[name] for name in table.recording]
    whole = Measurements(heard)
    outcomes = kind.speech.outcomes(table.reset_index(drop=True), whole)
    parts = [clip.part(*o.part) for clip, o in zip(heard, outcomes, strict=True) if o.part]
    sources = sources_of([bool(outcome.part) for outcome in outcomes])
    read = Selection(whole, Measurements(parts), sources[[not o.reason for o in outcomes]].tolist())

    takes = [_with_outcome(takes[n], o) for n, o in zip(table.position, outcomes, strict=True)]
    kept = [take for take in takes if not take.reason]
    inspected = kind.inspect(kept, read) if kept else []
    return [*inspected, *(take for take in takes if take.reason)], read


def _with_outcome(take: Take, outcome: Outcome) -> Take:
    shift = round(take.offset_s * SAMPLE_RATE)  # so that a listener finds each cut in the file
    cuts = [replace(cut, start=cut.start + shift, end=cut.end + shift) for cut in outcome.cuts]
    flags = [f"not measured: {some(cuts)}"] * bool(cuts)
    if outcome.attempted is not None:
        last_words = " ".join(outcome.attempted.lower().split()[-QUOTED_WORDS:])
        where = f" after '{last_words}'" if last_words else ""
        flags.append(("abandoned" if outcome.abandoned else "stopped") + where)
    transcript = Transcript(outcome.heard, outcome.reason) if outcome.heard else None
    return replace(
        take, outcome=outcome, reason=outcome.reason, flags=tuple(flags), transcript=transcript
    )


def _with_spectrograms(takes: Sequence[Take], clips: Clips, most: int) -> tuple[Take, ...]:
    """Flagged takes are drawn first, since they are the ones to look at."""
    chosen = sorted((take for take in takes if not take.reason), key=lambda take: not take.flags)
    drawn = {
        name: replace(take, spectrogram=spectrogram_of(clips[name].audio, take.speech_start_s))
        for name, take in _by_id(chosen[:most]).items()
    }
    return tuple((_by_id(takes) | drawn).values())


def _by_id(takes: Sequence[Take]) -> dict[str, Take]:
    return {take.recording.recording: take for take in takes}
