"""One run's method in a paragraph, for the user's own manuscript."""

from collections.abc import Iterator

from dysgrade.evaluation.intervals import CONFIDENCE, RESAMPLES
from dysgrade.evaluation.titles import in_sentence
from dysgrade.paper import claims
from dysgrade.paper import results as models
from dysgrade.paper.prose import material, method, phrases, stress
from dysgrade.paper.results import OURS, Results
from dysgrade.paper.text.document import paragraph
from dysgrade.paper.text.numbering import Numbering, cite
from dysgrade.paper.text.wording import count, listed, one_line, percent

SOURCES = dict.fromkeys(phrases.PUBLISHED_MODELS, "aaf") | {models.HYB: "hyb"}


def methods_paragraph(results: Results) -> str:
    """Plain text, followed by its references."""
    numbering = Numbering()
    lines = [numbering.text(paragraph(*_sentences(results)).text), ""]
    lines += [f"[{n}] {work}" for n, work in enumerate(numbering.references, 1)]
    return "\n".join(map(one_line, [*lines, numbering.note])).strip() + "\n"


def _sentences(results: Results) -> Iterator[str]:
    yield from (warning.text for warning in material.warnings(results))
    yield material.corpus(results)
    yield "Audio was mixed to one channel and resampled to 16 kHz."
    if material.front_end(results).finds_attempts:
        yield "Only the speaker's own attempt at each task was measured."
    if results.scores(OURS):
        target = "rated score" if results.corpus["has_scores"] else "class index"
        features = f" from {found}" if (found := _features(results)) else ""
        yield f"The dysgrade model, a mean of ridge regressions, predicted the {target}{features}."
        yield stress.training([results])
    others = [
        phrases.name(results, model) + (cite(SOURCES[model]) if model in SOURCES else "")
        for model in (*results.graders, *phrases.fair_baselines(results))
        if model != OURS
    ]
    yield f"We {'also ' * bool(results.scores(OURS))}ran {listed(others)}." * bool(others)
    yield (
        f"We used {material.folds(results)}, with every fit and choice made in inner folds of the"
        " training speakers."
    )
    yield "All of a speaker's visits stayed in one fold." * (results.unit == "visit")
    yield (
        f"The main metric was {in_sentence(results.metric)} per"
        f" {results.unit}. Its {percent(CONFIDENCE)} intervals came from {count(RESAMPLES)}"
        " bootstrap resamples of the speakers"
        + ", as did those of paired differences" * bool(results.audit.get("paired"))
        + "."
    )
    found_out = claims.confounds(results)
    if tested := listed(
        phrases.name(results, n) for n in sorted(found_out.flagged + found_out.clear)
    ):
        yield f"We tested {tested} for confounding, by permutation with Holm's correction."
    yield method.software([results])


def _features(results: Results) -> str:
    scoring = [each for each in results.encoders if each.scores_prompts]
    sets = results.settings.get("acoustics", ())
    if results.prompted:
        own = [
            f"wav2vec 2.0's scores of the prompt{cite('wav2vec2')}"
            * any(not each.is_whisper for each in scoring),
            f"Whisper's teacher-forced probabilities of the prompt{cite('whisper')}"
            * any(each.is_whisper for each in scoring),
            "speech timing",
        ]
    else:
        own = [
            f"voice measures from Praat{cite('parselmouth')}" * ("voice" in sets),
            f"eGeMAPS{cite('egemaps')}" * ("egemaps" in sets),
            "spectral descriptors" * ("spectral" in sets),
        ]
    return listed([*own, "an encoder's pooled hidden states" * bool(results.encoders)])
