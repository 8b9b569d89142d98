"""Result folders with no corpus behind them."""

import numpy as np
import pandas as pd

from dysgrade.archive.files import write_csv, write_json
from dysgrade.evaluation.audit import paired_test
from made_up_predictions import random_table

CLASSES = ["Very Low", "Low", "Mid", "High"]
SPEAKERS = 16
GOOD, POOR = 0.15, 1.5  # a model's noise, in classes
HUB = "0123456789" * 4
SELECTIONS = ("fusion_chosen", "fusion_best_branch")
EXTRA_TITLES = {"extra_alone": "Extra features alone", "dysgrade_with_extra": "With them"}


def both_levels(seed, noise=0.6):
    tables = [random_table(seed, SPEAKERS, most_recordings=n, noise=noise) for n in (1, 4)]
    return pd.concat(tables)


def write_run(out, name, predictions=None, **corpus):
    """The least that makes a finished run: corpus.json and predictions."""
    folder = out / "results" / name
    described = {
        "name": name, "title": f"The {name} corpus", "population": "made-up speakers",
        "citation": "", "speech": "prompts", "language": "en", "synthetic": False,
        "label_meaning": "a made-up grade", "classes": CLASSES, "limits": [20, 40, 60],
        "has_scores": True, "headline": "dysgrade", "published": "", "seed": 42, "smoke": False,
        "folds": "Leave-one-speaker-out.", "speakers": SPEAKERS, "controls": 0, "recordings": 40,
        "excluded": 1, "notes": [],
    }  # fmt: skip
    write_json(folder / "corpus.json", described | corpus)
    for model, table in (predictions or {"dysgrade": both_levels(0)}).items():
        write_csv(folder / "predictions" / f"{model}.csv", table)
    return folder


def write_full_run(out, name, speaker="S00", **corpus):
    """Every optional file too. `speaker` renames one whom every model gets wrong."""
    models = (
        "majority", "session_nested", "session_nested_permuted", "session_fixed_base_exact",
        "fusion", "fusion_unreferenced", "fusion_chosen", "fusion_recogniser", "fusion_learned",
        "fusion_recogniser+learned", "fusion_recogniser_unreferenced", "dysgrade", "hyb_dysnet",
        "hyb_dysnet_without_egemaps", "hyb_dysnet_official", "hyb_dysnet_without_xgboost_official",
    )  # fmt: skip
    tables = {model: both_levels(seed) for seed, model in enumerate(models)}
    for table in tables.values():
        table.loc[table["speaker"] == "S00", ["speaker", "decision"]] = [speaker, 3]
    folder = write_run(out, name, tables, **corpus)
    classes = corpus.get("classes", CLASSES)
    files = _corpus_files(classes, speaker) | _network_files(classes) | _audit_files(speaker)
    for path, content in files.items():
        (write_csv if path.endswith(".csv") else write_json)(folder / path, content)
    frozen = {
        "config_hash": "c0ffee", "settings": {"hyb_dysnet": {"rounds": 7}},
        "model_revisions": {"base": "abc123"}, "at_freezing": {"checkpoints": {"base": "tiny"}},
    }  # fmt: skip
    write_json(out / "frozen" / f"{name}.json", frozen)
    write_json(folder / "provenance.json", {"commit": "c0de" * 10, "hub_revisions": {"base": HUB}})
    return folder


