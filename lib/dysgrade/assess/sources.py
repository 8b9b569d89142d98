"""Turn the files or arrays that a user gives into a corpus, and a way to hear its recordings."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from dysgrade.audio.sound import Sound, make_sound, read_sound
from dysgrade.corpora.records import Corpus, Recording
from dysgrade.corpora.user.drafts.draft import AUDIO_SUFFIXES
from dysgrade.corpora.user.manifest import ENTRY_FILES, read_manifest
from dysgrade.corpora.user.new_speakers import Each, loose_recordings
from dysgrade.errors import UserError

Location = str | Path
type Source = Location | Sequence[Location] | pd.DataFrame
Decoder = Callable[[Recording], Sound]


def from_files(
    source: Source,
    speaker: Each,
    text: Each,
    task: Each,
    start: float | None,
    end: float | None,
) -> tuple[Corpus, Decoder]:
    """The corpus of a manifest, a Kaldi folder or audio files, and its decoder."""
    if isinstance(source, Location):
        path = Path(source).expanduser()
        if not path.exists():
            raise UserError(
                f"{path} does not exist. Give a manifest, a Kaldi folder or a recording."
            )
        if is_recording(path, bool(text or task)):
            return loose_recordings([path], speaker or path.stem, text, task, start, end), _decode
        source = path
    elif not isinstance(source, pd.DataFrame):
        paths = [Path(each).expanduser() for each in source]
        return loose_recordings(paths, speaker or "speaker", text, task, start, end), _decode
    if text or task or speaker or start is not None or end is not None:
        raise UserError(
            "--text, --task, --start and --end describe one recording, which needs one of the "
            "first two. A manifest gives them as columns."
        )
    return read_manifest(source), _decode


def from_arrays(
    arrays: np.ndarray | Sequence[np.ndarray], rate: int, speaker: Each, text: Each, task: Each
) -> tuple[Corpus, Decoder]:
    """A corpus with a recording for each array, and its decoder."""
    given = [np.asarray(a) for a in (arrays if isinstance(arrays, list | tuple) else [arrays])]
    for samples in given:
        by_frame = samples.ndim == 1 or (samples.ndim == 2 and len(samples) >= samples.shape[1] > 0)
        if samples.dtype.kind != "f" or not by_frame:
            raise UserError(
                "Samples must be floats within ±1, shaped (frames,) or (frames, channels), and "
                f"not {samples.dtype} shaped {samples.shape}."
            )
    corpus = loose_recordings([Path(str(i)) for i in range(len(given))], speaker, text, task)
    return corpus, lambda r: make_sound(given[int(r.recording)], int(rate))


def is_recording(path: Path, has_prompt: bool) -> bool:
    """With a prompt, any file but a manifest goes to the decoder, which judges it by content."""
    suffix = path.suffix.lower()
    listing = path.is_dir() or suffix in {Path(name).suffix for name in ENTRY_FILES}
    return not listing and (has_prompt or suffix in AUDIO_SUFFIXES)


def _decode(recording: Recording) -> Sound:
    return read_sound(recording.path, recording.start, recording.end)
