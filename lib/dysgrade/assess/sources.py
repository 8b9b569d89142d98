"""Turn the files or arrays that a user gives into a corpus, and a way to hear its recordings."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from dysgrade.audio.sound import Sound, make_sound, read_sound
from dysgrade.corpora.records import Corpus, Recording
from dysgrade.corpora.user.drafts.draft import AUDIO_SUFFIXES
from dysgrade.corpora.user.manifest import ENTRY_FILES, read_manifest
from dysgrade.corpora.user.new_speakers import Each, loose_recordings
from dysgrade.errors import UserError

Location = str | Path
Decoder = Callable[[Recording], Sound]


def from_files(
    source: Location | Sequence[Location],
    speaker: Each,
    text: Each,
    task: Each,
    start: float | None,
    end: float | None,
) -> tuple[Corpus, Decoder]:
    """The corpus of a manifest, a Kaldi folder or audio files, and its decoder."""
    alone = isinstance(source, Location)
    paths = [Path(p).expanduser() for p in ([source] if isinstance(source, Location) else source)]
    if alone and not paths[0].exists():
        raise UserError(
            f"{paths[0]} does not exist. Give a manifest, a Kaldi folder or a recording."
        )
    if not alone or is_recording(paths[0], bool(text or task)):
        speaker = speaker or (paths[0].stem if alone else "speaker")
        corpus = loose_recordings(paths, speaker, text, task, start, end)
    elif text or task or speaker or start is not None or end is not None:
        raise UserError(
            "--text, --task, --start and --end describe one recording, which needs one of the "
            "first two. A manifest gives them as columns."
        )
    else:
        corpus = read_manifest(paths[0])
    return corpus, lambda r: read_sound(r.path, r.start, r.end)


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
