"""Settings of the gated-fusion network. The defaults are the published ones."""

from dysgrade.studies.section import Section


class Network(Section):
    epochs: int = 12
