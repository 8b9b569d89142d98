"""Split a recording's path into fields, and guess what is said. Only drafts rely on this."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

from dysgrade.corpora.folders import casefolded
from dysgrade.corpora.user.drafts import name_words as words

Tokens = tuple[str, ...]
# A date is a visit, P01 is a code, and site2 and ALS2024 are groups.
Kind = Literal["visit", "take", "group", "code", "number", "word"]

LETTERS = r"[^\W\d_]"
SET_ASIDE: tuple[tuple[Kind, Sequence[str]], ...] = (
    ("visit", words.DATES),
    ("visit", words.VISITS),
    ("take", words.TAKES),
)


@dataclass(frozen=True)
class Field:
    """One piece of a folder's or a file's name."""

    text: str
    kind: Kind
    level: int  # which name of the path, from 0
    places: tuple[str, str]  # as --speaker-at calls it, counted from the start and from the end

    @property
    def in_file_name(self) -> bool:
        return self.places[0].startswith("name")

    @property
    def set_aside(self) -> bool:
        return self.kind in ("visit", "take")


@lru_cache(maxsize=100_000)
def tokens(name: str) -> Tokens:
    """Runs of letters and of digits, so that P-007, p007 and P7 are equal."""
    plain = casefolded(name).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    runs = re.findall(rf"{LETTERS}+(?:'{LETTERS}+)?|\d+", plain)
    return tuple(run.lstrip("0") or "0" for run in runs)


def fields(file: PurePath) -> list[Field]:
    """The fields of a path's folders and of its file name, in order."""
    folders = file.parts[:-1]
    found = []
    for level, folder in enumerate(folders):
        places = f"folder{level + 1}", f"folder-{len(folders) - level}"
        if _in_dated_folders(folders, level):
            found.append(Field(folder, "visit", level, places))
        else:
            found += [Field(text, kind, level, places) for text, kind in name_pieces(folder)]
    pieces = name_pieces(file.stem)
    return found + [
        Field(text, kind, len(folders), (f"name{i + 1}", f"name-{len(pieces) - i}"))
        for i, (text, kind) in enumerate(pieces)
    ]


def _in_dated_folders(folders: Sequence[str], level: int) -> bool:
    """Whether a folder is the month or the day of 2024/03/04."""
    runs = ("/".join(folders[start : start + 3]) for start in (level - 1, level - 2) if start >= 0)
    return any(re.fullmatch(r"20[1-3]\d/(0\d|1[0-2])/[0-3]\d", run) for run in runs)


@lru_cache(maxsize=100_000)
def name_pieces(name: str) -> Sequence[tuple[str, Kind]]:
    """A folder's or a file's name, as its pieces and their kinds."""
    name = rest = unicodedata.normalize("NFC", name)
    found: list[tuple[int, str, Kind]] = []
    for kind, patterns in SET_ASIDE:
        for pattern in patterns:
            # Letters may follow an ID's digits at once, as in P01V2.
            whole = rf"(?:(?<![^\W_])|(?<=\d)(?=\D))(?:{pattern})(?![^\W_])"
            for match in re.finditer(whole, rest, re.IGNORECASE):
                found.append((match.start(), match[0], kind))
                rest = rest[: match.start()] + "/" * len(match[0]) + rest[match.end() :]
    prefixes = "|".join(sorted(words.PERSONS | words.GROUPS))
    spaced_code = rf"(?:(?i:{prefixes}|[b-df-hj-np-y])[-_ ]|[A-Z]{{2,4}}-)\d+(?![^\W_])"
    for match in re.finditer(rf"{spaced_code}|[^\W_]+(?:['\u2019][^\W_]+)?", rest):
        found += [(match.start(), text, _kind(text)) for text in _unglued(match[0])]
    return [(text, kind) for _, text, kind in sorted(found, key=lambda piece: piece[0])]


def _unglued(text: str) -> Iterator[str]:
    """P01water and water2 are two fields each. P01 and a3f9 are one."""
    match = re.fullmatch(rf"({LETTERS}*?)([A-Z]*)(\d+)({LETTERS}+\d*|)", text)
    if not match:
        yield text
        return
    word, capitals, number, tail = match.groups()
    prefix = (word + capitals).lower()
    letters = tail.rstrip("0123456789")
    if (
        tail
        and len(letters) < 3
        and not (len(tail) - len(letters) < 2 and _task([letters.lower()]))
    ):
        yield text
        return
    if len(number) == 1 and (word or len(prefix) > 1) and _task([prefix]):
        yield from (word + capitals, number)
    elif (len(word) > 3 or prefix in words.EVERYDAY) and prefix not in words.PERSONS | words.GROUPS:
        yield from (word, capitals + number)
    else:
        yield word + capitals + number
    if tail:
        yield from _unglued(tail)


