"""IDs that look like one person's sessions, which folds would take for several people."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dysgrade.corpora.records import Speaker
from dysgrade.corpora.user.drafts import name_words as words
from dysgrade.corpora.user.drafts.filenames import Tokens, name_pieces, tokens
from dysgrade.errors import some

# P01a, P01_2 and P01-S2. Such an ending may also count the people of a site or a family.
COUNTED = re.compile(r"(.*\d)(?:[-_. ]?([a-e])|[-_. ](?:s|r)?0?(\d)|s(\d))", re.IGNORECASE)
MOST_COUNTED = 6


def sessions_note(speakers: Sequence[Speaker]) -> list[str]:
    """A note that names such IDs, if there are any."""
    sexes = {speaker.speaker: speaker.sex for speaker in speakers}
    groups = [own for own in one_persons(list(sexes)) if len({sexes[n] for n in own} - {""}) < 2]
    note = (
        f"IDs that look like one person's sessions: {some(' and '.join(g) for g in groups)}. "
        "If so, folds would test on people whom they trained on. Give each person one ID, and name "
        "the sessions in a manifest's column `visit`."
    )
    return [note] if groups else []


def one_persons(ids: Sequence[str]) -> list[list[str]]:
    """The groups of IDs that differ only by a visit's name, a date or a small count."""
    named: dict[Tokens, list[str]] = defaultdict(list)
    counted: dict[Tokens, dict[str, int]] = defaultdict(dict)
    for name in ids:
        if stem := _without_visit(name):
            named[stem].append(name)
        elif (found := COUNTED.fullmatch(name)) and _may_be_a_person(stem := tokens(found[1])):
            mark = "".join(filter(None, found.groups()[1:])).lower()
            counted[stem][name] = int(mark) if mark.isdigit() else ord(mark) - ord("a") + 1
    bare = {tokens(name): [name] for name in ids}
    groups = [bare.get(stem, []) + own for stem, own in named.items()]
    # People have few sessions each, and a study has more people than anyone has sessions.
    most = max((count for own in counted.values() for count in own.values()), default=0)
    for stem, own in counted.items():
        personal = stem[0] in {"p", *words.PERSONS} or all(name[-1].isalpha() for name in own)
        if stem in bare or (most <= MOST_COUNTED and (personal or len(counted) > most)):
            groups.append(bare.get(stem, []) + list(own))
    return sorted(sorted(group) for group in groups if len(group) > 1)


def _without_visit(name: str) -> Tokens:
    """What is left of an ID without its visit, if it has one and the rest can be a person."""
    pieces = name_pieces(name)
    marks = [t for t, kind in pieces if kind == "visit" and not re.fullmatch(r"\d{4}(-\d\d)?", t)]
    stem = tokens(" ".join(text for text, _ in pieces if text not in marks))
    if not marks or not stem:
        return ()
    if not any(map(str.isdigit, stem)):  # anna_pre, but neither PD_V01 nor control_baseline
        worded = all(re.search(r"[^\W\d_]{3}", mark) for mark in marks)
        return stem if worded and not set(stem) <= words.GROUPS | words.PERSONS else ()
    dated = not any(re.search(r"[^\W\d_]", mark) for mark in marks)
    is_serial = dated and len(stem) == 1  # the day's first patient, in 20240304_01
    return stem if _may_be_a_person(stem) and not is_serial else ()


def _may_be_a_person(stem: Tokens) -> bool:
    of_a_site = len(stem) == 2 and stem[0] in words.SITES
    return not of_a_site and not re.fullmatch(r"20[0-3]\d", stem[-1])
