"""Find the place in the recordings' paths that names the speaker, where no sheet lists them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from dysgrade.corpora.user.drafts import name_words as words
from dysgrade.corpora.user.drafts.filenames import (
    Field,
    Tokens,
    fields,
    names_speech,
    plain_words,
    tokens,
)
from dysgrade.errors import UserError, ask, some

Paths = Mapping[PurePath, list[Field]]


@dataclass(frozen=True)
class Place:
    """What stands at one place of every path that has it."""

    name: str
    found: dict[PurePath, list[Field]]

    @property
    def ids(self) -> dict[PurePath, str]:
        return {file: " ".join(f.text for f in found) for file, found in self.found.items()}

    @property
    def kind(self) -> str:
        """'code' or 'number' where most IDs are one, or else 'word'."""
        kinds = [field.kind for found in self.found.values() for field in found[:1]]
        return next((k for k in ("code", "number") if 2 * kinds.count(k) > len(kinds)), "word")

    @property
    def in_file_name(self) -> bool:
        return self.name.startswith("name")

    @property
    def ends_path(self) -> bool:
        return all(found[0].places[1] == "name-1" for found in self.found.values())

    @property
    def count(self) -> int:
        return len(set(map(tokens, self.ids.values())))


def guess_speakers(files: Sequence[PurePath], at: str = "") -> tuple[dict[PurePath, str], str]:
    """Each file's speaker and the place that names them, which `at` gives if two places could."""
    paths = {file: fields(file) for file in files}
    if at:
        return _one_spelling(_controls_apart(paths, ids_at(paths, at))), at
    candidates = _candidates(paths)
    if not candidates:
        raise ask(
            f"No place in a path such as {files[0]} is surely the speaker. Give a --sheet, or:",
            [choice(place.name, place.ids) for place in _places(paths, every_field=True)],
        )
    place, *rivals = candidates
    if rivals:
        raise ask(
            f"Several places in a path such as {files[0]} could be the speaker. Choose one, or "
            f"join two as in --speaker-at {place.name}+{rivals[0].name}:",
            [choice(other.name, other.ids) for other in candidates],
        )
    return _one_spelling(_apart(paths, place)), place.name


def choice(place: str, ids: Mapping[PurePath, str]) -> tuple[str, str]:
    """The option that takes a place as the speaker, and the speakers that it would give."""
    return f"--speaker-at {place}", some(dict.fromkeys(ids.values()))


def ask_place(question: str, option: str, files: Sequence[PurePath]) -> UserError:
    """An error that offers every place of the paths for an option."""
    places = _places({file: fields(file) for file in files}, every_field=True)
    return ask(question, [(f"{option} {p.name}", choice(p.name, p.ids)[1]) for p in places])


def ids_at(paths: Paths, at: str, option: str = "--speaker-at") -> dict[PurePath, str]:
    """What each path holds at the places that the user names, such as 'folder1+name2'."""
    parts = [_place(paths, name, every_field=True).ids for name in at.lower().split("+")]
    ids = {f: "-".join(p[f] for p in parts) for f in paths if all(f in part for part in parts)}
    if not ids:
        raise ask_place(f"No path has the place '{at}'. Choose:", option, list(paths))
    return ids


def is_personal(field: Field) -> bool:
    """Whether a field is a code that only a person would have, such as P01 or subject3."""
    return field.kind == "code" and tokens(field.text)[0] in {"p", *words.PERSONS, *words.CONTROLS}


def is_control(path: Iterable[Field]) -> bool:
    """Whether fields say that the speaker is a healthy control."""
    said = {word for field in path for word in tokens(field.text)}
    mixed = {"non", "not", "no", "and", "vs", "quality", "patients"}
    return bool(said & words.CONTROLS) and not said & mixed


def in_control_folder(path: Sequence[Field]) -> bool:
    """Whether one of a path's folders holds healthy controls."""
    levels = {field.level for field in path if not field.in_file_name}
    return any(is_control(f for f in path if f.level == level) for level in levels)


