"""What finding an attempt gives."""

from dataclasses import asdict, dataclass, fields

from dysgrade.audio.clip import Row
from dysgrade.errors import some
from dysgrade.features.outcome import Cut, Outcome

NO_SPEECH = "no speech was found"
UNSURE = "it holds a second attempt or someone else's speech, and which is unclear"
OTHER_PROMPT = "it fits another row's prompt"
OTHER_SPEECH = "it is fluent speech, but not the prompt"
PASSAGE_CHARACTERS, PASSAGE_SHARE = 80, 0.75
_SIDES = "before", "after"


@dataclass(frozen=True)
class Attempt:
    start: int  # in samples; an edge where nothing was cut is the recording's own
    end: int
    prompt: str  # in spoken form
    attempted: str  # the prompt's words that were tried; empty if too few to tell
    before: Cut | None = None
    after: Cut | None = None
    perhaps_attempted: str = ""  # the words before an ending that is not heard, if one is not
    cut_off: bool = False  # the sound is still loud where it stops
    pace: float = 0.0  # of a sentence: the whole prompt's letters, for each second of speech
    heard: str = ""
    fluent: bool = False  # a sentence at an ordinary pace, with every letter clear
    reason: str = ""  # why the take is left out, if it is
    fits: tuple[str, ...] = ()  # with OTHER_PROMPT, the rows whose prompt it is

    @property
    def trimmed(self) -> bool:
        return not self.reason and bool(self.before or self.after)

    @property
    def abandoned(self) -> bool:
        """Most of a passage is no fragment, and is graded with the rest of it as errors."""
        enough = min(len(self.prompt), max(PASSAGE_CHARACTERS, PASSAGE_SHARE * len(self.prompt)))
        return not self.reason and len(self.attempted) < enough

    @property
    def outcome(self) -> Outcome:
        if self.reason:
            return Outcome(
                reason=self.reason + f": {some(self.fits)}" * bool(self.fits), heard=self.heard
            )
        return Outcome(
            cuts=tuple(filter(None, (self.before, self.after))),
            part=(self.start, self.end) if self.trimmed else None,
            attempted=None if self.attempted == self.prompt else self.attempted,
            abandoned=self.abandoned,
        )

    def as_row(self) -> Row:
        """Numbers and strings for a store. `fits` is left out: `check_prompts` gives it anew."""
        row = {name: getattr(self, name) for name in _PLAIN}
        for side in _SIDES:
            cut = asdict(getattr(self, side) or Cut(0, 0, ""))
            row |= {f"{side}_{name}": value for name, value in cut.items()}
        return row

    @classmethod
    def from_row(cls, row: Row) -> Attempt:
        before, after = (
            Cut(row[f"{s}_start"], row[f"{s}_end"], row[f"{s}_what"]) if row[f"{s}_end"] else None
            for s in _SIDES
        )
        return cls(**{name: row[name] for name in _PLAIN}, before=before, after=after)


_PLAIN = [field.name for field in fields(Attempt) if field.name not in (*_SIDES, "fits")]
