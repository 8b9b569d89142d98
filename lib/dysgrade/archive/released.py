"""What version 0.1 wrote, which had no index. This is the one place where names are parsed."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

FITS = "hyb_dysnet"  # the folder in a run's stores that held a final fit, and that no step listed

_FIXED = "session_fixed"
_BRANCHES = ("recogniser", "learned", "segmental", "suprasegmental", "extra")
# Name, title, role, place and phrase.
_WHOLE = (
    ("majority", "Majority class", "baseline", 0, ""),
    ("nonspeech", "Non-speech parts", "confound", None, "the non-speech parts"),
    ("noise", "Noise level", "confound", None, "background noise"),
    ("codec", "Codec and rate", "confound", None, "codec and sample rate"),
    ("age_sex", "Age and sex", "confound", 10, "age and sex"),
    ("rate", "Speaking rate", "baseline", 20, "speaking rate alone"),
    ("session_nested", "AAF-Lite, session model", "grader", 10, ""),
    ("fusion", "AAF-Lite, fusion", "grader", 20, ""),
    ("gated_fusion", "Gated-fusion network", "grader", 30, "the gated-fusion network"),
    ("two_ridge", "Two ridge models", "grader", 40, ""),
    ("hyb_dysnet", "Hyb-DysNet", "grader", 50, ""),
    ("corpus_features", "Corpus authors' features", "grader", 60, ""),
    ("dysgrade", "dysgrade", "grader", 100, ""),
)
_SELECTIONS = (
    ("fusion_chosen", "AAF-Lite, chosen subset", "the subset"),
    ("fusion_best_branch", "AAF-Lite, chosen branch", "the single branch"),
)
_LEFT_OUT = {
    "egemaps": "eGeMAPS stream",
    "encoder": "encoder stream",
    "spectral": "spectral stream",
    "extra": "extra stream",
    "lightgbm": "LightGBM voter",
    "logistic": "logistic voter",
    "xgboost": "XGBoost voter",
}
_NETWORK = {
    "ab1_wav2vec2_only": "Learned branch alone",
    "ab2_acoustic_only": "Segmental + suprasegmental",
    "ab3_wav2vec2_acoustic_concat": "All branches, no gate",
    "ab4_wav2vec2_segmental": "Learned + segmental",
    "ab5_wav2vec2_suprasegmental": "Learned + suprasegmental",
    "ab6_full_fusion": "All branches, gated",
    "ab7_full_complementarity": "Gated, redundancy penalty",
    "ab8_full_speaker_grl": "Gated, speaker adversary",
}

Listed = dict[str, Any]  # an entry, as an index file holds it


def released_entries(names: Iterable[str]) -> list[Listed]:
    """The entries for those of these tables' names that version 0.1 gave."""
    wanted = set(names)
    known = list(_cross_validated())
    known += [each | {"name": f"{each['name']}_official", "official": True} for each in known]
    for name in sorted(name for name in wanted if name.startswith(f"{_FIXED}_")):
        features = name.removeprefix(f"{_FIXED}_").replace("_", " ").replace("nll char", "nll_char")
        known.append(_variant(_FIXED, name, f"Fixed: {features}", "exploratory"))
    return [each for each in known if each["name"] in wanted]


def _cross_validated() -> Iterator[Listed]:
    for name, title, role, place, phrase in _WHOLE:
        yield {"name": name, "title": title, "role": role, "place": place, "phrase": phrase}
        if role == "grader":
            yield _variant(name, f"{name}_permuted", f"{title}, permuted", "permuted", place=place)
    for name, title, what in _SELECTIONS:
        phrase = f"{what} that the inner folds choose"
        yield _variant("fusion", name, title, "selection", place=20, phrase=phrase)
    subsets = {(): ("fusion", "AAF-Lite, fusion")} | {
        parts: (f"fusion_{'+'.join(parts)}", " + ".join(parts).capitalize())
        for size in range(1, len(_BRANCHES))
        for parts in combinations(_BRANCHES, size)
    }
    for parts, (name, title) in subsets.items():
        entry = _variant("fusion", name, title, "ablation", place=20, parts=parts)
        yield from [entry] * bool(parts)
        raw = {"name": f"{name}_unreferenced", "title": f"{title}, no reference"}
        yield entry | raw | {"unreferenced": True}
    for place, (part, title) in enumerate(_LEFT_OUT.items()):
        name = f"hyb_dysnet_without_{part}"
        yield _variant("hyb_dysnet", name, f"Without the {title}", "ablation", place=place)
    for name, title in _NETWORK.items():
        yield _variant("gated_fusion", name, title, "ablation")


def _variant(whole: str, name: str, title: str, role: str, **more: Any) -> Listed:
    return {"name": name, "title": title, "role": role, "variant_of": whole, **more}
