"""Who was recorded, and what was measured."""

from collections.abc import Iterator, Sequence
from typing import Any

from dysgrade.paper.prose.phrases import ran
from dysgrade.paper.results import FUSION, HYB, NETWORK, OURS, Encoder, Results
from dysgrade.paper.text.document import SYNTHETIC, Paragraph, paragraph
from dysgrade.paper.text.numbering import cite, cite_text
from dysgrade.paper.text.wording import counted, listed, sentence, spelled, uncapital
from dysgrade.studies.settings import SYLLABLE_TRAINS, FrontEnd, Labels, Study

UNSTATED = (Study.model_fields["population"].default, Labels().meaning, "")


def warnings(results: Results) -> list[Paragraph]:
    """What a reader must know before any number of this run."""
    found = {
        f"These results come from {SYNTHETIC}. They show that the pipeline works, and say nothing"
        " about people with dysarthria.": results.synthetic,
        "This smoke run tests one fold per class. It is a check, and not a result.": results.smoke,
        "The audit has not been run, so no confound has been checked.": not results.audit,
    }
    return [Paragraph(text, alert=True) for text, applies in found.items() if applies]


def corpus(results: Results) -> str:
    """What the study leaves unstated goes unsaid."""
    about, known = results.corpus, results.known
    source = cite(known.reference) if known.reference else cite_text(about["citation"])
    speech = "read speech" if results.prompted else "sustained vowels or syllable trains"
    who = f" from {about['population']}" * (about["population"] not in UNSTATED)
    limits = listed(f"{limit:g}" for limit in about["limits"])
    classes = f"{spelled(len(results.classes))} classes are {listed(results.classes)}"
    return paragraph(
        sentence(f"the corpus{source} {known.about or f'holds {speech}{who}'}"),
        sizes(results),
        sentence(f"the label is {about['label_meaning']}")
        * (about["label_meaning"] not in UNSTATED),
        f"The {classes}{f', divided at {limits}' * bool(limits)}.",
    ).text


def sizes(results: Results) -> str:
    about = results.corpus | _after_losses(results)
    lost = results.corpus["recordings"] - about["recordings"]
    who = [counted(about["speakers"], "graded speaker" if about["controls"] else "speaker")]
    if "visits" in about:
        who[0] += f" at {counted(about['visits'], 'visit')}"
    who += [counted(about["controls"], "control")] * bool(about["controls"])
    sites = len(results.scores(results.lead).get("within_sites", {}).get("sites", ()))
    where = f", from {spelled(sites)} sites" * (sites > 1 and not results.known.cited)
    outcomes = list(results.table("attempts.csv").get("outcome", ()))
    trimmed, abandoned = map(outcomes.count, ("trimmed", "abandoned"))
    losses = [
        f"excluded {counted(about['excluded'], 'file')} that could not be used"
        * bool(about["excluded"]),
        f"left out {counted(lost, 'take')} that held no attempt at the task" * bool(lost),
        f"cut other sounds from {spelled(trimmed, 'take')}" * bool(trimmed),
        f"counted {spelled(abandoned, 'take')} as abandoned" * bool(abandoned),
    ]
    text = f"We used {counted(about['recordings'], 'recording')} of {listed(who)}{where}."
    return text + f" We {listed(losses)}." * any(losses)


def _after_losses(results: Results) -> dict[str, Any]:
    """Stage 1's counts, less the takes that were left out and those who had no other."""
    if (rows := results.speakers).empty:
        return {}
    rows["gone"] = (rows["left_out"] > 0) & (rows["used"] == 0)
    graded = rows[rows["rank"].notna()]
    lost = {
        "recordings": rows["left_out"].sum(),
        "speakers": graded.groupby("speaker")["gone"].all().sum(),
        "visits": graded["gone"].sum(),
        "controls": rows[rows["control"]].groupby("speaker")["gone"].all().sum(),
    }
    return {key: results.corpus[key] - int(n) for key, n in lost.items() if key in results.corpus}


def folds(results: Results) -> str:
    """Such as "leave-one-speaker-out cross-validation"."""
    scheme = uncapital(results.corpus["folds"].partition(";")[0].removesuffix("."))
    return scheme if "cross-validation" in scheme else scheme.replace("-out", "-out folds", 1)


def notes(results: Results) -> list[str]:
    """What the stages skipped or repaired, and why."""
    found = list(results.corpus["notes"])
    if found and not results.names_speakers:
        count = spelled(len(found), "note")
        found = [f"The run's corpus.json has {count} on the corpus, which may name speakers"]
    for path in sorted(results.folder.glob("skipped/[!.]*.json")):
        if reason := results.record(f"skipped/{path.name}").get("reason"):
            found.append(f"A model that the study names was skipped, since {reason}")
    reference = results.record("reference.json")
    if reference.get("reason") and results.prompted:
        found.append(f"No control reference was used: {reference['reason']}")
    sources = results.frozen.get("at_freezing", {}).get("checkpoints", {})
    found += [
        f"The encoder {sources.get(encoder, encoder)} gave no recogniser scores: {reason}"
        for encoder, reason in results.record("recogniser.json").items()
        if reason
    ]
    if not results.frozen:
        found.append("The frozen file of this run is missing, so its settings are not known")
    return [sentence(note) for note in dict.fromkeys(found)]


