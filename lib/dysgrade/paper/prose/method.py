"""The method section, which describes only what was run."""

from collections.abc import Iterator, Sequence

from dysgrade.evaluation.intervals import CONFIDENCE, RESAMPLES
from dysgrade.paper import results as models
from dysgrade.paper.claims import confounds
from dysgrade.paper.prose import material, phrases, stress
from dysgrade.paper.prose.phrases import ran
from dysgrade.paper.results import OURS, Results
from dysgrade.paper.text.document import Block, Heading, Paragraph, paragraph, section
from dysgrade.paper.text.numbering import cite, ref
from dysgrade.paper.text.wording import count, listed, percent, sentence, spelled
from dysgrade.studies.network import NETWORK_HEARS_S

MOST_COLUMNS_NAMED = 5


def method(studies: Sequence[Results], has_table: bool) -> list[Block]:
    corpora = [Paragraph(material.corpus(results), results.title) for results in studies]
    table = f"{ref('material')} describes the speakers of each class." * has_table
    corpora[-1] = paragraph(corpora[-1].text, table, lead=corpora[-1].lead * (len(studies) > 1))
    return [
        Heading("Method"),
        *section(Heading("Speech material", 2), *corpora),
        *section(Heading("Features", 2), *material.features(studies)),
        *section(Heading("Models", 2), *_models(studies)),
        *section(Heading("Evaluation", 2), *_evaluation(studies)),
        *section(Heading("Audit", 2), *_audit([results for results in studies if results.audit])),
    ]


def _models(studies: Sequence[Results]) -> Iterator[Paragraph]:
    if ran(studies, OURS):
        yield paragraph(*_ours([r for r in studies if r.scores(OURS)]), lead="A linear model")
    yield paragraph(*_aaf_lite(studies), lead="AAF-Lite")
    yield paragraph(*_network(studies), lead="The gated-fusion network")
    yield paragraph(*_hyb_dysnet(studies), lead="Hyb-DysNet")
    yield paragraph(_departures(studies), lead="Departures from the original")
    yield paragraph(*_extra(studies), lead="Extra features")
    yield paragraph(*_baselines(studies), lead="Baselines")


def _ours(studies: Sequence[Results]) -> Iterator[str]:
    rated = {results.corpus["has_scores"] for results in studies}
    target = "the rated score" if True in rated else "the class index"
    yield (
        "The dysgrade model is a mean of ridge regressions on standardised features, with one"
        f" penalty for each block of features. It predicts {target}"
        f"{', or the class index where there is none' * (len(rated) > 1)}."
    )
    if any(results.prompted for results in studies):
        yield (
            "For read speech, the blocks are the recogniser and timing measures, and the hidden"
            " states, which are penalised more heavily."
        )
    if not all(results.prompted for results in studies):
        yield "For vowels and syllables, each task's features stay apart in one row per speaker."
    yield (
        "The inner folds choose among a few declared combinations of blocks by squared error, and"
        " calibrate the winner. Their residuals also give the class probabilities, and a conformal"
        " 90% interval for each score. The grade is the median class."
    )
    yield stress.training(studies)


def _aaf_lite(studies: Sequence[Results]) -> Iterator[str]:
    if ran(studies, models.SESSION):
        yield (
            f"The session model{cite('aaf')} averages one or two of the CTC recogniser's measures"
            " over a speaker's recordings, and applies a Gaussian rule with pooled variance and"
            " equal priors. The inner folds choose the measures."
        )
    if ran(studies, models.FUSION):
        yield (
            f"The fusion{cite('aaf') * (not ran(studies, models.SESSION))} fits a logistic"
            " regression to each branch of features, after principal component analysis for the"
            " wide ones, and takes a weighted sum of their probabilities. A speaker gets the median"
            " of the utterances' grades. To test whether fusing helps, we also let the inner folds"
            " choose the best single branch and the best smaller subset, and compared the whole"
            " with those."
        )


