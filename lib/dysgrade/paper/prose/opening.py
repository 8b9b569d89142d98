"""The title, the abstract, the introduction and related work."""

from collections.abc import Iterator, Sequence

from dysgrade.paper.claims import Verdict, against_chance, confounds
from dysgrade.paper.prose import added, phrases, questions, replication, stress
from dysgrade.paper.prose.phrases import name, ran
from dysgrade.paper.results import FUSION, HYB, NETWORK, OURS, SESSION, Results
from dysgrade.paper.tables.published import published_rows
from dysgrade.paper.text.document import SYNTHETIC, Block, Bullets, Heading, paragraph, section
from dysgrade.paper.text.numbering import cite, ref
from dysgrade.paper.text.wording import (
    capital,
    counted,
    equals,
    estimate,
    listed,
    sentence,
    spelled,
)


def title(studies: Sequence[Results]) -> str:
    if all(results.smoke for results in studies):
        return "A smoke run: a check of the pipeline, and not a result"
    if all(results.synthetic for results in studies):
        return f"Grading simulated impairment: a check of the pipeline on {SYNTHETIC}"
    if len(studies) > 1 and phrases.systems_in(studies) and ran(studies, OURS):
        return (
            "What do dysarthria graders hear? Published systems and a linear model, tested on"
            " unseen speakers"
        )
    where = f": {studies[0].title}" if len(studies) == 1 else ""
    return f"Grading the speech of unseen speakers{where}"


def abstract(studies: Sequence[Results]) -> str:
    audited = ", paired comparisons and an audit for confounds" * any(r.audit for r in studies)
    absent = phrases.originals_not_run(studies) if any(r.known.cited for r in studies) else []
    return paragraph(
        "A model that grades dysarthria learns from few speakers, and can score well by recognising"
        " their rooms or their age.",
        f"We tested {_evaluated(studies)} on held-out speakers, with nested folds{audited}.",
        *(each for results in studies for each in _found(results)),
        "No corpus here is labelled with the severity of dysarthria."
        * all(r.known.unlike_dysarthria != "" for r in studies),
        f"Nothing was run on {listed(absent, 'or')}, so the figures published there are neither"
        " confirmed nor refuted." * bool(absent),
    ).text


def _evaluated(studies: Sequence[Results]) -> str:
    systems = phrases.systems_in(studies)
    published = f"{spelled(len(systems), 'published system')} ({listed(systems)})" * bool(systems)
    linear = "a small linear model (dysgrade)" * ran(studies, OURS)
    others = dict.fromkeys(name(r, model) for r in studies for model in r.graders)
    return " and ".join(filter(None, [published, linear])) or listed(others) or "baselines only"


def _found(results: Results) -> Iterator[str]:
    """A study's headline, with what it is a result about and what the audit holds against it."""
    where, lead = phrases.corpus(results), results.lead
    if results.smoke:
        yield f"The run on {where} tests one fold per class, so it gives no result."
        return
    if not lead:
        yield f"No model has results on {where}."
        return
    scores, known = results.scores(lead), results.known
    who = counted(scores["speakers"], "speaker").replace("speakers", known.speakers)
    who += f", {counted(scores['n'], 'visit')}" * (results.unit == "visit")
    within = estimate(scores.get("within_sites", {}), "pearson", 2)
    sites = len(scores.get("within_sites", {}).get("sites", ()))
    yield (
        f"On {where} ({who}), {name(results, lead)} reached {phrases.main_figure(results, lead)}"
        + f" against {known.label}" * (results.metric == "pearson")
        + f", and {equals('r', within)} within its {spelled(sites)} {known.sites}" * bool(within)
        + "; this is not shown to be better than chance"
        * (against_chance(results, lead) is not Verdict.BETTER)
        + "."
    )
    others = [*phrases.fair_baselines(results), *phrases.rivals(results)]
    if paired := phrases.ours_against(results, others):
        subject = (
            "It"
            if lead == OURS
            else f"With {phrases.main_figure(results, OURS)}, {name(results, OURS)}"
        )
        yield f"{subject} {phrases.standing(results, paired)}."
    if known.informed_design and results.scores(OURS):
        yield "Trials on these speakers informed its design, which flatters it."
    yield replication.in_brief(results)
    yield sentence(questions.fusion_in_brief(results))
    yield added.extra_in_brief(results)
    yield added.change_in_brief(results)
    yield stress.in_brief(results)
    if flagged := phrases.flagged(results):
        several = len(confounds(results).flagged) > 1
        yield f"{capital(flagged)} alone {'each ' * several}predicted {known.label}."
    if confounds(results).shared_recordings:
        yield "Some audio is filed under two speakers, so the folds are not speaker-disjoint."


