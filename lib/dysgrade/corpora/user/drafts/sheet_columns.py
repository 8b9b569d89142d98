"""Work out which columns of a sheet of patients are the ID, the label, the score and so on."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

import pandas as pd

from dysgrade.corpora.sheets.cells import SEXES, YES_NO, ages, choices, label_key
from dysgrade.corpora.sheets.headers import meaning_of
from dysgrade.corpora.sheets.tables import is_missing, numbers
from dysgrade.corpora.user.drafts.filenames import tokens
from dysgrade.corpora.user.drafts.name_words import PERSONS, word_set
from dysgrade.corpora.user.drafts.path_speakers import Paths
from dysgrade.corpora.user.drafts.sheet_speakers import mentions
from dysgrade.errors import UserError, ask, some

NO_COLUMN = "none"
ID_WORDS = PERSONS | word_set("code pseudonym mrn pid patientid subjectid")
HEADER_WORDS = {
    "age": word_set("age"),
    "sex": word_set("sex gender"),
    "control": word_set("control healthy"),
    "score": word_set("score intelligibility rating"),
    "label": word_set("label severity grade class category"),
}
LABEL_AT_NEED = word_set("group diagnosis")  # only where no column grades
SPEECH = word_set("dysarthria dysarthric speech intelligibility articulation fda frenchay sit")
# These leave a header's meaning as it is.
PLAIN = PERSONS | word_set(
    "years year yrs yr y in at of the is m f male female yes no n percent pct to out total overall "
    "mean level recording assessment visit test current clinical clinician perceptual slt slp "
    "mild moderate severe group"
)
# These make a header one of something else than the patient's speech today.
ASIDES = word_set("onset date comment comments note notes")
FOREIGN = ASIDES | word_set(
    "disease illness death moca mmse ace cognitive cognition depression anxiety pain fatigue "
    "bladder bowel motor gait dysphagia swallowing aphasia hearing updrs hoehn edss nihss sara "
    "gmfcs carer caregiver partner spouse therapist school education social age dob site room"
)
DATE_WORDS = word_set(
    "date of the visit session recording recorded assessment assessed test exam examination rating "
    "seen d dd m mm y yy yyyy"
)
SCALES = (
    ("none", "normal", "healthy", "control", "slight", "mild", "moderate", "severe", "profound"),
    ("very low", "low", "mid", "medium", "high", "very high"),
)


def id_column(table: pd.DataFrame, paths: Paths) -> str:
    """The column whose IDs occur in the paths, or ''. Where several could be it, this stops."""
    possible = [column for column in table if _may_identify(table, column)]
    found = {column: ids for column in possible if (ids := mentions(paths, table[column]))}
    if not found:
        return ""
    most = max(map(len, found.values()))
    sure = [c for c in found if 2 * sum(any(m.sure for m in ms) for ms in found[c].values()) > most]
    named = [column for column in possible if ID_WORDS.intersection(tokens(column))]
    best = sure or [column for column in found if column in named] or list(found)
    best.sort(key=lambda column: (-len(found[column]), column not in named))

    def lines(column: str) -> set[tuple[PurePath, int]]:
        line = dict(zip(table[column], table.index, strict=True))
        return {(file, line[m.patient]) for file, ms in found[column].items() for m in ms}

    rivals = [column for column in best[1:] if not lines(column) <= lines(best[0])]
    if not sure and best[0] not in named:  # a column that only counts the rows matches too
        rivals += named
    if rivals:
        raise _which(table, "id", [best[0], *rivals])
    return best[0]


def _may_identify(table: pd.DataFrame, column: str) -> bool:
    header = set(tokens(column))
    visits = [name for name in table if _visit_role(name)]
    if column in visits:
        return False
    if header & FOREIGN or any(header & words for words in HEADER_WORDS.values()):
        return False
    if header & ID_WORDS:
        return not header & LABEL_AT_NEED
    rows = table.loc[table[column] != "", [column, *visits]]
    apart = len(rows.drop_duplicates()) >= 0.8 * len(rows)
    return apart and not header & {*LABEL_AT_NEED, "visit", "session"}


def visit_columns(table: pd.DataFrame, given: Mapping[str, str]) -> dict[str, str]:
    """The sheet's columns that name and that date its visits."""
    if "visit" in given:
        return {"visit": given["visit"]} if given["visit"] in table else {}
    chosen = {}
    for role in ("visit", "date"):
        found = [column for column in table if _visit_role(column) == role]
        if len(found) == 1:
            chosen[role] = found[0]
    return chosen