def group_of(path: Sequence[Field], own: Sequence[Field]) -> Tokens:
    """The words around an ID that may tell two people with that ID apart, such as a site."""
    group: list[str] = []
    prompt_level = -1
    for field in path[: path.index(own[0])]:
        said = tokens(field.text)
        if _is_speech([field]):
            prompt_level = field.level
        in_prompt = field.level == prompt_level and field.kind == "word"
        if not field.set_aside and said != tokens(own[0].text):
            group += [word for word in said if not in_prompt or word in words.GROUPS]
    if own[0].kind == "number":
        after = [field for field in path[path.index(own[-1]) + 1 :] if field.level == own[0].level]
        group += [word for word in plain_words(after)[:-1] if word in words.GROUPS - {"normal"}]
    elif own[0].kind == "word" and not own[-1].in_file_name:  # Anna Smith/ and Anna Jones/
        after = [f for f in path[path.index(own[-1]) + 1 :] if f.level == own[-1].level]
        group += plain_words(field for field in after if not _is_speech([field]))
    group += [w for w in plain_words(path[path.index(own[-1]) : -1]) if w in words.COMPANIONS]
    ignored = words.FILLER | (words.USUAL_MANNER - {"normal"})
    return tuple(word for word in group if word not in ignored)


def shared_id(
    ids: Mapping[PurePath, str], groups: Mapping[PurePath, Tokens]
) -> tuple[PurePath, PurePath] | None:
    """Two files with one ID in different groups, if there are any."""
    first: dict[Tokens, PurePath] = {}
    for file, name in ids.items():
        if groups[other := first.setdefault(tokens(name), file)] != groups[file]:
            return other, file
    return None


def _place(paths: Paths, name: str, every_field: bool = False) -> Place:
    found = {}
    for file, path in paths.items():
        here = [field for field in path if name in field.places]
        if name == "code":
            here = [field for field in path if field.kind == "code"][:1]
        kept = [field for field in here if not field.set_aside]
        if every_field:
            found[file] = kept or here
        elif not all(map(_names_nobody, kept)):
            found[file] = [field for field in kept if field.kind == "code"] or kept
    place = Place(name, {file: here for file, here in found.items() if here})
    if every_field or place.kind == "word":
        return place
    return Place(name, {f: here for f, here in place.found.items() if not _is_speech(here)})


def _names_nobody(field: Field) -> bool:
    return field.kind == "group" or field.text.lower() in words.FILLER | words.GROUPS


def _is_speech(found: list[Field]) -> bool:
    return found[0].kind == "word" and names_speech(plain_words(found))


def _places(paths: Paths, every_field: bool = False) -> list[Place]:
    """The places that most paths have, from left to right."""
    names = {field.places[0] for path in paths.values() for field in path}
    ordered = sorted(names, key=lambda name: (name.startswith("name"), len(name), name))
    last = _place(paths, "folder-1", every_field)  # the speakers' folders may lie at any depth
    places = [_place(paths, name, every_field) for name in ordered]
    places = [last if p.found and p.found.items() < last.found.items() else p for p in places]
    return list({p.name: p for p in places if 2 * len(p.found) > len(paths)}.values())