def _kind(text: str) -> Kind:
    if re.fullmatch(rf"(?i)({'|'.join(words.SITES)})[-_ ]?\d+|{LETTERS}{{3,}}20[1-3]\d", text):
        return "group"
    return "number" if text.isdigit() else "code" if re.search(r"\d", text) else "word"


def plain_words(path: Iterable[Field]) -> list[str]:
    """The fields that are words, in lower case."""
    return [word for field in path if field.kind == "word" for word in tokens(field.text)]


def names_speech(said: Sequence[str]) -> bool:
    """Whether words are surely a task or a prompt, and no person or group."""
    return bool(_task(said) or set(said) & (words.EXERCISES | words.EVERYDAY | words.OTHER_MANNER))


def _task(said: Sequence[str]) -> str:
    sounds = "".join(word for word in said if word not in words.FILLER | words.USUAL_MANNER)
    if not sounds:
        return "a" if "mpt" in said or len(words.LONGEST_VOWEL.intersection(said)) > 1 else ""
    match = re.fullmatch(words.TASK_SPELLING, sounds)
    return (match and match.lastgroup) or ""


def unspoken_words(speakers: Mapping[PurePath, str]) -> dict[str, set[str]]:
    """The words in all of a speaker's file names that nobody says: a surname, or a study's name."""
    names: dict[str, list[set[str]]] = defaultdict(list)
    capitalised, before_id = set(), set()
    for file, speaker in speakers.items():
        name = [field for field in fields(file) if field.in_file_name]
        rest = _without(speaker, name)
        names[speaker].append(set(plain_words(rest)) - words.FILLER)
        capitalised |= set(plain_words(field for field in rest if field.text[0].isupper()))
        own = [i for i, field in enumerate(name) if field not in rest]
        if own and _trimmed(plain_words(name[own[-1] + 1 :])):
            before_id |= set(plain_words(name[: own[0]]))
    users = Counter(word for said in names.values() for word in set().union(*said))
    unspoken = {}
    for speaker, said in names.items():
        always = set.intersection(*said)
        varied = any(one != always for one in said)
        # Most speakers share the 'say' of 'say heed' and 'say hid'.
        apart = {w for w in always if 2 * users[w] <= len(names) or w in before_id}
        found = {w for w in apart if (varied or w in capitalised) and not names_speech([w])}
        unspoken[speaker] = found if all(one - found for one in said) else set()
    return unspoken


def guess_speech(file: PurePath, speaker: str, unspoken: Collection[str] = ()) -> tuple[str, str]:
    """The text or the task in a file's name or, failing that, in its folder's."""
    path, depth = fields(file), len(file.parts) - 1
    name, folder = (
        _spoken(_without(speaker, [field for field in path if field.level == level]))
        for level in (depth, depth - 1)
    )
    for said in ([word for word in name if word not in unspoken], folder):
        if task := _task(said) or _task([word for word in said if word not in words.GROUPS]):
            return "", task
        if said := _trimmed(said):
            unscripted = words.EXERCISES.intersection(folder) - {"reading", "read", "text"}
            return ("" if unscripted or _is_title(said) else " ".join(said)), ""
    return "", ""


def _without(speaker: str, name: list[Field]) -> list[Field]:
    """A name's fields but for the longest run that is part of the speaker's ID."""
    own = f" {' '.join(tokens(speaker))} "
    runs = [
        (len(run), -start, end)
        for start in range(len(name))
        for end in range(start + 1, min(len(name), start + own.count(" ")) + 1)
        if f" {(run := ' '.join(tokens(' '.join(f.text for f in name[start:end]))))} " in own
        and (len(run) > 1 or run == own.strip())  # the vowel in A01/a.wav is no part of the ID
    ]
    _, start, end = max(runs, default=(0, 0, 0))
    return name[:-start] + name[end:]


def _spoken(name: list[Field]) -> list[str]:
    """A name's words, with what stands among them in 'I have 2 cats' and 'the post office'."""
    real = [i for i, field in enumerate(name) if _trimmed(plain_words([field]))] or [0]
    return [
        word
        for i, field in enumerate(name)
        if field.kind == "word"
        or (real[0] < i < real[-1] and (field.text.isalpha() or field.kind == "number"))
        for word in tokens(field.text)
    ]


def _trimmed(said: list[str]) -> list[str]:
    kept = [i for i, word in enumerate(said) if word not in words.FILLER | words.GROUPS]
    return said[kept[0] : kept[-1] + 1] if kept else []


def _is_title(said: list[str]) -> bool:
    """Whether words name an exercise, such as 'rainbow passage', 'loud a' or 'MPT s'."""
    sounds = [word for word in said if word not in words.OTHER_MANNER | words.USUAL_MANNER]
    return bool(
        re.fullmatch(r"([b-z])\1*|sz", "".join(sounds))
        or _task(sounds)
        or re.search(r"passage|^(the )?north wind|^days of|^months of|^mpt", " ".join(said))
        or (len(said) <= 3 and words.EXERCISES.intersection(said))
    )