def introduction(studies: Sequence[Results]) -> list[Block]:
    asked = [question.text for question in questions.answerable(studies)]
    corpora = listed(map(phrases.corpus, studies))
    return section(
        Heading("Introduction"),
        paragraph(
            "Dysarthria is a disorder of the movements of speech. It follows from damage to the"
            " nervous system, as in cerebral palsy, stroke or amyotrophic lateral sclerosis (ALS),"
            " and its severity guides therapy and marks the progress of disease. Severity is"
            " usually judged by ear. Listening takes trained people's time, and it is not precise:"
            " with human listeners, the smallest change in intelligibility that can be told from"
            f" measurement error is about 12 percentage points{cite('stipancic')}. A grade computed"
            " from a recording would cost little, and would not depend on who listens."
        ),
        paragraph(
            "Such a grade is easy to compute and hard to validate. Severity is a property of a"
            " speaker, so a corpus of thousands of recordings holds only as many independent labels"
            " as it has speakers. With so few, the gap between two models can be smaller than the"
            " effect of who happened to be recruited, and any setting that is chosen with the test"
            " speakers in view flatters the result. Speakers who differ in severity may also"
            " differ in age, and in where and when they were recorded. A model may learn those"
            " differences, score well, and hear nothing of the disorder."
        ),
        paragraph(
            f"We therefore put {_evaluated(studies)} through one protocol on {corpora}. No held-out"
            " speaker influences a fit or a choice, and every interval reflects the number of"
            " speakers and not of recordings.",
            f"We ask {spelled(len(asked), 'question')}, which {ref('answers')} answers:"
            * bool(asked),
        ),
        Bullets(asked, numbered=True),
    )


def related_work(studies: Sequence[Results]) -> list[Block]:
    """Only what bears on the kinds of speech and the systems that were run."""
    prompts, vowels = (any(r.prompted is kind for r in studies) for kind in (True, False))
    return section(
        Heading("Related work"),
        paragraph(_recognisers() * prompts, lead="Grading with a recogniser"),
        paragraph(_aaf(studies), lead="Fusing views of a word"),
        paragraph(_voice() * vowels, _hyb() * ran(studies, HYB), lead="Vowels and syllable trains"),
        paragraph(
            "Schu and colleagues told patients from controls in two standard corpora as well from"
            f" the non-speech parts of the recordings as from the speech{cite('schu')}. Keeping"
            " speakers apart in the folds does not guard against this, because a room or a"
            " microphone can be shared by a whole class. Our audit extends their test to other"
            " properties of the recordings and the speakers, and makes it a part of every run."
            * any(results.audit for results in studies),
            lead="Confounds",
        ),
    )


def _recognisers() -> str:
    return (
        "When the text is known, a recogniser trained on typical speech can stand in for an"
        f" unfamiliar listener. PathBench{cite('pathbench')} compares such measures on 14 speakers"
        f" of UA-Speech{cite('uaspeech')}. With large checkpoints, the mean posterior of the"
        f" prompted symbols correlates 0.98 with intelligibility, and the distance from healthy"
        " speakers' recordings of the same text 0.97. Speaking rate alone reaches 0.78 in"
        " magnitude, and in ALS intelligibility falls sharply once speech has slowed to about 100"
        f" to 120 words a minute{cite('ball')}. Rate is thus a baseline that a model has to beat."
        " Other work fine-tunes the encoder, with a loss that discourages it from learning who"
        f" speaks{cite('salr')}."
    )


def _aaf(studies: Sequence[Results]) -> str:
    if not ran(studies, SESSION, FUSION, NETWORK):
        return ""
    rows = {row["model"]: row for row in published_rows()}
    session, alone, fused = (rows[model] for model in (SESSION, "fusion_recogniser", FUSION))
    text = (
        f"The Acoustic-Aware Fusion (AAF) project{cite('aaf')} starts from the premise that"
        " learned, segmental and suprasegmental descriptions of a word complement each other."
    )
    if ran(studies, NETWORK):
        text += " Its gated-fusion network learns all three from end to end."
    if ran(studies, SESSION, FUSION):
        text += (
            f" Its final system, AAF-Lite, uses frozen features, and grades {session['correct']} of"
            f" the {session['n']} dysarthric speakers of UA-Speech correctly. That figure comes"
            " from one or two scores of a recogniser, however, and not from a fusion. In the"
            " project's stored outputs, the recogniser alone grades single words with an"
            f" accuracy of {alone['accuracy']}, and all branches together with {fused['accuracy']}."
        )
    return text


def _voice() -> str:
    return (
        "A sustained vowel or a rapid train of syllables needs no reading and no recogniser, and"
        " is much the same task in every language. Such recordings are described by measures of"
        " perturbation and noise, by cepstral peak prominence, which has clinical"
        f" cut-offs{cite('murton')}, or by general sets such as eGeMAPS{cite('egemaps')}."
    )


def _hyb() -> str:
    rows = {row["model"]: row for row in published_rows()}
    return (
        f"Hyb-DysNet{cite('hyb')} joins that set to spectral descriptors and the states of a speech"
        " encoder, and grades the patients of the SAND challenge with an ensemble. Its authors"
        f" report a macro-F1 of {rows['hyb_dysnet_test']['macro_f1']} per test subject, which no"
        f" stored output confirms, and {rows['hyb_dysnet_official']['macro_f1']} per validation"
        " file, which came from another model than the one that they describe."
    )
