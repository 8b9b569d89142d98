"""What the paper, the audit and a patient's report call each metric."""

METRIC_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "macro_precision": "Macro precision",
    "macro_f1": "Macro-F1",
    "weighted_f1": "Weighted F1",
    "macro_specificity": "Macro specificity",
    "auroc": "AUROC",
    "ordinal_mae": "Ordinal MAE",
    "within_one": "Within one class",
    "mean_probability_accuracy": "Accuracy, mean probability",
    "pearson": "Pearson's r",
    "score_mae": "Score MAE",
    "interval_coverage": "Interval coverage",
    "interval_width": "Interval width",
}


def in_sentence(metric: str) -> str:
    """The title with a small first letter, unless that begins a name or an abbreviation."""
    title = METRIC_TITLES[metric]
    return title if metric in ("auroc", "pearson") else title[0].lower() + title[1:]
