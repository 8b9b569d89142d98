"""Settings of the generator of vowels and syllable trains."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, model_validator

from dysgrade.studies.section import Section

MOST_SUBJECTS = 1000  # SAND's IDs have three digits
ClassSize = Annotated[int, Field(ge=1)]


class DemoVowels(Section):
    """SAND's size is class_sizes = [6, 26, 57, 76, 107], test_subjects = 67 and seconds = 5."""

    seed: NonNegativeInt = 1
    # Labelled subjects, from the most severe class to the healthy one.
    class_sizes: tuple[ClassSize, ClassSize, ClassSize, ClassSize, ClassSize] = (4, 6, 8, 10, 12)
    test_subjects: NonNegativeInt = 5
    seconds: Annotated[float, Field(ge=0.5, le=30)] = 1.8  # of each clip
    age_follows_class: bool = False  # plants a confound for the audit to find

    @model_validator(mode="after")
    def _fits_the_ids(self) -> Self:
        if sum(self.class_sizes) + self.test_subjects > MOST_SUBJECTS:
            raise ValueError(f"at most {MOST_SUBJECTS} subjects can be generated")
        return self
