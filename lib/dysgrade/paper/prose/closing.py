"""The discussion and the conclusion."""

from collections.abc import Iterator, Sequence

from dysgrade.paper import claims
from dysgrade.paper.claims import Comparison, Verdict
from dysgrade.paper.prose import added, phrases, questions, stress
from dysgrade.paper.prose.phrases import corpus, name
from dysgrade.paper.results import EXTRA_ADDED, NETWORK, OURS, SESSION, TWO_RIDGE, Results
from dysgrade.paper.text.document import SYNTHETIC, Block, Heading, Paragraph, paragraph, section
from dysgrade.paper.text.wording import listed, number, sentence, uncapital


def discussion(studies: Sequence[Results]) -> list[Block]:
    tested = [results for results in studies if results.lead and not results.smoke]
    return [
        Heading("Discussion"),
        *section(Heading("Answers", 2, "answers"), *questions.answers(studies)),
        *section(
            Heading("Reading the results", 2),
            paragraph(*_complexity(tested)),
            paragraph(*_ties(tested)),
            *(paragraph(*_pooling(results)) for results in tested),
        ),
        *section(Heading("Limitations", 2), *_limitations(studies)),
    ]


def _against_published(studies: Sequence[Results]) -> list[tuple[Results, Comparison]]:
    found = ((r, e) for r in studies for e in phrases.against_published(r))
    return [(results, each) for results, each in found if each.verdict is not Verdict.UNTESTED]


def _winners(studies: Sequence[Results]) -> str:
    """The published models that beat ours, each with its corpus."""
    lost = [(r, each) for r, each in _against_published(studies) if each.verdict is Verdict.WORSE]
    return listed(f"{name(results, each.rival)} on {corpus(results)}" for results, each in lost)


def _complexity(studies: Sequence[Results]) -> Iterator[str]:
    if not (paired := _against_published(studies)):
        return
    if winners := _winners(studies):
        yield (
            f"The dysgrade model was beaten by {winners}. It should therefore not be taken as the"
            " best choice for such speech, though one corpus does not show that the order would"
            " hold in another."
        )
        return
    most = max(results.scores(OURS)["speakers"] for results, _ in paired)
    yield (
        "By the main metric, no published system was shown to beat a linear model on frozen"
        f" features. One likely reason is the number of labels. With at most {most:,} speakers,"
        " there is little from which to learn how to weight several branches, while a pretrained"
        " encoder has already learned much of what typical speech sounds like. Our experiments do"
        " not isolate that cause: the models differ in their features and targets as well as in"
        " their size."
    )
    if any(r.corpus["has_scores"] and each.verdict is Verdict.BETTER for r, each in paired):
        yield (
            "In particular, the dysgrade model is trained on the rated scores, while the published"
            " systems see only the classes, and a correlation with those scores favours it."
        )
    if any(encoder.is_whisper for results, _ in paired for encoder in results.encoders):
        yield "The published systems were also not given Whisper, which the dysgrade model had."


def _ties(studies: Sequence[Results]) -> Iterator[str]:
    for results in studies:
        plain = claims.comparison(results, OURS, TWO_RIDGE)
        if plain and plain.verdict in (Verdict.TIE, Verdict.WORSE):
            yield (
                f"On {corpus(results)}, the dysgrade model's further measures and its choice among"
                " candidates bought no detectable gain over the plain ridge baseline."
            )
    ties = [
        (max(abs(end or 0) for end in each.number.interval or ()), results, each)
        for results in studies
        for each in phrases.ours_against(results, phrases.rivals(results))
        if each.verdict is Verdict.TIE
    ]
    if ties:
        size, results, each = max(ties, key=lambda tie: tie[0])
        yield (
            "That two models could not be told apart does not show that they are equal. On"
            f" {corpus(results)}, the data leave room for a difference of up to {number(size, 2)}"
            f" in {phrases.metric_name(each.metric)} between the dysgrade model and"
            f" {name(results, each.rival)}. More speakers would narrow that interval; more repeats"
            " of the folds would not."
        )


def _pooling(results: Results) -> Iterator[str]:
    scores, known = results.scores(results.lead), results.known
    within = scores.get("within_sites", {}).get("pearson")
    flagged = claims.confounds(results).flagged
    if "site" in flagged and within is not None and within < (scores["pearson"] or 0):
        yield (
            f"On {corpus(results)}, the correlation fell from {number(scores['pearson'], 2)} to"
            f" {number(within, 2)} once the {known.sites} were taken apart. Some of that fall"
            f" would occur for any grader, since the labels vary less within a {known.site}. But"
            f" the pooled figure also rewards a model for recognising the {known.site}, and"
            " speaker-disjoint folds cannot separate the two. The lower figure is the safer guide"
            " to how well a model would rank speakers who were all recorded alike."
        )
    elif "age_sex" in flagged:
        yield (
            f"On {corpus(results)}, the classes differ in age or sex, and both can be heard in a"
            " voice. Part of any model's score there may come from that and not from the disorder."
            " Regression removes only a linear effect; groups that were matched at recruitment"
            " would settle the matter."
        )