def _candidates(paths: Paths) -> list[Place]:
    """The places that could be the speaker, less those that a surer one rules out."""
    every = _places(paths)
    speech = [place for place in every if _holds_speech(place)]
    if speech and speech[0].in_file_name:  # the words that follow go on with the prompt
        later = every[every.index(speech[0]) + 1 :]
        speech += [p for p in later if p.kind == "word" and len(p.found) < len(paths)]
    places = _with_moving_code(paths, [place for place in every if place not in speech])
    varying = [place for place in places if place.count > 1]
    # A place that changes only with the prompt numbers the prompts.
    unlike = [place for place in varying if not any(_alike(place, said) for said in speech)]
    codes = [place for place in places if place.kind == "code"]
    if codes and all(place.count == 1 for place in codes):  # one speaker, or a study's own code
        return codes[:1] + [p for p in unlike if not p.ends_path or p.kind == "number"]
    if not (varying := unlike or varying):
        return places[:1]
    best = min(varying, key=lambda place: ("code", "number", "word").index(place.kind))
    if best.kind == "word" and best.in_file_name and not speech and len(varying) == 1:
        return []  # spoon.wav and fork.wav
    last_words = [place for place in every if place in speech or place.kind == "word"][-1:]
    personal = any(is_personal(found[0]) for found in best.found.values())

    def is_rival(place: Place) -> bool:
        if _alike(place, best):
            return False
        if place.kind == best.kind:
            takes = place.kind == "number" and _counts_takes(place, best)
            return not takes or _numbers_words(best, every)
        if varying.index(place) < varying.index(best):
            # An ID that no two files share may only number the files.
            return "number" in (best.kind, place.kind) or best.count == len(best.found)
        if place.kind == "number":  # S1_04_water.wav, but not P1_04_water.wav or S1_water_04.wav
            return not (personal or place.ends_path or _numbers_words(place, every))
        # The last words are the prompt, but those before them may be a name: 1/anna_water.wav.
        if place.kind != "word" or len(place.found) < len(paths):
            return False
        if place in last_words:
            return _numbers_words(best, every)
        return not personal

    return [place for place in varying if place is best or is_rival(place)]


def _numbers_words(place: Place, every: list[Place]) -> bool:
    """Whether a number goes with one word, which may as well be a prompt as a name."""
    return place.kind == "number" and any(p.kind == "word" and _alike(p, place) for p in every)


def _holds_speech(place: Place) -> bool:
    said = {tuple(plain_words(found)) for found in place.found.values()}
    return place.kind == "word" and any(map(names_speech, said))


def _with_moving_code(paths: Paths, places: list[Place]) -> list[Place]:
    """One place for a code that stands now here and now there, as in P1_a.wav and P2/a.wav."""
    codes = {file: [f for f in path if f.kind == "code"] for file, path in paths.items()}
    if any(len({tokens(field.text) for field in found}) > 1 for found in codes.values()):
        return places
    moving = _place(paths, "code")
    covered = any(p.kind == "code" and p.found.items() >= moving.found.items() for p in places)
    if covered or 2 * len(moving.found) <= len(paths):
        return places
    return [moving, *(place for place in places if place.kind != "code")]


def _alike(one: Place, other: Place) -> bool:
    """Whether two places part the files in the same way."""
    ids, others = one.ids, other.ids
    pairs = {(tokens(ids[file]), tokens(others.get(file, ""))) for file in ids}
    return len(pairs) == one.count == other.count


def _counts_takes(place: Place, speaker: Place) -> bool:
    """Whether a place is the small number that ends 07_water_2.wav or 007/2.wav."""
    small = all(len(name) == 1 for name in place.ids.values())
    return place.ends_path and small and all(len(name) > 1 for name in speaker.ids.values())


def _apart(paths: Paths, place: Place) -> dict[PurePath, str]:
    """The IDs, with the controls' kept apart from the patients'. Other groups must not share."""
    ids = _controls_apart(paths, place.ids)
    groups = {file: group_of(paths[file], found) for file, found in place.found.items()}
    if pair := shared_id(ids, groups):
        one, other = ({f.places[0]: tokens(f.text) for f in reversed(paths[p])} for p in pair)
        differing = [name for name in reversed(one) if one[name] != other.get(name)]
        options = [place.name, *(at for n in differing[:1] for at in (f"{n}+{place.name}", n))]
        raise ask(
            f"{pair[0]} and {pair[1]} could be one speaker or two. Choose:",
            [choice(at, ids_at(paths, at)) for at in options],
        )
    return ids


def _controls_apart(paths: Paths, ids: dict[PurePath, str]) -> dict[PurePath, str]:
    controls = {file: ("control",) * in_control_folder(paths[file]) for file in ids}
    if not shared_id(ids, controls):
        return ids
    return {file: "-".join((*controls[file], name)) for file, name in ids.items()}


def _one_spelling(ids: Mapping[PurePath, str]) -> dict[PurePath, str]:
    spellings: dict[Tokens, list[str]] = defaultdict(list)
    for name in ids.values():
        spellings[tokens(name)].append(name)
    return {file: spellings[tokens(name)][0] for file, name in ids.items()}
