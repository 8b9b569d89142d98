"""TORGO: words and sentences from two microphones, with MixGoP's three severity classes."""

import re
from collections import Counter
from pathlib import Path

from dysgrade.corpora.folders import casefolded, walk
from dysgrade.corpora.records import Corpus, Exclusion, Recording, Speaker, Visit, with_recordings
from dysgrade.errors import UserError, some

SEVERITIES = {
    "mild": ("F03", "F04", "M03"),
    "moderate": ("F01", "M05"),
    "severe": ("M01", "M02", "M04"),
}
CONTROLS = ("FC01", "FC02", "FC03", "MC01", "MC02", "MC03", "MC04")
SPEAKERS = {name: Speaker(name, control=True, sex=name[0].lower()) for name in CONTROLS} | {
    name: Speaker(name, (Visit(label),), sex=name[0].lower())
    for label, names in SEVERITIES.items()
    for name in names
}
MICROPHONES = ("wav_arraymic", "wav_headmic")
SUFFIXES = {"prompts": (".txt",), **dict.fromkeys(MICROPHONES, (".wav", ".flac"))}

Take = tuple[str, str, str]  # speaker, session, number


def read_torgo(path: Path) -> Corpus:
    """Every recording of a written prompt. Both microphones' files share their `take`."""
    root = path.absolute()
    takes = _takes(root)
    if not any(kind in MICROPHONES for files in takes.values() for kind in files):
        raise UserError(
            f"{path} holds no recordings such as F01/Session1/wav_headMic/0001.wav. "
            "Unpack TORGO's archives F, FC, M and MC, and give their folder."
        )
    recordings, exclusions = [], []
    for take, files in sorted(takes.items()):
        speaker, name = take[0], "/".join(take)
        audio = {kind: files[kind] for kind in MICROPHONES if kind in files}
        written = _written(files.get("prompts"))
        text = " ".join(re.sub(r"\[[^\]]*\]?", " ", written).split())
        if not audio:
            exclusions.append(Exclusion(files["prompts"], "missing: no audio of it", speaker))
        elif reason := _unusable(speaker, written, text):
            exclusions += [Exclusion(file, reason, speaker) for file in audio.values()]
        else:
            # A hint tells homographs apart, as in "tear [as in tear up that paper]".
            prompt = casefolded(written) if text != written else ""
            recordings += [
                Recording(f"{name}/{kind[4:-3]}", file, speaker, text, prompt=prompt, take=name)
                for kind, file in audio.items()
            ]
    present = sorted({speaker for speaker, _, _ in takes} & SPEAKERS.keys())
    speakers = with_recordings((SPEAKERS[name] for name in present), recordings)
    notes = _notes(recordings, present)
    return Corpus(root, speakers, tuple(exclusions), tuple(SEVERITIES), notes)


def _takes(root: Path) -> dict[Take, dict[str, Path]]:
    """Each take's prompt and microphone files, any of which may be absent."""
    takes: dict[Take, dict[str, Path]] = {}
    for folder, names in walk(root):
        kind, session = folder.name.lower(), folder.parent
        if kind not in SUFFIXES or not session.name.lower().startswith("session"):
            continue
        for file in (folder / name for name in names if name.lower().endswith(SUFFIXES[kind])):
            files = takes.setdefault((session.parent.name.upper(), session.name, file.stem), {})
            if files.setdefault(kind, file) is not file:
                raise UserError(f"{files[kind]} and {file} are the same file. Remove one copy.")
    return takes


def _written(prompt: Path | None) -> str:
    return " ".join(prompt.read_text("utf-8-sig", errors="replace").split()) if prompt else ""


def _unusable(speaker: str, written: str, text: str) -> str:
    if speaker not in SPEAKERS:
        return "unknown speaker: not one of TORGO's 15"
    if not written:
        return "no prompt: its file is missing or empty"
    if "input/images" in written or written.lower().endswith(".jpg"):
        return "no prompt: a picture is described"
    if text.lower() == "xxx":
        return "no prompt: marked xxx"
    if not any(map(str.isalnum, text)):
        return "no prompt: an instruction in brackets"
    return ""


def _notes(recordings: list[Recording], present: list[str]) -> tuple[str, ...]:
    microphones = Counter(Counter(recording.take for recording in recordings).values())
    notes = [f"{microphones[2]} takes have both microphones and {microphones[1]} have one."]
    notes.append("A take counts once: by its array microphone, or else by its head microphone.")
    if absent := sorted(SPEAKERS.keys() - set(present)):
        notes.append(f"{len(absent)} of the 15 speakers have no files: {some(absent)}.")
    return tuple(notes)
