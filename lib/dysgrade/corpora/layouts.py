"""Find a study's corpus, generating or unpacking it where needed, and read it."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from dysgrade.corpora.records import Corpus
from dysgrade.errors import UserError
from dysgrade.studies.settings import Source


def default_location(source: Source, out: Path) -> Path | None:
    """The study's own path, or its folder under data/ (here, then under --out)."""
    if source.path:
        return Path(source.path)
    for data in (Path("data"), out / "data"):
        if source.folder and (data / source.folder).is_dir():
            return data / source.folder
        if source.reader == "uaspeech" and any((data / "raw").glob("UASpeech*.tgz")):
            return data / "raw"
    return None


def is_generated(source: Source) -> bool:
    return bool(source.demo_words or source.demo_vowels)


def generate(source: Source, folder: Path) -> None:
    """Write the generated corpus into `folder`, which appears only once it is complete."""
    if folder.is_dir():
        return
    print("Generating synthetic speech", flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent, suffix=".partial"))
    try:
        if source.demo_words:
            from dysgrade.corpora.synthetic.demo_words import generate_demo_words

            generate_demo_words(source.demo_words, scratch)
        elif source.demo_vowels:
            from dysgrade.corpora.synthetic.demo_vowels import generate_demo_vowels

            generate_demo_vowels(source.demo_vowels, scratch)
        if not folder.is_dir():  # another run may have been quicker
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def read_corpus(source: Source, path: Path, unpack_to: Path) -> Corpus:
    if not path.exists():
        raise UserError(f"{path} does not exist. Give the corpus with --data, or DATA= for make.")
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    match source.reader:
        case "uaspeech":
            from dysgrade.corpora.published.uaspeech import read_uaspeech

            return read_uaspeech(path, source.microphone, source.release, unpack_to)
        case "torgo":
            from dysgrade.corpora.published.torgo import read_torgo

            return read_torgo(path)
        case "sand":
            from dysgrade.corpora.published.sand import read_sand

            return read_sand(path)
        case "minsk":
            from dysgrade.corpora.published.minsk import read_minsk

            return read_minsk(path)
        case "manifest":
            from dysgrade.corpora.user.manifest import read_manifest
            from dysgrade.corpora.user.one_speaker import check_one_speaker_each
            from dysgrade.corpora.user.session_ids import sessions_note

            corpus = read_manifest(path)
            check_one_speaker_each(corpus.recordings, path)
            return replace(corpus, notes=(*corpus.notes, *sessions_note(corpus.speakers)))


def recognise_layout(path: Path) -> Source:
    """The reader that a folder's or a file's layout calls for."""
    signs = {
        "manifest": ("wav.scp", "manifest.*"),
        "minsk": ("Minsk2020*.csv",),
        "sand": ("**/sand_task*.xlsx",),
        "torgo": ("**/Session*/prompts",),
        "uaspeech": ("*.tgz", "**/*_B[123]_*_M?.wav"),
    }
    found = (name for name, globs in signs.items() if any(any(path.glob(g)) for g in globs))
    reader = "uaspeech" if path.suffix == ".tgz" else next(found, "manifest")
    return Source.model_validate({"reader": reader})
