"""Measure new speakers with a study's own feature code and, given a model, grade them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.assess.inspection import inspect
from dysgrade.assess.refusals import Verdict, judge, unfit_speech
from dysgrade.assess.report.assessment import Assessment, sketches_for, trained_on
from dysgrade.assess.report.assessment import write_assessment as write_assessment
from dysgrade.assess.report.spectrogram import sketch
from dysgrade.assess.report.tables import recording_table, speaker_table
from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.sound import Sound, UnusableAudio, make_sound, read_sound
from dysgrade.corpora.records import Corpus, Recording, Speaker, speaker_row
from dysgrade.corpora.user.drafts.draft import AUDIO_SUFFIXES
from dysgrade.corpora.user.manifest import ENTRY_FILES, read_manifest
from dysgrade.corpora.user.new_speakers import Each, loose_recordings
from dysgrade.errors import UserError
from dysgrade.features.catalogue import PROMPTED, SHOWN, band_in_units, in_units
from dysgrade.features.encoders.devices import using_device
from dysgrade.features.encoders.matching import find_copy
from dysgrade.features.in_memory import Measurements
from dysgrade.features.kinds import KINDS, kind_of
from dysgrade.features.speech import Speech
from dysgrade.features.voice.profile import MEASURES
from dysgrade.models.dysgrade.model_file import Model, parse_model
from dysgrade.models.dysgrade.ranges import FEWEST_SPEAKERS, Ranges, ranges_of
from dysgrade.progress import progress
from dysgrade.studies.languages import language_of
from dysgrade.studies.loading import load_study

LARGEST_MODEL_BYTES = 50_000_000

Location = str | Path
Decoder = Callable[[Recording], Sound]


def load_model(path: Location) -> Model:
    """Read a model.json, or the one in a run's folder of results."""
    path = Path(path).expanduser()
    path = path / "model.json" if path.is_dir() else path
    if not path.is_file():
        raise UserError(f"There is no model {path}. A run writes results/<run>/model.json.")
    if path.stat().st_size > LARGEST_MODEL_BYTES:
        raise UserError(
            f"{path} is over {LARGEST_MODEL_BYTES // 10**6} MB, so it is no model.json."
        )
    return parse_model(path.read_bytes(), str(path))