def _limitations(studies: Sequence[Results]) -> Iterator[Paragraph]:
    absent = phrases.originals_not_run(studies)
    unlike = [
        f"{corpus(r)} {r.known.unlike_dysarthria}" for r in studies if r.known.unlike_dysarthria
    ]
    yield paragraph(
        f"Simulated impairment follows the few rules of its generator, so a good score on"
        f" {SYNTHETIC} shows only that the software finds a planted effect."
        * any(results.synthetic for results in studies),
        f"The labels limit what can be concluded: {listed(dict.fromkeys(unlike))}." * bool(unlike),
        f"Nothing here was run on {listed(absent, 'or')}, so the figures that were published"
        " there are neither confirmed nor refuted." * bool(absent),
        "Each model was trained and tested within one corpus, and its results need not hold for"
        " other people, languages, rooms or microphones.",
    )
    yield paragraph(
        "Nested folds guard the choices that the code makes, and not those that went into"
        " designing the method.",
        *dict.fromkeys(each for results in studies for each in _informed(results)),
        "AAF-Lite's best published figures used a larger recogniser than we gave it."
        * any(_has_small_recogniser(results) for results in studies),
        "The network had a short schedule, and more training might change its rank."
        * any(r.scores(NETWORK) and r.has_short_schedule for r in studies),
        "The intervals cover the sampling of the tested speakers, with the fitted models held"
        " fixed. They leave out the variation of the training set, are too narrow where there are"
        " few errors, and are not adjusted for the number of comparisons.",
    )
    yield paragraph(
        "A recogniser penalises accent, noise and rare words as well as impairment."
        * any(each.scores_prompts for results in studies for each in results.encoders),
        *stress.limitations(studies),
        "The audit checks a few named confounds, with little power in a small corpus, so one that"
        " is not flagged may still be there." * any(results.audit for results in studies),
        "Every grade here is a research measure, and not a diagnosis.",
    )


def _has_small_recogniser(results: Results) -> bool:
    sources = [each.source for each in results.encoders if not each.is_whisper]
    return phrases.ran([results], SESSION) and sources == ["facebook/wav2vec2-base-960h"]


def _informed(results: Results) -> Iterator[str]:
    if results.known.informed_design and results.scores(OURS):
        uses = [
            "its use of Whisper" * any(each.is_whisper for each in results.encoders),
            "its degraded training copies" * stress.trains_on_copies(results),
        ]
        yield (
            f"The design of the dysgrade model{f', including {listed(uses)},' * any(uses)} was"
            f" informed by trials on the speakers of {corpus(results)}. Its figures there are"
            " therefore optimistic, and so is any lead over the published systems, which had no"
            " such trials. They should be expected to be lower on new speakers."
        )
    if results.known.informed_session_model and results.scores(SESSION):
        yield (
            "AAF-Lite's session model was designed on the speakers of UA-Speech, so its figures"
            " there are optimistic."
        )


def conclusion(studies: Sequence[Results]) -> list[Block]:
    tested = [results for results in studies if results.lead and not results.smoke]
    return section(Heading("Conclusion"), paragraph(*_conclusions(tested)))


def _conclusions(studies: Sequence[Results]) -> Iterator[str]:
    if not studies:
        yield "These runs check that the pipeline works, and support no conclusion."
        return
    good = [r for r in studies if claims.against_chance(r, r.lead) is Verdict.BETTER]
    if good:
        yield f"Unseen speakers of {listed(map(corpus, good))} were graded above chance."
    if poor := [corpus(results) for results in studies if results not in good]:
        yield f"On {listed(poor)}, the main model was not shown to do better than chance."
    if winners := _winners(studies):
        yield f"The dysgrade model was beaten by {winners}."
    elif _against_published(studies):
        yield "None of the published systems that we ran was shown to beat a small linear model."
    for results in studies:
        where = f"on {corpus(results)}, " * (len(studies) > 1)
        baselines = phrases.ours_against(results, phrases.fair_baselines(results))
        if unbeaten := [each for each in baselines if each.verdict is not Verdict.BETTER]:
            yield sentence(f"{where}the dysgrade model {phrases.standing(results, unbeaten)}")
        if claims.confounds(results).shared_recordings:
            yield sentence(f"{where}the results are in doubt while two speakers share audio")
        if fusion := questions.fusion_in_brief(results):
            yield sentence(where + fusion)
        if paired := claims.comparison(results, EXTRA_ADDED, OURS):
            effect = added.EFFECTS[paired.verdict]
            yield sentence(f"{where}adding the extra features to the dysgrade model {effect}")
        if change := added.change_in_brief(results):
            yield sentence(where + uncapital(change))
    if confounded := [corpus(r) for r in studies if claims.confounds(r).flagged]:
        yield (
            f"On {listed(confounded)}, something other than speech also predicted the label, and"
            " holding speakers out did not reveal it. A grader's score is best reported beside"
            " what such predictors reach on the same folds."
        )
    graded = not all(r.synthetic or r.known.unlike_dysarthria for r in studies)
    yield (
        "The next step is to test the fitted models, unchanged, on "
        + (
            "speakers who were recorded elsewhere."
            if graded
            else "speakers whose dysarthria clinicians have graded."
        )
    )
