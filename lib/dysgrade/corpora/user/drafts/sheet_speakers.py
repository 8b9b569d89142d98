"""Find the IDs of a sheet of patients in the recordings' paths."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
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
from dysgrade.corpora.user.drafts.path_speakers import (
    Paths,
    choice,
    group_of,
    ids_at,
    in_control_folder,
    is_control,
    is_personal,
    shared_id,
)
from dysgrade.errors import UserError, ask, some

MOST_GROUPS = 4  # more folders than this, each with the same IDs, are prompts


@dataclass(frozen=True)
class Mention:
    """One of the sheet's IDs in a path."""

    patient: str
    own: tuple[Field, ...]
    prefix: Tokens = ()  # the P of P01, where the sheet has only the number

    @property
    def sure(self) -> bool:
        """Whether it must be an ID: a bare number may count takes, and a letter may be a vowel."""
        name = "".join(tokens(self.patient))
        return not self.prefix and not name.isdigit() and len(name) > 1


Matches = dict[PurePath, Mention]


def mentions(paths: Paths, ids: Iterable[str]) -> dict[PurePath, list[Mention]]:
    """The IDs in each path that has any. No part of a date, a visit or a take is one."""
    known = _by_tokens(ids)
    longest = max(map(len, known), default=0)
    found = {file: list(_mentions(path, known, longest)) for file, path in paths.items()}
    return {file: some_ids for file, some_ids in found.items() if some_ids}


def match_speakers(
    files: Sequence[PurePath],
    ids: Iterable[str],
    *,
    healthy: Collection[str] = (),
    at: str = "",
    group: str = "",
) -> dict[PurePath, str]:
    """The one ID in each path. A path that holds none, or two, is left out.

    A file among controls goes only to a `healthy` ID. `at` names the ID's place where two could
    be it, and `group` the files that the sheet is about where several groups share IDs.
    """
    paths = {file: fields(file) for file in files}
    matches = _at(paths, list(ids), at) if at else _surest(paths, mentions(paths, ids))
    matches = _without_strangers(paths, matches, healthy)
    groups = {f: group_of(paths[f], m.own) + _prefix(m) for f, m in matches.items()}
    if at:  # the other numbers are those that the user has just ruled out
        groups = {file: tuple(w for w in g if not g[0].isdigit()) for file, g in groups.items()}
    if group:
        chosen = {f: m for f, m in matches.items() if groups[f] == tokens(group)}
        if not chosen and tokens(group) != ("all",):
            raise _which_group(f"No files are in the group '{group}'.", groups)
        matches = chosen or matches
    else:
        _check_one_person_each(paths, matches, groups)
    return {file: match.patient for file, match in matches.items()}


def _by_tokens(ids: Iterable[str]) -> dict[Tokens, list[str]]:
    known: dict[Tokens, list[str]] = defaultdict(list)
    for name in dict.fromkeys(ids):
        known[tokens(name)].append(name)
    return {key: names for key, names in known.items() if key}


def _mentions(
    path: Sequence[Field], known: Mapping[Tokens, list[str]], longest: int
) -> Iterator[Mention]:
    start = 0
    while start < len(path):
        runs = (tuple(path[start : start + n]) for n in range(longest, 0, -1))
        found = next(filter(None, (_mention(run, known) for run in runs)), None)
        if found:
            yield found
        start += len(found.own) if found else 1


def _mention(own: tuple[Field, ...], known: Mapping[Tokens, list[str]]) -> Mention | None:
    text = " ".join(field.text for field in own)
    key, prefix = tokens(text), Tokens()
    if key not in known and own[0].kind == "code" and not key[0].isdigit():
        prefix, key = key[:1], key[1:]
    names = known.get(key, [])
    if own[0].set_aside and text.strip("()").isdigit() and len(text) < 4:  # (2), or a day
        return None
    if len(own) > 1 and key[:-1] in known and len(key[-1]) == 1 and key[-1].isalpha():
        return None  # 1_a.wav is a vowel of patient 1, even if there is a patient 1A
    if len(names) > 1:  # 007 and 7
        names = [name for name in names if name == text]
    return Mention(names[0], own, prefix) if names else None