def front_end(results: Results) -> FrontEnd:
    return FrontEnd(**results.settings.get("front_end", {}))


def checkpoint(encoder: Encoder) -> str:
    """Its name, with what identifies its weights."""
    if encoder.hub_revision:
        return f"{encoder.source} (Hub revision {encoder.hub_revision[:12]})"
    return f"{encoder.source} (file digest {encoder.digest[:12]})"


def features(studies: Sequence[Results]) -> Iterator[Paragraph]:
    prompted = [results for results in studies if results.prompted]
    voiced = [results for results in studies if not results.prompted]
    yield paragraph(*_preparation(studies, prompted, voiced))
    if prompted:
        yield paragraph(*_recognition(prompted), lead="Recogniser measures")
        yield paragraph(*_acoustics(prompted), lead="Acoustic features")
    if voiced:
        yield paragraph(*_voice(voiced), lead="Voice measures")


def _preparation(
    studies: Sequence[Results], prompted: Sequence[Results], voiced: Sequence[Results]
) -> Iterator[str]:
    yield "Audio was mixed to one channel and resampled to 16 kHz."
    if prompted:
        yield "Silero's voice activity detector marked the span of read speech."
    if voiced:
        yield "Vowels and syllable trains were found by their level."
    finding = [results for results in studies if front_end(results).finds_attempts]
    if finding:
        where = "" if finding == list(studies) else f" in {listed(r.title for r in finding)}"
        yield (
            f"Only the speaker's own attempt was measured{where}: cues, earlier tries and other"
            " sounds were cut, and a take with no attempt was left out."
        )
    if any(results.prompted for results in finding):
        yield (
            "An abandoned take counted as the speaker's worst. A poor fit to the prompt was never"
            " by itself a reason to cut or drop a take, since that would flatter the most impaired."
        )
    for results in studies:
        if window := front_end(results).window_s:
            yield (
                f"The study \u201c{results.title}\u201d cut or padded each recording to"
                f" {window:g} s, as the original system did."
            )


def _recognition(studies: Sequence[Results]) -> Iterator[str]:
    encoders = [each for results in studies for each in results.encoders if each.scores_prompts]
    if any(not each.is_whisper for each in encoders):
        yield (
            f"A frozen wav2vec 2.0 recogniser{cite('wav2vec2')} transcribed each recording, and we"
            " compared its output with the prompt. The measures were an exact match, the character"
            " error rate and its three kinds of error, the likelihood of the prompt under"
            " connectionist temporal classification (CTC), the recogniser's confidence, and the"
            " mean posterior of the prompt's letters along their forced"
            f" alignment{cite('pathbench')}."
        )
    if any(each.is_whisper for each in encoders):
        yield (
            f"Whisper{cite('whisper')} scored the prompt. Its encoder heard the speech and a"
            " short silence, in place of the usual padding to 30 s, and its decoder was"
            " teacher-forced on the prompt. It thus generates nothing and cannot invent words; the"
            " measures are the probabilities that it gives to the prompt's tokens."
        )
    if encoders:
        yield "We also measured the pauses, and the speaking rate with and without them."


def _acoustics(studies: Sequence[Results]) -> Iterator[str]:
    if any(results.encoders for results in studies):
        yield (
            "The learned features were the mean and standard deviation over time of an encoder's"
            " hidden states."
        )
    if ran(studies, FUSION, NETWORK):
        yield (
            "The segmental tracks were mel-frequency cepstral coefficients with their deltas, three"
            " formants and the harmonics-to-noise ratio. The suprasegmental tracks were fundamental"
            f" frequency (F0), voicing and intensity, from Praat{cite('parselmouth')}."
        )
    if ran(studies, FUSION) and any(r.record("reference.json").get("used") for r in studies):
        yield (
            "Where healthy controls said the same prompts, AAF-Lite's fusion took each feature as a"
            " z-score against them. Controls were never graded."
        )


def _voice(studies: Sequence[Results]) -> Iterator[str]:
    sets = {each for results in studies for each in results.settings.get("acoustics", ())}
    if "voice" in sets and ran(studies, OURS):
        tasks = {t for r in studies for t in r.table("recordings.csv").get("task", ())}
        yield (
            f"From the steady part of each vowel we measured, with Praat{cite('parselmouth')}, the"
            " variation of pitch and intensity, jitter, shimmer, noise, cepstral peak prominence,"
            " tremor, voice breaks and formants, and then the distance between a speaker's vowels."
        )
        if tasks & set(SYLLABLE_TRAINS):
            yield "A syllable train gave its rate, its regularity and the depth of its closures."
    general = [
        f"the eGeMAPS functionals{cite('egemaps')}" * ("egemaps" in sets),
        "spectral descriptors" * ("spectral" in sets),
        "the pooled hidden states of a frozen speech encoder" * any(r.encoders for r in studies),
    ]
    if any(general) and ran(studies, OURS, HYB):
        yield f"Each recording also gave {listed(general)}."
