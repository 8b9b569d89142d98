"""Settings of the generator of prompted words."""

from dysgrade.studies.section import Section


class DemoWords(Section):
    seed: int = 1
    prompts: int = 30
