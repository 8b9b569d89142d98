"""The typed settings of a study. docs/studies.md explains each one."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from dysgrade.errors import UserError
from dysgrade.studies.demo_vowels import DemoVowels
from dysgrade.studies.demo_words import DemoWords
from dysgrade.studies.languages import language_of
from dysgrade.studies.network import Network
from dysgrade.studies.section import Section

VOWELS = ("a", "e", "i", "o", "u")
SYLLABLE_TRAINS = ("pa", "ta", "ka", "pataka")
TASKS = VOWELS + SYLLABLE_TRAINS

SpeechName = Literal["prompts", "vowels"]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Language = Annotated[str, AfterValidator(language_of)]


class Source(Section):
    """Where the recordings come from."""

    reader: Literal["manifest", "uaspeech", "torgo", "sand", "minsk"]
    folder: str = ""  # looked for under data/
    path: str = ""  # used without --data; starts at the study file's folder
    microphone: str = "M6"  # UA-Speech
    release: str = ""  # UA-Speech: original, normalized or noisereduce
    demo_words: DemoWords | None = None
    demo_vowels: DemoVowels | None = None


class Labels(Section):
    """What is predicted. Classes are listed in their order."""

    meaning: str = "the label given in the corpus"
    classes: tuple[str, ...] = ()
    limits: tuple[float, ...] = ()  # rising scores; a score at a limit is in the upper class
    merge: dict[str, str] = Field(default_factory=dict)  # class -> the class that it joins
    scale: tuple[float, float] | None = None  # the lowest and the highest possible score


class FrontEnd(Section):
    """The departures from the original AAF recipe, each of which can be undone."""

    window_s: PositiveFloat | None = None  # cut to this length, and pad the encoder's input to it
    closing_delimiter: bool = True  # end the CTC target as the checkpoint does
    undefined_as_zero: bool = False  # also unaligned pitch frames, and 0 for impossible CTC
    vad_min_peak: float = 0.05  # the detector alone hears quieter recordings at this peak
    whole_span: bool | None = None  # look for no attempt; by default, only with a window

    @property
    def finds_attempts(self) -> bool:
        return self.window_s is None if self.whole_span is None else not self.whole_span


class EncoderPass(Section):
    name: Name
    checkpoint: str  # a Hugging Face name or a local folder
    language: Language = "en"  # of its recogniser
    precision: Literal["float32", "bfloat16"] = "float32"


class Folds(Section):
    scheme: Literal["leave-one-out", "k-fold", "by-size", "by-site"] = "by-size"
    k: Annotated[int, Field(ge=3)] = 5
    repeats: PositiveInt = 10  # of k-fold, for the models whose fits are cheap
    costly_repeats: PositiveInt = 1  # for fusion and hyb_dysnet
    smoke: bool = False  # test one fold per class, under the run name <name>-smoke


class HybDysNet(Section):
    rounds: PositiveInt = 2000
    ablations: bool = True


class Audit(Section):
    permutations: PositiveInt = 999


class Degraded(Section):
    """Copies of recordings through simulated rooms, noise and microphones."""

    copies_per_speaker: NonNegativeInt = 10  # that `dysgrade` trains on
    stress_speakers: NonNegativeInt = 20
    stress_takes: PositiveInt = 3  # of each


class Study(Section):
    name: Name
    title: str
    population: str = "the speakers of this corpus"
    citation: str = ""
    public_as: str = ""  # the run name under which git may track this study's results
    speech: SpeechName
    language: Language = "en"  # unless the corpus states one
    seed: NonNegativeInt = 42
    published: Literal["", "aaf", "hyb_dysnet"] = ""  # whose figures the paper sets beside ours
    corpus: Source
    labels: Labels = Labels()
    front_end: FrontEnd = FrontEnd()
    acoustics: tuple[Literal["tracks", "egemaps", "spectral", "voice"], ...] = ()
    encoders: tuple[EncoderPass, ...] = ()  # the first gives the hidden states
    extra_features: str = ""  # a CSV of per-recording features that joins as a branch
    folds: Folds = Folds()
    models: tuple[Name, ...] = ()  # models/catalogue.py lists them
    headline: Name = "dysgrade"
    hyb_dysnet: HybDysNet = HybDysNet()
    network: Network = Network()
    audit: Audit = Audit()
    degraded: Degraded = Degraded()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len({encoder.name for encoder in self.encoders}) < len(self.encoders):
            raise ValueError("two encoders have the same name")
        needs_features = self.speech == "vowels" and "dysgrade" in self.models
        if needs_features and not self.encoders and set(self.acoustics) <= {"tracks"}:
            raise ValueError("dysgrade needs an encoder, or voice, egemaps or spectral acoustics")
        return self

    def in_use(self) -> dict[str, Any]:
        """The settings that decide this study's results: no names, prose or paths."""
        unused: dict[str, Any] = dict.fromkeys(
            ("name", "title", "population", "citation", "public_as", "extra_features"), True
        )
        unused["corpus"] = {"folder", "path"}
        if self.corpus.reader != "uaspeech":
            unused["corpus"] |= {"microphone", "release"}
        unused["labels"] = {"meaning"}
        # A checkpoint is identified by its contents, wherever it is kept.
        unused["encoders"] = {"__all__": {"checkpoint"}}
        if "hyb_dysnet" not in self.models:
            unused["hyb_dysnet"] = True
        if self.speech != "prompts":
            unused["network"] = unused["front_end"] = True
        if self.degraded == Degraded():  # so that the frozen files of 0.1 still match
            unused["degraded"] = True
        used = self.model_dump(mode="json", exclude=unused, exclude_none=True)
        if self.speech != "prompts":
            # Vowels meet little of the front end, so only a departure that reaches them is named.
            reaching = {
                "window_s",
                "whole_span",
                *["undefined_as_zero"] * ("tracks" in self.acoustics),
            }
            if changed := self.front_end.model_dump(include=reaching, exclude_defaults=True):
                used["front_end"] = changed
        return used

    @property
    def sets_language(self) -> bool:
        return "language" in self.model_fields_set

    def spoken_in(self, stated: str) -> Self:
        """This study in the language that its corpus states, if it states one."""
        language = language_of(stated)
        if not language or language == self.language:
            return self
        if self.sets_language:
            raise UserError(
                f"The study's language is '{self.language}', but the corpus says '{stated}'. "
                "Correct one of them, or take `language` out of the study."
            )
        return self.model_copy(update={"language": language})