def _corpus_files(classes, speaker):
    ranks = np.arange(SPEAKERS) % len(classes)
    speakers = pd.DataFrame(
        {"speaker": [speaker, *(f"S{index:02}" for index in range(1, SPEAKERS))]}
        | {"label": [classes[rank] for rank in ranks], "rank": ranks, "score": 20 * ranks + 10}
        | {"control": False, "age": np.nan, "sex": ["f", "m"] * (SPEAKERS // 2), "recordings": 3}
    )
    wave = np.sin(np.arange(40) / 5).round(2)
    track = [None, *wave[1:]]
    return {
        "speakers.csv": speakers,
        "exclusions.csv": pd.DataFrame(
            [{"path": "x.wav", "reason": "silent", "speaker": speaker, "label": classes[0]}]
        ),
        "speech.csv": pd.DataFrame(
            {"label": classes, "recordings": 12, "fallbacks": 1, "over_4_s": 2}
        ).assign(median_speech_s=0.8),
        "recogniser.json": {"base": "", "xls-r": "it has no CTC head"},
        "recogniser.csv": speakers[["speaker"]].assign(
            base_exact=ranks / 4, base_cer=1 - ranks / 4, base_posterior=ranks / 5
        ),
        "skipped/two_ridge.json": {"reason": "there are no hidden states"},
        "reference.json": {"used": True, "reason": ""},
        "prompt_curve.csv": pd.DataFrame(
            {"prompts": [1, 5, 20], "score_mae": [9, 6, 5], "accuracy": [0.5, 0.7, 0.8]}
        ),
        "choices/session_nested.csv": pd.DataFrame(
            {"repeat": 0, "fold": range(3), "candidate": ["base cer", "base exact", "base cer"]}
        ),
        "front_end.json": {
            "text": speaker, "duration_s": 0.6, "envelope": [[-abs(v), abs(v)] for v in wave],
            "tight_s": [0.1, 0.5], "wide_s": [0.05, 0.55], "mfcc": [wave * k for k in range(13)],
            "formants_hz": [track] * 3, "hnr_db": track, "f0_semitones": wave, "voiced": wave > 0,
            "intensity_db": track,
        },
    }  # fmt: skip


def _network_files(classes):
    done = {"complete": True, "folds_done": 2, "folds": 2, "retries": [], "steps": 40}
    return {
        "network/predictions/gated_fusion.csv": both_levels(20),
        "network/status.json": {
            "gated_fusion": done | {"schedule": "Two epochs."},
            "ab6_full_fusion": done
            | {"complete": False, "folds_done": 0, "schedule": "Two epochs."},
        },
        "network/curves.csv": pd.DataFrame(
            {"model": "gated_fusion", "fold": [0, 0, 1, 1], "round": [1, 2, 1, 2], "step": 10}
        ).assign(train_loss=[2, 1, 3, 2], validation_mae=[1, 0.8, 1.2, 0.9]),
        "network/gates.csv": pd.DataFrame(
            {"model": "gated_fusion", "label": classes, "learned": 0.5, "segmental": 0.3}
        ).assign(suprasegmental=0.2),
    }


def _audit_files(speaker):
    pair = {"a": "dysgrade", "b": "session_nested", "level": "speaker", "repeats": 1}
    audit = {
        "findings": [f"{speaker} shares audio with S01."],
        "faults": ["duplicates"],
        "confounds": {"noise": {"statistic": 0.4, "p": 0.01, "p_holm": 0.04, "flagged": True}},
        "permutation_tests": {"dysgrade": {"statistic": 0.9, "p": 0.001, "permutations": 999}},
        "paired": [
            pair | {"metric": "accuracy", "difference": 0.125, "low": -0.06, "high": 0.31},
            pair | {"metric": "pearson", "difference": None, "low": None, "high": None},
        ],
        "beyond_confounds": {
            "model": "dysgrade", "adjusted_for": ["noise", "rate"], "partial_pearson": 0.7,
            "low": 0.4, "high": 0.9,
        },
        "by_sex": {"f": {"n": 8, "accuracy": 0.75, "pearson": None}},
        "duplicates": [[speaker, "S01", 2]],
    }  # fmt: skip
    baselines = {f"audit/predictions/{name}.csv": both_levels(30, 5) for name in ("noise", "rate")}
    return {"audit.json": audit, **baselines}


def write_audited_run(out, name, noises, speakers=40, flagged=(), strains=(), **corpus):
    """Models with these amounts of noise, and the paired tests that the audit makes of them."""
    tables = {
        model: pd.concat(random_table(0, speakers, most_recordings=n, noise=noise) for n in (1, 2))
        for model, noise in noises.items()
    }
    rate = tables.pop("rate", None)
    folder = write_run(out, name, tables, speakers=speakers, **corpus)
    if rate is not None:
        write_csv(folder / "audit" / "predictions" / "rate.csv", tables.setdefault("rate", rate))
    for model in tables.keys() & EXTRA_TITLES:
        write_json(folder / f"index/{model}.json", [{"name": model, "title": EXTRA_TITLES[model]}])
    pairs = [("dysgrade", rival, "speaker", "pearson") for rival in tables if rival != "dysgrade"]
    pairs = [pair for pair in pairs if pair[1] not in SELECTIONS]
    pairs += [("fusion", rival, "utterance", "balanced_accuracy") for rival in SELECTIONS]
    paired = [
        {"a": a, "b": b, "level": level, "metric": metric}
        | paired_test(*(tables[m][tables[m].level == level] for m in (a, b)), metric, 42)
        for a, b, level, metric in pairs
        if a in tables and b in tables
    ]
    confounds = {
        name: {"statistic": 0.5 if name in flagged else 0.1, "flagged": name in flagged}
        | dict.fromkeys(("p", "p_holm"), 0.004 if name in flagged else 0.6)
        | {"permutations": 999}
        for name in ("noise", "age_sex")
    }
    stress = [
        {"title": f"noise at {10 * n} dB", "speakers": 9, "shift": -s, "size": s, "strain": s}
        | {"grades_changed": s / 10}
        for n, s in enumerate(strains, 1)
    ]
    audit = {"confounds": confounds, "permutation_tests": {}, "paired": paired, "duplicates": []}
    write_json(folder / "audit.json", audit | {"stress": stress})
    return folder