def assess_files(
    source: Location | Sequence[Location],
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
    """Assess a manifest, a Kaldi folder, or audio files that each have a `text` or a `task`."""
    alone = isinstance(source, Location)
    paths = [Path(p).expanduser() for p in ([source] if isinstance(source, Location) else source)]
    if alone and not paths[0].exists():
        raise UserError(
            f"{paths[0]} does not exist. Give a manifest, a Kaldi folder or a recording."
        )
    if not alone or _is_recording(paths[0], bool(text or task)):
        speaker = speaker or (paths[0].stem if alone else "speaker")
        corpus = loose_recordings(paths, speaker, text, task, start, end)
    elif text or task or speaker or start is not None or end is not None:
        raise UserError(
            "--text, --task, --start and --end describe one recording, which needs one of the "
            "first two. A manifest gives them as columns."
        )
    else:
        corpus = read_manifest(paths[0])
    with using_device(device):
        return _assess(
            corpus, lambda r: read_sound(r.path, r.start, r.end), model, language, checkpoint
        )


def _is_recording(path: Path, has_prompt: bool) -> bool:
    """With a prompt, any file but a manifest goes to the decoder, which judges it by content."""
    suffix = path.suffix.lower()
    listing = path.is_dir() or suffix in {Path(name).suffix for name in ENTRY_FILES}
    return not listing and (has_prompt or suffix in AUDIO_SUFFIXES)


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
    """Assess one array, or a list: floats within ±1, shaped (frames,) or (frames, channels)."""
    given = [np.asarray(a) for a in (arrays if isinstance(arrays, list | tuple) else [arrays])]
    for samples in given:
        by_frame = samples.ndim == 1 or (samples.ndim == 2 and len(samples) >= samples.shape[1] > 0)
        if samples.dtype.kind != "f" or not by_frame:
            raise UserError(
                "Samples must be floats within ±1, shaped (frames,) or (frames, channels), and "
                f"not {samples.dtype} shaped {samples.shape}."
            )
    corpus = loose_recordings([Path(str(i)) for i in range(len(given))], speaker, text, task)
    with using_device(device):
        return _assess(
            corpus,
            lambda r: make_sound(given[int(r.recording)], int(rate)),
            model,
            language,
            checkpoint,
        )


@dataclass(frozen=True)
class _Plan:
    """How one kind of speech is measured."""

    speech: Speech
    model: Model | None  # where it can grade this kind


def _assess(
    corpus: Corpus,
    decode: Decoder,
    model: Model | Location | None,
    language: str | None,
    checkpoint: Location | None,
) -> Assessment:
    model = load_model(model) if isinstance(model, Location) else model
    language = _language(language or corpus.language, model)
    kinds = sorted({_kind(recording) for recording in corpus.recordings} - {""})
    plans = {kind: _plan(kind, model, language, checkpoint) for kind in kinds}
    by_speaker = defaultdict(list)
    for recording in sorted(corpus.recordings, key=lambda r: r.recording):
        by_speaker[recording.speaker].append(recording)
    speakers, recordings = [], []
    people = sorted(corpus.speakers, key=lambda s: (s.control, s.speaker))
    for position, speaker in enumerate(progress(people, "assessing", len(people), "speakers")):
        decoded = list(_decoded(by_speaker[speaker.speaker], decode))
        found = _measure_speaker(speaker, decoded, plans, model, language)
        _add_sketches(decoded, sketches_for(position, len(people)))
        speakers.append(found)
        recordings += [row for row, _ in decoded]
    return _assemble(corpus, speakers, recordings + list(map(asdict, corpus.exclusions)), model)


def _language(given: str | None, model: Model | None) -> str:
    """Tags such as "en-GB" and "EN" name the model's "en"."""
    known = model.features.language if model else "en"
    spoken = language_of(given or known)
    return known if spoken == language_of(known) else spoken


def _kind(recording: Recording) -> str:
    return kind.name if (kind := kind_of(recording.text, recording.task)) else ""


def _plan(kind: str, model: Model | None, language: str, checkpoint: Location | None) -> _Plan:
    """Only what the report shows and the grade reads is computed."""
    model = model if model and model.features.speech == kind else None
    study = model.features.study() if model else load_study(KINDS[kind].default_study)
    grading = model if model and model.features.language == language else None
    blocks = grading.blocks if grading else set()
    encoders = tuple(
        encoder
        for index, encoder in enumerate(study.encoders)
        if (index == 0 and "hidden" in blocks)
        or (kind == "prompts" and language_of(encoder.language) == language_of(language))
    )
    acoustics = tuple(blocks.intersection(study.acoustics) | {"voice"})
    changes = {"language": language, "acoustics": acoustics, "encoders": encoders}
    revisions = model.revisions if model else {}
    found = {e.name: find_copy(e.checkpoint, revisions.get(e.name), checkpoint) for e in encoders}
    return _Plan(KINDS[kind](study.model_copy(update=changes), found), grading)


def _decoded(recordings: Sequence[Recording], decode: Decoder) -> Iterator[tuple[Row, Clip | None]]:
    for recording in recordings:
        row = asdict(recording) | {"kind": _kind(recording), "score": np.nan}
        try:
            if not row["kind"]:
                raise UnusableAudio("no prompt: neither a text nor a known task")
            sound = decode(recording)
        except UnusableAudio as error:
            yield row | {"reason": str(error)}, None
        else:
            yield (
                row | {"rate_hz": sound.rate},
                Clip(sound.resampled(), recording.text, recording.task),
            )


def _measure_speaker(
    speaker: Speaker,
    decoded: Sequence[tuple[Row, Clip | None]],
    plans: dict[str, _Plan],
    model: Model | None,
    language: str,
) -> Row:
    """The speaker's row. The rows of their recordings are filled in."""
    usable = [(row, clip) for row, clip in decoded if clip]
    if not usable:
        causes = sorted({row["reason"].partition(":")[0] for row, _ in decoded}) or ["missing"]
        reason = f"no usable recording ({', '.join(causes)})"
    elif model:
        reason = unfit_speech(model, language, [row["task"] for row, _ in usable])
    else:
        reason = "no model was given"
    verdict = Verdict(reason=reason)
    measures: Row = {}
    for kind, plan in plans.items():
        if own := [(row, clip) for row, clip in usable if row["kind"] == kind]:
            rows, clips = zip(*own, strict=True)
            table, read = pd.DataFrame(rows), Measurements(clips)
            for row, found in zip(rows, inspect(plan.speech, table, clips, read), strict=True):
                row |= found
            measures.update(plan.speech.speaker_measures(table, read).iloc[0])
            if plan.model and not reason:
                verdict = judge(plan.model, plan.speech.design(table, read), rows)
    given = {"given_score": speaker.visit.score, "score": np.nan, "recordings": len(usable)}
    said = {"reason": verdict.reason, "notes": " ".join(verdict.notes)}
    return speaker_row(speaker) | given | measures | verdict.grade | said


def _add_sketches(decoded: Sequence[tuple[Row, Clip | None]], most: int) -> None:
    """Flagged recordings come first, since they are the ones to look at."""
    usable = [(row, clip) for row, clip in decoded if clip]
    for row, clip in sorted(usable, key=lambda pair: not pair[0]["flags"])[:most]:
        row["sketch"] = sketch(clip.audio, row["speech_start_s"])


def _assemble(
    corpus: Corpus, speakers: list[Row], recordings: list[Row], model: Model | None
) -> Assessment:
    described = model.model_dump(mode="json", exclude={"grader", "envelopes"}) if model else None
    for row in (*speakers, *recordings):
        row["trained_on"] = trained_on(described)
    for row in recordings:
        path = row["path"]
        row["path"] = str(
            path.relative_to(corpus.root) if path.is_relative_to(corpus.root) else path
        )
    shown = [key for key in SHOWN if any(key in row for row in speakers)]
    table = speaker_table(speakers, shown, model.labels.classes if model else ())
    ranges, notes = _ranges(table.loc[table.control, [*shown, "score"]], model)
    if narrow := sum(row.get("rate_hz", SAMPLE_RATE) < SAMPLE_RATE for row in recordings):
        notes.append(f"{narrow} recordings are sampled under 16 kHz. Compare only like with like.")
    per_recording = [key for key in (*PROMPTED, *MEASURES) if any(key in r for r in recordings)]
    listed = recording_table(recordings, per_recording)
    return Assessment(
        speakers=in_units(table, listed),
        recordings=listed,
        ranges=ranges,
        agreement=_agreement(table, model) if model else None,
        notes=(*corpus.notes, *notes),
        model=described,
        measures={key: asdict(SHOWN[key]) for key in shown},
        details=recordings,
    )


def _ranges(controls: pd.DataFrame, model: Model | None) -> tuple[pd.DataFrame, list[str]]:
    """Controls recorded alongside these speakers take the place of the model's."""
    groups: list[tuple[str, int, Ranges]] = []
    if model:
        named = enumerate(zip(model.labels.classes, model.class_ranges, strict=True))
        groups += [(name, rank, ranges) for rank, (name, ranges) in named]
    if own := ranges_of(controls):
        groups.append(("Your controls", -1, own))
    elif model:
        groups.append(("Study's controls", -1, model.control_ranges))
    rows = [
        (group, rank, key, spread.speakers, *band_in_units(key, spread.band()))
        for group, rank, ranges in groups
        for key, spread in ranges.items()
    ]
    columns = ["group", "rank", "measure", "speakers", "low", "mean", "high"]
    note = f"A range for your controls needs {FEWEST_SPEAKERS} of them with usable recordings."
    return pd.DataFrame(rows, columns=columns), [note] if len(controls) and not own else []


def _agreement(table: pd.DataFrame, model: Model) -> Row | None:
    labelled = table[~table.control & ((table.label != "") | table.given_score.notna())]
    if labelled.empty:
        return None
    from dysgrade.assess.second_corpus import compare_with_manifest

    return compare_with_manifest(labelled, model)
