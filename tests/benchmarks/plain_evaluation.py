"""AAF-Lite's utterance-level nested evaluation as a plain scikit-learn loop."""

from itertools import product

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.preprocessing import StandardScaler

STRENGTHS = (0.003, 0.03, 0.3)


def fit_settings(x, y, train, test, k, pca, solver="full", tol=1e-10):
    """Probabilities for `test` under every setting, from one scaler and one PCA."""
    scaler = StandardScaler().fit(x[train])
    a, b = scaler.transform(x[train]), scaler.transform(x[test])
    if pca:
        reducer = PCA(32, whiten=True, svd_solver=solver, random_state=42).fit(a)
        a, b = reducer.transform(a), reducer.transform(b)
    found = []
    for size, strength in product((8, 16, 32) if pca else (None,), STRENGTHS):
        model = LogisticRegression(C=strength, class_weight="balanced", max_iter=1000, tol=tol)
        model.fit(a[:, :size], y[train])
        found.append(np.zeros((len(b), k)))
        found[-1][:, model.classes_] = model.predict_proba(b[:, :size])
    return np.array(found)


def merit(p, y):
    clipped = p.clip(1e-7, 1)
    loss = log_loss(y, clipped / clipped.sum(1, keepdims=True), labels=range(p.shape[1]))
    return round(balanced_accuracy_score(y, p.argmax(1)), 12), -loss


def plain_fold(branches, y, part, outer, k):
    """`branches` maps a name to (variants, whether to use PCA). Returns choices and predictions."""
    train = part != outer
    settings, inner, held_out = [], [], []
    for variants, pca in branches.values():
        options = []
        for x in variants:
            out_of_fold = np.zeros((9 if pca else 3, len(y), k))
            for fold in set(part[train]):
                fitted = (train & (part != fold), part == fold, k, pca)
                out_of_fold[:, part == fold] = fit_settings(x, y, *fitted)
            options += list(out_of_fold[:, train])
        best = max(range(len(options)), key=lambda index: merit(options[index], y[train]))
        variant, setting = divmod(best, len(options) // len(variants))
        settings.append(best)
        inner.append(options[best])
        held_out.append(fit_settings(variants[variant], y, train, ~train, k, pca)[setting])
    grid = [np.array(w) / 10 for w in product(range(11), repeat=len(branches)) if sum(w) == 10]
    weights = max(grid, key=lambda w: merit(np.tensordot(w, inner, 1), y[train]))
    decoders = [lambda p: p.argmax(1), lambda p: np.round(p @ np.arange(k)).astype(int)]
    fused = np.tensordot(weights, inner, 1)
    decoder = max(decoders, key=lambda d: round(balanced_accuracy_score(y[train], d(fused)), 12))
    probabilities = np.tensordot(weights, held_out, 1)
    return settings, weights, probabilities, decoder(probabilities)