def _network(studies: Sequence[Results]) -> Iterator[str]:
    if ran(studies, models.NETWORK):
        yield (
            f"The network{cite('aaf')} joins wav2vec 2.0, adapted with low-rank"
            f" updates{cite('lora')}, to a convolutional branch for each kind of track. A softmax"
            " gate weights the three embeddings, and an ordinal head predicts the"
            f" class{cite('coral')}. The loss adds a penalty on redundancy between the branches,"
            " and a speaker classifier behind a gradient reversal. Training stops early on"
            " validation speakers. Unlike the original, this version keeps padding out of every"
            " normalisation and attention, and starts the ordinal thresholds from the class priors."
            f" As published, it hears the first {NETWORK_HEARS_S} s of each recording."
        )


def _hyb_dysnet(studies: Sequence[Results]) -> Iterator[str]:
    if not (own := [results for results in studies if results.scores(models.HYB)]):
        return
    yield (
        f"We followed the published description{cite('hyb')}, with our own list of spectral"
        " descriptors, since the authors' is not given. Inside each training fold, the recordings"
        " are oversampled to balance the classes and standardised, and the best features by"
        " analysis of variance go to XGBoost, LightGBM and a logistic regression for a weighted"
        " vote. A speaker gets the majority of the recordings' grades."
    )
    sources = dict.fromkeys(r.encoders[0].source for r in own if r.encoders)
    if others := [source for source in sources if "xls-r" not in source.lower()]:
        yield f"Its encoder was {listed(others, 'or')}, in place of the larger XLS-R{cite('xlsr')}."


def _departures(studies: Sequence[Results]) -> str:
    """Those of AAF's front end, where every study makes them."""
    ends = [material.front_end(r) for r in studies if ran([r], models.SESSION, models.FUSION)]
    made = [
        "We encoded the whole span, where the original pads or cuts it to 4 s: padding changes the"
        " encoder's output, and the cut falls mostly on the slowest speakers."
        * all(not each.window_s for each in ends),
        "We masked the frames in which Praat gives no value, since zeros there make the statistics"
        " measure a clip's length." * all(not each.undefined_as_zero for each in ends),
        "We ended the CTC target with the delimiter that the recogniser emits; without it, the"
        " likelihood mostly measures a word's length." * all(e.closing_delimiter for e in ends),
    ]
    ways = spelled(sum(map(bool, made)), "way")
    lead = f"Our front end differs from AAF-Lite's in {ways}."
    return paragraph(lead, *made).text * bool(ends and any(made))


def _extra(studies: Sequence[Results]) -> Iterator[str]:
    for results in studies:
        if not (columns := results.extra_columns):
            continue
        named = f" ({listed(columns)})" * (len(columns) <= MOST_COLUMNS_NAMED)
        uses = [
            "modelled alone" * ran([results], models.EXTRA_ALONE),
            "added to the dysgrade model's features" * ran([results], models.EXTRA_ADDED),
            *(f"given to {phrases.NAMES[model]}" for model in results.given_extra),
        ]
        yield (
            f"A table of {spelled(len(columns), 'further feature')}{named} came with"
            f" {phrases.corpus(results)}."
        )
        yield f"It was {listed(uses)}, on the same folds." * any(uses)
        yield "Those folds do not cover any fitting that went into the table itself."


def _baselines(studies: Sequence[Results]) -> Iterator[str]:
    described = {
        models.MAJORITY: "The simplest baseline always names the largest class.",
        models.RATE: "Speaking rate alone, in a ridge regression, is a fair baseline: it is a"
        " property of the speech, but needs no knowledge of how the speech sounds.",
        models.CONTROLS: "Another is the distance of a recording's encoded frames, after time"
        " warping, from those of controls who say the same prompt.",
        models.TWO_RIDGE: "The plain ridge baseline is the mean of two ridge models, one on the CTC"
        " recogniser's basic measures with the rate, and one on the hidden states.",
        models.AUTHORS: "Where a corpus comes with its authors' features, we fitted a logistic"
        " regression to all of them.",
    }
    yield from (text for model, text in described.items() if ran(studies, model))


