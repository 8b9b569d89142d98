"""The introduction's questions, each with its answer. One that no study bears on is not asked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from dysgrade.paper import claims
from dysgrade.paper.claims import NO, PARTLY, UNKNOWN, UNSHOWN, YES, Answer, Verdict
from dysgrade.paper.prose import added, phrases, stress
from dysgrade.paper.prose.phrases import name
from dysgrade.paper.results import EXTRA_ADDED, OURS, Results
from dysgrade.paper.text.document import Paragraph, paragraph
from dysgrade.paper.text.wording import equals, listed, sentence, uncapital

SHORT = {Verdict.BETTER: YES, Verdict.WORSE: NO, Verdict.TIE: UNSHOWN, Verdict.UNTESTED: UNKNOWN}


@dataclass(frozen=True)
class Question:
    text: str
    answer: Callable[[Results], Answer | None]


def _graded(results: Results) -> Answer | None:
    if not (lead := results.lead):
        return None
    verdict = claims.against_chance(results, lead)
    grounds = f"{name(results, lead)} reached {phrases.main_figure(results, lead)}"
    if verdict is not Verdict.BETTER:
        return SHORT[verdict], f"{grounds}, which is not shown to be better than chance"
    baselines = phrases.fair_baselines(results)
    paired = [found for other in baselines if (found := claims.comparison(results, lead, other))]
    if not paired:
        return YES, grounds
    beaten = all(each.verdict is Verdict.BETTER for each in paired)
    return YES, f"{grounds}, {'and' if beaten else 'but'} {phrases.standing(results, paired)}"


def _published(results: Results) -> Answer | None:
    if not (paired := phrases.against_published(results)):
        return None
    verdicts = {each.reversed().verdict for each in paired}
    grounds = f"the dysgrade model {phrases.standing(results, paired)}"
    return YES if Verdict.BETTER in verdicts else _weakest(verdicts), grounds


def _weakest(verdicts: set[Verdict]) -> str:
    """The short answer where no comparison was won."""
    return next(SHORT[v] for v in (Verdict.UNTESTED, Verdict.TIE, Verdict.WORSE) if v in verdicts)


def _fused(results: Results) -> Answer | None:
    if not (paired := claims.fusion_tests(results)):
        return None
    verdicts = {each.verdict for each in paired}
    grounds = f"AAF-Lite's fusion of all branches {phrases.standing(results, paired)}"
    if Verdict.BETTER in verdicts:
        return YES if len(verdicts) == 1 else PARTLY, grounds
    return NO if Verdict.WORSE in verdicts else _weakest(verdicts), grounds


def fusion_in_brief(results: Results) -> str:
    """A clause for the abstract, or ""."""
    short, _ = _fused(results) or ("", "")
    return {
        YES: "fusing all of AAF-Lite's branches was better than using fewer",
        PARTLY: "fusing all of AAF-Lite's branches was better than only some choices of fewer",
        NO: "fusing all of AAF-Lite's branches was worse than choosing among them",
        UNSHOWN: "fusing all of AAF-Lite's branches brought no detectable gain",
    }.get(short, "")


def _extra(results: Results) -> Answer | None:
    if not (paired := claims.comparison(results, EXTRA_ADDED, OURS)):
        return None
    figure = f" ({paired.number})" * (paired.verdict is not Verdict.UNTESTED)
    effect = added.EFFECTS[paired.verdict]
    return SHORT[paired.verdict], f"adding them to the dysgrade model {effect}{figure}"


def _change(results: Results) -> Answer | None:
    if not results.scores(results.lead).get("change"):
        return None
    if not (r := added.change_of(results)):
        return UNKNOWN, "too few labels changed between visits"
    return SHORT[claims.verdict_of(r)], f"the two changes correlated at {equals('r', r)}"


def _confounded(results: Results) -> Answer | None:
    if not results.audit or not results.lead:
        return None
    found, label = claims.confounds(results), results.known.label
    untested = listed((name(results, each) for each in found.untested), "or")
    if found.shared_recordings:
        return "Possibly", "some audio is filed under two speakers, which lets a model recognise it"
    if not found.flagged:
        if not found.clear:
            return UNKNOWN, "no confound could be tested"
        rest = f", though we could not test for one in {untested}" * bool(untested)
        return UNSHOWN, f"no confound that we tested predicted {label}{rest}"
    grounds = f"{phrases.flagged(results)} predicted {label}"
    if claims.verdict_of(found.beyond) is Verdict.BETTER:
        return PARTLY, f"{grounds}, but a partial correlation of {found.beyond} remained"
    return "Possibly", f"{grounds}, and the main model is not shown to add anything to that"


QUESTIONS = (
    Question("Can unseen speakers be graded above chance?", _graded),
    Question("Does a published system beat a small linear model?", _published),
    Question("Does fusing several views of the speech help?", _fused),
    Question("Do the extra features add anything?", _extra),
    Question("Does the score follow a speaker's change between visits?", _change),
    Question("Could something other than speech explain the scores?", _confounded),
    Question("Does the score hold when the recording is degraded?", stress.answer),
)


def answerable(studies: Sequence[Results]) -> list[Question]:
    tested = [results for results in studies if not results.smoke]
    return [question for question in QUESTIONS if any(map(question.answer, tested))]


def answers(studies: Sequence[Results]) -> Iterator[Paragraph]:
    for at, question in enumerate(answerable(studies), 1):
        given = [(r, found) for r in studies if not r.smoke and (found := question.answer(r))]
        shorts = {short for _, (short, _) in given}
        sentences = [f"{next(iter(shorts))}."] if len(shorts) == 1 else []
        for results, (short, grounds) in given:
            where = phrases.corpus(results)
            if len(shorts) > 1:
                sentences.append(f"On {where}, {uncapital(short)}: {grounds}.")
            elif len(studies) > 1:
                sentences.append(f"On {where}, {grounds}.")
            else:
                sentences.append(sentence(grounds))
        yield paragraph(*sentences, lead=f"{at}. {question.text}")