def _visit_role(column: str) -> str:
    header = set(tokens(column))
    if "date" in header and header <= DATE_WORDS:
        return "date"
    return role if (role := meaning_of(column)[0]) in ("visit", "date") else ""


def map_columns(table: pd.DataFrame, given: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The sheet's column for each of the manifest's, and lines that tell of it.

    `given` holds the user's own choices. Where two columns could be another one, this stops.
    """
    chosen = {role: name for role, name in given.items() if name in table}
    for role, column in chosen.items():
        _check_values(table, column, role)
    notes, questions = [], []
    for role in (role for role in HEADER_WORDS if role not in given):
        free = [column for column in table if column not in chosen.values()]
        found = _candidates(table, free, role)
        if len(found) > 1 or (found and not _is_clear(found[0], role)):
            questions.append(str(_which(table, role, found)))
        elif found:
            try:
                _check_values(table, found[0], role)
                chosen[role] = found[0]
            except UserError as error:
                if _suits_some(table, found[0], role):
                    questions.append(f"{error} Correct that, or give --{role} {NO_COLUMN}.")
                notes.append(f"Not taken as the {role}: {error}")
        elif near := [c for c in free if HEADER_WORDS[role].intersection(tokens(c))]:
            notes.append(f"Not taken as the {role}: {some(near)}. --{role} can name a column.")
    if questions:
        raise UserError("\n".join(questions))
    return chosen, [f"The {role} is the column '{name}'." for role, name in chosen.items()] + notes


def _candidates(table: pd.DataFrame, columns: Iterable[str], role: str) -> list[str]:
    headers = {column: set(tokens(column)) for column in columns if (table[column] != "").any()}
    headers = {c: h for c, h in headers.items() if not _is_foreign(h - HEADER_WORDS[role])}
    found = [column for column, header in headers.items() if header & HEADER_WORDS[role]]
    if role == "score":
        return [column for column in found if table[column].str.contains(r"\d").any()]
    if role != "label":
        return [
            c for c in found if _is_clear(c, role) and (role != "age" or "group" not in headers[c])
        ]
    graded = {*SPEECH, *HEADER_WORDS["score"]}
    found += [
        c for c, h in headers.items() if c not in found and h & graded and _is_scale(table[c])
    ]
    return found or [column for column, header in headers.items() if header & LABEL_AT_NEED]


def _is_foreign(header: set[str]) -> bool:
    return bool(header & (ASIDES if header & SPEECH else FOREIGN))


def _is_scale(cells: pd.Series) -> bool:
    return any(len(set(map(label_key, cells)).intersection(scale)) > 1 for scale in SCALES)


def _is_clear(column: str, role: str) -> bool:
    """Whether a header says no more than the role does, or says that it is about speech."""
    header = {word for word in tokens(column) if not word.isdigit()}
    if role == "control" and header & {"case", "patient"}:  # under Case/Control, 1 may be either
        return False
    if role not in ("score", "label"):
        return header <= HEADER_WORDS[role] | PLAIN
    grading = HEADER_WORDS["score"] | HEADER_WORDS["label"] | LABEL_AT_NEED
    return bool(header & SPEECH) or header <= grading | PLAIN


def _which(table: pd.DataFrame, role: str, columns: Sequence[str]) -> UserError:
    options = [
        (f"--{role} {shlex.quote(column)}", some(dict.fromkeys(filter(None, table[column]))))
        for column in columns
    ]
    if role != "id":
        options.append((f"--{role} {NO_COLUMN}", "no column"))
    return ask(f"Which column of {table.attrs['source']} is the {role}? Choose:", options)


def _suits_some(table: pd.DataFrame, column: str, role: str) -> bool:
    """Whether a column is the right one with a stray cell, and not of another kind altogether."""
    for line in table[column][~table[column].map(is_missing)].drop_duplicates().index:
        with suppress(UserError):
            _check_values(table.loc[[line]], column, role)
            return True
    return False


def _check_values(table: pd.DataFrame, column: str, role: str) -> None:
    if role == "age":
        ages(table, column)
    elif role == "score":
        numbers(table, column)
    elif role == "sex":
        choices(table, column, SEXES)
    elif role == "control":
        choices(table, column, YES_NO)
