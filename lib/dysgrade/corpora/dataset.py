"""A corpus as a run uses it: its usable recordings and its speakers, as tables.

Where somebody has several visits, each visit is a row of its own and stands wherever a speaker
would, under its key from `Speaker.keyed_visits`. Whatever must go by person asks `people`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from dysgrade.archive.keys import key_of
from dysgrade.errors import UserError, some

_TABLES = ("speakers", "exclusions", "corpus_features")
_LISTS, _VALUES = ("classes", "limits", "notes"), ("synthetic", "language")
FEWEST_PEOPLE = 4  # as two classes of two have, where nobody is in both
FEWEST_TRAINING = 3  # speakers outside a site, so that an inner fold leaves two to learn from


@dataclass(frozen=True, eq=False)
class Dataset:
    # Sorted by speaker: the fields of `Recording`, then digest, codec, rate, duration, and
    # position, which is its place among its speaker's rows in the corpus.
    # A stored dataset has no paths.
    recordings: pd.DataFrame
    # Indexed by speaker: each joined with their visit, the number of recordings, and rank,
    # which is the class index, or -1 for a speaker who is not graded.
    # With visits, also the person and the visit's name.
    speakers: pd.DataFrame
    exclusions: pd.DataFrame  # path, reason, speaker and label
    classes: tuple[str, ...]
    limits: tuple[float, ...] = ()  # the scores that divide the classes, if the study has any
    synthetic: bool = False
    language: str = ""  # where the corpus states it
    notes: tuple[str, ...] = ()
    corpus_features: pd.DataFrame | None = None  # published with the corpus, a row per speaker

    @cached_property
    def key(self) -> str:
        """A hash of what the models see of it, wherever its files are."""
        rows, rest = self.stored()
        return key_of(rows, rest | {"exclusions": None, "notes": None})

    @property
    def has_visits(self) -> bool:
        """Whether anybody has several."""
        return "person" in self.speakers

    @property
    def people(self) -> pd.Series:
        """The person of each row of `speakers`."""
        return people_of(self.speakers)

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table as users get it: its keys in `speaker` become the person, then their `visit`."""
        if not self.has_visits:
            return table
        rows = self.speakers[["person", "visit"]].reindex(table["speaker"]).fillna("")
        named = table.drop(columns="visit", errors="ignore").assign(speaker=rows.person.to_numpy())
        named.insert(list(named).index("speaker") + 1, "visit", rows.visit.to_numpy())
        return named

    @property
    def graded(self) -> pd.DataFrame:
        """The speakers who are trained on and tested."""
        return self.speakers[self.speakers["rank"] >= 0]

    @property
    def graded_rows(self) -> np.ndarray:
        """A mask of the recordings of graded speakers."""
        return self.recordings.speaker.map(self.speakers["rank"]).to_numpy() >= 0

    @property
    def sites(self) -> pd.Series:
        """The site of each speaker who has one."""
        sites = self.speakers.reindex(columns=["site"], fill_value="").site
        return sites[sites != ""]

    @property
    def has_scores(self) -> bool:
        return bool(self.classes) and bool(self.graded.score.notna().all())

    @property
    def score_limits(self) -> tuple[float, ...]:
        """The limits, where a model's score is on their scale."""
        return self.limits if self.has_scores else ()

    @property
    def challenge_speakers(self) -> list[str]:
        """The unlabelled test speakers of a challenge. One without audio gets no grade."""
        speakers = self.speakers
        return list(speakers.index[(speakers.split == "test") & (speakers.recordings > 0)])

    def stored(self) -> tuple[list[dict[Any, Any]], dict[str, Any]]:
        """The rows of a store, and the rest as values that JSON holds."""
        rows = self.recordings.drop(columns="path", errors="ignore")
        tables = {name: getattr(self, name) for name in _TABLES}
        return rows.to_dict("records"), {
            **{name: None if t is None else t.to_dict("tight") for name, t in tables.items()},
            **{name: getattr(self, name) for name in (*_LISTS, *_VALUES)},
            "columns": list(rows),
        }

    @classmethod
    def from_stored(cls, rows: Sequence[Mapping[str, Any]], facts: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {name: tuple(facts[name]) for name in _LISTS}
        values |= {name: facts[name] for name in _VALUES}
        values |= {n: facts[n] and pd.DataFrame.from_dict(facts[n], "tight") for n in _TABLES}
        recordings = pd.DataFrame(rows, columns=facts["columns"])
        return cls(recordings, **values)


def people_of(speakers: pd.DataFrame) -> pd.Series:
    return speakers["person"] if "person" in speakers else speakers.index.to_series()


def group_of(speakers: pd.DataFrame) -> pd.Series:
    """Each speaker's class, or else "control" or "unlabelled"."""
    return speakers.label.replace("", "unlabelled").mask(speakers.control, "control")


def check_classes(speakers: pd.DataFrame, classes: Sequence[str]) -> None:
    graded = speakers[speakers["rank"] >= 0]
    counts = people_of(graded).groupby(graded.label).nunique().reindex(classes, fill_value=0)
    if len(classes) == 1:
        raise UserError(f"Every speaker is in the class '{classes[0]}'. Grading needs two classes.")
    for index, (name, count) in enumerate(counts.items()):
        if count < 2:
            neighbour = classes[index - 1 if index else 1]
            raise UserError(
                f"The class '{name}' has {'only one' if count else 'no'} speaker with usable "
                "recordings, so it cannot be both learned and tested. Add speakers, or merge "
                f'classes: --set \'labels.merge={{"{name}" = "{neighbour}"}}\'.'
            )
    if classes and (count := people_of(graded).nunique()) < FEWEST_PEOPLE:
        raise UserError(
            f"Only {count} speakers can be graded, and a study needs {FEWEST_PEOPLE}, however many "
            "visits each has. Add speakers, or follow these with `dysgrade assess`."
        )


def check_sites(speakers: pd.DataFrame, classes: Sequence[str]) -> None:
    """Refuse speakers among whom some site could not be left out and graded from the rest."""
    graded = speakers[speakers["rank"] >= 0]
    if fault := len(graded) and _site_fault(graded, classes):
        raise UserError(f"folds.scheme = 'by-site' {fault}, or choose another scheme.")


def _site_fault(graded: pd.DataFrame, classes: Sequence[str]) -> str:
    sites = sorted(set(graded.site) - {""})
    if not sites:
        return "needs sites. Give the manifest a `site` column or the Kaldi folder a spk2site"
    if len(unplaced := graded.index[graded.site == ""]):
        return f"needs one site for every graded speaker. Give one to {some(unplaced)}"
    counts = graded.site.groupby(people_of(graded)).nunique()
    if len(moved := counts.index[counts > 1]):
        return f"needs all of a speaker's visits at one site. Keep one site of {some(moved)}"
    if len(sites) == 1:
        return f"needs two sites, and every graded speaker is at '{sites[0]}'. Add another site"
    for site in sites:
        rest = graded[graded.site != site]
        if absent := [f"'{name}'" for name in classes if name not in set(rest.label)]:
            return (
                f"cannot leave out '{site}': no other site has a speaker of {some(absent)} to "
                "learn from. Add such speakers, merge classes (labels.merge)"
            )
        if (count := people_of(rest).nunique()) < FEWEST_TRAINING:
            return (
                f"cannot leave out '{site}': the other sites have {count} graded speakers, "
                f"and training needs {FEWEST_TRAINING}. Add speakers"
            )
    return ""
