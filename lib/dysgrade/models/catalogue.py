"""Every method that a study can name. To add one, import its class here."""

# ruff: noqa: F401
from dysgrade.errors import UserError
from dysgrade.features.kinds import KINDS
from dysgrade.models.aaf_lite.fusion import Fusion
from dysgrade.models.aaf_lite.session import SessionFixed, SessionNested
from dysgrade.models.baselines import CorpusFeatures, Majority, TwoRidge
from dysgrade.models.dysgrade.method import Dysgrade
from dysgrade.models.extra import DysgradeWithExtra, ExtraAlone
from dysgrade.models.hyb_dysnet.method import HybDysNet
from dysgrade.models.method import Method
from dysgrade.studies.settings import Study

METHODS: dict[str, type[Method]] = {
    each.entry.name: each
    for each in list(globals().values())
    if Method in getattr(each, "__mro__", ())[1:]
}


def methods_of(study: Study) -> list[type[Method]]:
    """The majority baseline, the study's models, then those of its extra features."""
    for setting, names in (("models", study.models), ("headline", [study.headline])):
        if unknown := [name for name in names if name not in METHODS]:
            raise UserError(
                f"Setting '{setting}': '{unknown[0]}' is not one of {', '.join(METHODS)}."
            )
    methods: list[type[Method]] = [Majority, *(METHODS[name] for name in study.models)]
    if study.extra_features:
        methods += [ExtraAlone, *[DysgradeWithExtra] * (Dysgrade in methods)]
    for method in methods:
        if not issubclass(KINDS[study.speech], method.grades):
            raise UserError(f"Setting 'models': {method.entry.name} cannot grade {study.speech}.")
    return list(dict.fromkeys(methods))
