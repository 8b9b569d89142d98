"""UA-Speech, from its .tgz archives or from an unpacked folder of any release."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from dysgrade.corpora.folders import walk
from dysgrade.corpora.records import (
    GENERATED_MARKER,
    Corpus,
    Exclusion,
    Recording,
    Speaker,
    Visit,
    with_recordings,
)
from dysgrade.errors import UserError, some

CLASSES = ("Very Low", "Low", "Mid", "High")  # of intelligibility: the first is the most severe
# Per cent of words that listeners understood. docs/corpora.md gives the source.
LISTENER_SCORES = {
    "Very Low": {"M04": 2.0, "F03": 6.0, "M12": 7.4, "M01": 15.0},
    "Low": {"M07": 28.0, "F02": 29.0, "M16": 43.0},
    "Mid": {"M05": 58.0, "F04": 62.0, "M11": 62.0},
    "High": {"M09": 86.0, "M14": 90.4, "M08": 93.0, "M10": 93.0, "F05": 95.0},
}
CONTROLS = (
    "CF02", "CF03", "CF04", "CF05",
    "CM01", "CM04", "CM05", "CM06", "CM08", "CM09", "CM10", "CM12", "CM13",
)  # fmt: skip
SPEAKERS = {name: Speaker(name, control=True, sex=name[1].lower()) for name in CONTROLS} | {
    name: Speaker(name, (Visit(label, score),), sex=name[0].lower())
    for label, scores in LISTENER_SCORES.items()
    for name, score in scores.items()
}
RELEASES = ("original", "normalized", "noisereduce")


@dataclass
class _Files:
    audio: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))  # by release
    transcripts: list[Path] = field(default_factory=list)
    archives: list[Path] = field(default_factory=list)
    markers: list[Path] = field(default_factory=list)


def read_uaspeech(path: Path, microphone: str, release: str, unpack_to: Path) -> Corpus:
    """One microphone's recordings. An unpacked copy is preferred to archives beside it."""
    microphone, root = microphone.upper(), path.absolute()
    if not re.fullmatch("M[1-8]", microphone):
        raise UserError(f"corpus.microphone must be one of M1 to M8, not '{microphone}'.")
    if release not in ("", *RELEASES):
        raise UserError(f"corpus.release must be one of {some(RELEASES)}, not '{release}'.")
    if not root.exists():
        raise UserError(f"{path} does not exist. Give UA-Speech's folder or that of its archives.")
    files = _scan(root, microphone) if root.is_dir() else _Files(archives=[root])
    if files.archives and not files.audio:
        root = _unpack(files.archives, microphone, release, unpack_to)
        files = _scan(root, microphone)
    if not files.audio:
        raise UserError(
            f"{path} holds no UASpeech*.tgz archive or folder with recordings such as "
            f"F02_B1_C10_{microphone}.wav. Check the path and corpus.microphone."
        )
    audio = files.audio[_choose(files.audio, release, path)]
    root = next((m.parent for m in files.markers if m.parent in audio[0].parents), root)
    return _corpus(root, audio, _words(files.transcripts, microphone, path))


def _is_audio(name: str, microphone: str) -> bool:
    stem, _, suffix = name.upper().rpartition(".")
    tokens = stem.split("_")
    return suffix in ("WAV", "FLAC") and len(tokens) >= 4 and tokens[-1] == microphone


def _is_transcript(name: str) -> bool:
    return name.lower().endswith("_word.mlf")  # M16 also has an MLF of phones


def _release(names: Iterable[str]) -> str:
    """The older layout names no release."""
    return next((name for name in reversed(list(names)) if name in RELEASES), "")


