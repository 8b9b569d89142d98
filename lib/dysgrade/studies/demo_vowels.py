"""Settings of the generator of vowels and syllable trains."""

from dysgrade.studies.section import Section


class DemoVowels(Section):
    seed: int = 1
