"""Settings of the generator of prompted words."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from dysgrade.studies.section import Section


class DemoWords(Section):
    seed: NonNegativeInt = 1
    prompts: Annotated[int, Field(ge=1, le=765)] = 30
    controls: Annotated[int, Field(ge=0, le=13)] = 13
    speakers_per_class: Annotated[int, Field(ge=1, le=5)] = 5  # at most; the classes have 4/3/3/5
    margin_s: Annotated[float, Field(ge=0.05, le=2)] = 0.2  # of background on each side of a word
    slowing: Annotated[float, Field(ge=0, le=3)] = 0.6  # the most impaired take this much longer
    noise_follows_class: bool = False  # a planted fault that the audit must find