def _scan(root: Path, microphone: str) -> _Files:
    files = _Files()
    for folder, names in walk(root):
        release = _release(folder.parts[-3:])
        for name in names:
            if _is_audio(name, microphone):
                files.audio[release].append(folder / name)
            elif _is_transcript(name):
                files.transcripts.append(folder / name)
            elif name == GENERATED_MARKER:
                files.markers.append(folder / name)
            elif name.endswith((".tgz", ".tar.gz")) and "uaspeech" in name.lower():
                files.archives.append(folder / name)
    return files


def _choose(found: Iterable[str], release: str, path: Path) -> str:
    found = sorted(found)
    if release and release in found:
        return release
    if found == [""] or (len(found) == 1 and not release):
        return found[0]
    names = some(name or "an unnamed one" for name in found)
    problem = f"lacks the release '{release}' and has" if release else "mixes audio releases:"
    raise UserError(f"{path} {problem} {names}. Name one, as in --set corpus.release={found[-1]}.")


def _unpack(archives: list[Path], microphone: str, release: str, store: Path) -> Path:
    from dysgrade.corpora.published.unpack import unpack

    releases = {archive: _release(re.split("[_.]", archive.name)) for archive in archives}
    if named := set(releases.values()) - {""}:
        chosen = _choose(named, release, archives[0].parent)
        archives = [archive for archive in archives if releases[archive] in ("", chosen)]

    def wanted(member: PurePosixPath) -> bool:
        in_release = not release or _release(member.parts) in ("", release)
        used = _is_transcript(member.name) or (in_release and _is_audio(member.name, microphone))
        return used and not member.name.startswith(".")

    return unpack(archives, wanted, f"uaspeech-{microphone}-{release or 'any'}", store)


def _words(transcripts: list[Path], microphone: str, path: Path) -> dict[str, str]:
    """The prompted word of each file's stem."""
    if not transcripts:
        raise UserError(
            f"{path} has no *_word.mlf files, which hold the prompts. "
            "Give the folder that holds both audio/ and mlf/."
        )
    entry = re.compile(rf'/(\w+_{microphone})\.lab"\s+([^\s."][^\n]*)')
    return {
        stem.upper(): word.strip()
        for transcript in transcripts
        for stem, word in entry.findall(transcript.read_text("utf-8", errors="replace"))
    }


def _prompt(stem: str) -> str:
    """The block and the code, which name the same word for every speaker."""
    return "_".join(stem.split("_")[1:-1])


def _corpus(root: Path, audio: list[Path], words: dict[str, str]) -> Corpus:
    by_prompt = {_prompt(stem): word for stem, word in words.items()}
    paths: dict[str, Path] = {}
    recordings, exclusions = [], []
    for path in audio:
        stem = path.stem.upper()
        if paths.setdefault(stem, path) is not path:
            raise UserError(f"{paths[stem]} and {path} are the same recording. Remove one copy.")
        speaker, prompt = stem.partition("_")[0], _prompt(stem)
        if speaker not in SPEAKERS:
            exclusions.append(Exclusion(path, "unknown speaker: not one of UA-Speech's 28"))
        elif word := words.get(stem) or by_prompt.get(prompt):
            recordings.append(Recording(stem, path, speaker, word, prompt=prompt))
        else:
            exclusions.append(Exclusion(path, "no prompt: not in the MLF files", speaker))
    recordings.sort(key=lambda recording: recording.recording)
    beside = {s: path for stem, path in paths.items() if (s := stem.partition("_")[0]) in SPEAKERS}
    exclusions += [
        Exclusion(beside[s].with_name(f"{stem}.wav"), "missing: only in the MLF files", s)
        for stem in sorted(words.keys() - paths.keys())
        if (s := stem.partition("_")[0]) in beside
    ]
    absent = sorted(SPEAKERS.keys() - beside.keys())
    notes = (f"{len(absent)} of the 28 speakers have no audio: {some(absent)}.",) if absent else ()
    speakers = with_recordings((SPEAKERS[name] for name in sorted(beside)), recordings)
    return Corpus(root, speakers, tuple(exclusions), CLASSES, notes)
