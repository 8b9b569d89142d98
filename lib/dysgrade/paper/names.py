"""What the paper calls each model, and which models share a table."""

from collections.abc import Iterable

from dysgrade.evaluation.summary import EXPLORATORY

OFFICIAL, PERMUTED, UNREFERENCED = "_official", "_permuted", "_unreferenced"
WITHOUT = "hyb_dysnet_without_"
BRANCHES = ("recogniser", "learned", "segmental", "suprasegmental", "extra")

BASELINES = {
    "majority": "Majority class",
    "age_sex": "Age and sex",
    "rate": "Speaking rate",
    "warping": "Distance from the controls",
}
GRADERS = {
    "session_nested": "AAF-Lite, session model",
    "fusion": "AAF-Lite, fusion",
    "fusion_chosen": "AAF-Lite, chosen subset",
    "fusion_best_branch": "AAF-Lite, chosen branch",
    "gated_fusion": "Gated-fusion network",
    "two_ridge": "Two ridge models",
    "hyb_dysnet": "Hyb-DysNet",
    "corpus_features": "Corpus authors' features",
    "dysgrade": "dysgrade",
}
# The full fusion's rivals, which belong with its ablations rather than in a figure.
SELECTIONS = ("fusion_chosen", "fusion_best_branch")
NETWORK = {
    "gated_fusion": "Gated-fusion network",
    "ab1_wav2vec2_only": "ab1: learned branch alone",
    "ab2_acoustic_only": "ab2: segmental + suprasegmental",
    "ab3_wav2vec2_acoustic_concat": "ab3: all branches, no gate",
    "ab4_wav2vec2_segmental": "ab4: learned + segmental",
    "ab5_wav2vec2_suprasegmental": "ab5: learned + suprasegmental",
    "ab6_full_fusion": "ab6: all branches, gated",
    "ab7_full_complementarity": "ab7: gated, redundancy penalty",
    "ab8_full_speaker_grl": "ab8: gated, speaker adversary",
}
CONFOUNDS = {"nonspeech": "Non-speech parts", "noise": "Noise level", "codec": "Codec and rate"}
HYB_PARTS = {
    "egemaps": "the eGeMAPS stream",
    "encoder": "the encoder stream",
    "spectral": "the spectral stream",
    "extra": "the extra stream",
    "xgboost": "the XGBoost voter",
    "lightgbm": "the LightGBM voter",
    "logistic": "the logistic voter",
}
_TITLES = BASELINES | GRADERS | NETWORK | CONFOUNDS


def title_of(model: str) -> str:
    """A model that this module does not know keeps its own name."""
    if model in _TITLES:
        return _TITLES[model]
    suffixes = {OFFICIAL: "official split", PERMUTED: "permuted", UNREFERENCED: "no reference"}
    for suffix, meaning in suffixes.items():
        if model.endswith(suffix):
            return f"{title_of(model.removesuffix(suffix))}, {meaning}"
    if model.startswith(WITHOUT):
        part = model.removeprefix(WITHOUT)
        return f"Without {HYB_PARTS.get(part, part)}"
    if branches := branches_of(model):
        return " + ".join(branches).capitalize()
    if model.startswith(EXPLORATORY):
        features = model.removeprefix(f"{EXPLORATORY}_").replace("_", " ")
        return f"Fixed: {features.replace('nll char', 'nll_char')}"
    return model


def branches_of(model: str) -> list[str]:
    """The branches of a `fusion_<branch>+<branch>` model, and none for any other."""
    parts = model.removeprefix("fusion_").split("+")
    return parts if model.startswith("fusion_") and set(parts) <= set(BRANCHES) else []


def main_models(models: Iterable[str]) -> list[str]:
    """Baselines, graders and permuted runs in the paper's order, without any ablation."""
    known = [*BASELINES, *GRADERS, *(f"{model}{PERMUTED}" for model in GRADERS)]
    present = set(models)
    return [model for model in known if model in present]