def _evaluation(studies: Sequence[Results]) -> Iterator[Paragraph]:
    schemes: dict[str, list[str]] = {}
    for results in studies:
        schemes.setdefault(material.folds(results), []).append(phrases.corpus(results))
    used = (s + f" on {listed(where)}" * (len(schemes) > 1) for s, where in schemes.items())
    repeats = [{r.scores(m)["repeats"] for m in r.graders} for r in studies]
    yield paragraph(
        f"We used {listed(used)}.",
        "The folds were nested: everything that is fitted or chosen, scaling included, saw only"
        " the training speakers.",
        "Each visit was graded on its own, and all of a speaker's visits stayed in one fold."
        * any(results.unit == "visit" for results in studies),
        "Metrics were computed on the pooled held-out predictions of a repeat, and then averaged."
        * any(max(each, default=1) > 1 for each in repeats),
        "The costlier models ran fewer repeats, and a comparison uses those that both have."
        * any(len(each) > 1 for each in repeats),
    )
    metrics = {
        "pearson": "Pearson's r between the held-out score and the rated one, where a model of"
        " classes is scored by its expected class index",
        "auroc": "the area under the ROC curve (AUROC), averaged over the classes",
    }
    main = [
        sentence(
            f"on {listed(where)}, " * (len(where) < len(studies)) + f"the main metric is {text}"
        )
        for metric, text in metrics.items()
        if (where := [phrases.corpus(r) for r in studies if r.metric == metric])
    ]
    yield paragraph(
        *main,
        "Macro-F1 judges the grades themselves.",
        f"Brackets hold {percent(CONFIDENCE)} intervals, from {count(RESAMPLES)} bootstrap"
        " resamples of the speakers, each with all of their recordings.",
        "A share of speakers gets the exact binomial interval."
        * any(results.unit == "speaker" for results in studies),
        "To compare two models, we applied each resample to both, and we call one better only if"
        " the interval of their difference excludes zero."
        * any(results.audit.get("paired") for results in studies),
    )
    yield paragraph(software(studies), f"{ref('provenance')} lists the settings' hashes and seeds.")


def software(studies: Sequence[Results]) -> str:
    versions = dict.fromkeys(filter(None, (r.provenance["version"] for r in studies)))
    commits = dict.fromkeys(filter(None, (results.commit for results in studies)))
    used = dict.fromkeys(material.checkpoint(each) for r in studies for each in r.encoders)
    return (
        "All results come from the dysgrade software"
        + f", version {listed(versions)}" * bool(versions)
        + f", at commit{'s' * (len(commits) > 1)} {listed(commits)}" * bool(commits)
        + "."
        + f" The checkpoint{'s were' if len(used) > 1 else ' was'} {listed(used)}." * bool(used)
    )


def _audit(studies: Sequence[Results]) -> Iterator[Paragraph]:
    if not studies:
        return
    sites = [results for results in studies if "site" in results.audit["confounds"]]
    counts = {t.get("permutations") for r in studies for t in r.audit["confounds"].values()}
    shuffles = listed(map(count, sorted(filter(None, counts))), "or")
    yield paragraph(
        "We ran a ridge regression, on the same folds, on each of the things that should not"
        " predict the label: the spectrum of the non-speech parts, the noise level, the codec and"
        f" sample rate, {'age and sex, and the site' if sites else 'and age and sex'}.",
        "Pooled held-out correlations are biased below zero, so each predictor was judged against"
        f" its own null distribution, from {shuffles or 'many'} permutations of the labels between"
        " speakers, with Holm's correction at 5%.",
        "A predictor that hardly varies, or that few speakers have, cannot be tested and is not"
        " ruled out.",
        "The main model's score was then correlated with the label again, with the confounds"
        " regressed out of both." * any(confounds(results).beyond for results in studies),
        "A model's own p-value comes from repeating its whole nested procedure on the permuted"
        " labels." * any(r.audit["permutation_tests"].keys() & set(r.graders) for r in studies),
    )
    yield paragraph(stress.method(studies))