def _at(paths: Paths, ids: Sequence[str], at: str) -> Matches:
    """The IDs that start at a place, or that are all of several places joined."""
    texts, names = ids_at(paths, at), at.lower().split("+")
    if len(names) == 1 and names != ["code"]:
        return _by_place(mentions(paths, ids)).get(names[0], {})
    known, matches = _by_tokens(ids), {}
    for file, text in texts.items():
        own = tuple(f for f in paths[file] if set(names) & {*f.places, f.kind})
        if len(patients := known.get(tokens(text), [])) == 1:
            matches[file] = Mention(patients[0], own)
    return matches


def _by_place(found: Mapping[PurePath, list[Mention]]) -> dict[str, Matches]:
    places: dict[str, dict[PurePath, list[Mention]]] = defaultdict(lambda: defaultdict(list))
    for end in (0, 1):
        for file, some_ids in found.items():
            for mention in some_ids:
                places[mention.own[0].places[end]][file].append(mention)
    return {place: _single(here) for place, here in places.items()}


def _single(found: Mapping[PurePath, list[Mention]]) -> Matches:
    return {file: ms[0] for file, ms in found.items() if len({m.patient for m in ms}) == 1}


def _patients(matches: Matches) -> dict[PurePath, str]:
    return {file: match.patient for file, match in matches.items()}


def _surest(paths: Paths, found: Mapping[PurePath, list[Mention]]) -> Matches:
    sure = {file: [m for m in some_ids if m.sure] for file, some_ids in found.items()}
    if 2 * len(matches := _single(sure)) > sum(map(bool, sure.values())):
        return matches | _numbered(paths, {f: ms for f, ms in found.items() if not sure[f]})
    return _numbered(paths, found)


def _numbered(paths: Paths, found: Mapping[PurePath, list[Mention]]) -> Matches:
    """The IDs at the one place that can be the speaker's."""
    likely = {
        file: [m for m in ms if not _follows_speaker(paths[file], m)] for file, ms in found.items()
    }
    places: dict[str, Matches] = {}
    for name, matches in sorted(_by_place(likely).items(), key=lambda place: -len(place[1])):
        if matches and not any(matches.items() <= kept.items() for kept in places.values()):
            places[name] = matches
    places = {
        name: matches
        for name, matches in places.items()
        if not any(_counts_takes(paths, matches, other) for other in places.values())
    }
    merged: Matches = {}
    for matches in places.values():
        agreed = [merged[f].patient == m.patient for f, m in matches.items() if f in merged]
        bare = any(match.own[0].kind == "number" for match in matches.values())
        if not all(agreed) or (
            merged and not agreed and bare and not _lead(paths, merged | matches)
        ):
            raise ask(
                f"The sheet's IDs stand at several places in a path such as {next(iter(matches))}. "
                "Choose the speaker's:",
                [choice(name, _patients(other)) for name, other in places.items()],
            )
        merged = matches | merged
    return merged


def _follows_speaker(path: Sequence[Field], mention: Mention) -> bool:
    """In P07_water_1.wav the speaker is P07, whether or not the sheet has them."""
    first = mention.own[0]
    codes = [field for field in path[: path.index(first)] if field.kind == "code"]
    return first.kind == "number" and any(is_personal(c) or first == path[-1] for c in codes)


def _leads(paths: Paths, file: PurePath, mention: Mention) -> bool:
    """Whether no other number or code comes before an ID."""
    path = paths[file]
    return all(f.kind not in ("code", "number") for f in path[: path.index(mention.own[0])])


def _lead(paths: Paths, matches: Matches) -> bool:
    """Whether every ID leads its path and none ends it, as the number of a take would."""
    return all(_leads(paths, f, m) and m.own[-1] != paths[f][-1] for f, m in matches.items())


def _counts_takes(paths: Paths, place: Matches, speaker: Matches) -> bool:
    """Whether `place` is the small number that ends 07_water_2.wav, and `speaker` the 07."""
    if not all(m.own[0] == paths[f][-1] and len(m.own[0].text) == 1 for f, m in place.items()):
        return False
    if not _lead(paths, speaker):
        return False
    said = {(m.patient, *plain_words(paths[file])) for file, m in speaker.items()}
    takes, patients = (set(_patients(matches).values()) for matches in (place, speaker))
    if len(said) == len(patients) == len({key[1:] for key in said}) > 1:
        return False  # the first number goes with the prompt, so it may count the prompts
    padded = all(len(m.patient) > 1 and m.own[0].text == m.patient for m in speaker.values())
    after_prompt = all(paths[file][-2].kind == "word" for file in place if len(paths[file]) > 1)
    return padded or (after_prompt and len(patients) > len(takes))


def _among_controls(path: Sequence[Field], match: Mention) -> bool:
    name = [f for f in path[: path.index(match.own[0]) + 1] if f.in_file_name]
    return in_control_folder(path) or (not match.sure and is_control(name))


def _without_strangers(paths: Paths, matches: Matches, healthy: Collection[str]) -> Matches:
    """Controls are often numbered from 1 again, and are then not the sheet's patients."""
    controls = {file for file, match in matches.items() if _among_controls(paths[file], match)}
    patients = {match.patient for file, match in matches.items() if file not in controls}
    shared = patients & {matches[file].patient for file in controls}
    return {
        file: match
        for file, match in matches.items()
        if (
            (match.patient in healthy or match.sure) and match.patient not in shared
            if file in controls
            else match.patient not in shared or match.patient not in healthy
        )
    }


def _prefix(match: Mention) -> Tokens:
    return tuple(word for word in match.prefix if word not in words.PERSONS)


def _check_one_person_each(
    paths: Paths, matches: Matches, groups: Mapping[PurePath, Tokens]
) -> None:
    folders = {tuple(plain_words(f for f in paths[p] if not f.in_file_name)) for p in matches}
    by_prompt = not 1 < len(folders) <= MOST_GROUPS or any(map(names_speech, folders))

    def is_prompt(file: PurePath) -> bool:
        """As the folder in spoon/P01.wav is, and that in Leeds/P01.wav is not."""
        after = paths[file][paths[file].index(matches[file].own[-1]) + 1 :]
        lone = by_prompt and matches[file].own[0].kind != "number" and not plain_words(after)
        return lone and not _prefix(matches[file]) and not words.GROUPS.intersection(groups[file])

    pair = shared_id(_patients(matches), {f: () if is_prompt(f) else g for f, g in groups.items()})
    if pair:
        problem = f"{pair[0]} and {pair[1]} both match the ID {matches[pair[0]].patient}."
        raise _which_group(problem, groups)
    outside = [f for f, m in matches.items() if not m.sure and words.OUTSIDERS & set(groups[f])]
    if 0 < len(outside) < len(matches):
        raise _which_group(f"{outside[0]} may not be the sheet's patient of that number.", groups)
    prefixes = {_prefix(match): file for file, match in matches.items() if _prefix(match)}
    if len(prefixes) > 1:
        raise _which_group(
            f"The sheet's IDs lack the letters in {some(prefixes.values())}.", groups
        )


def _which_group(problem: str, groups: Mapping[PurePath, Tokens]) -> UserError:
    examples = {" ".join(group) or "-": file for file, group in groups.items()}
    return ask(
        f"{problem} Say which files the sheet is about:",
        [
            ("--group all", "all: an ID is one person wherever it stands"),
            *(
                (f"--group {shlex.quote(g)}", f"those like {f}")
                for g, f in sorted(examples.items())
            ),
        ],
    )
