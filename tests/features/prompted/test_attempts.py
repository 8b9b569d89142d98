"""Finding the attempt at a prompt, in takes whose voices and letters are known."""

from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import LCSseq

from dysgrade.audio.clip import SAMPLE_RATE
from dysgrade.features.encoders.states import FRAME_HOP
from dysgrade.features.outcome import Outcome, graded_takes, stand_ins
from dysgrade.features.prompted.attempts.abandoned import check_endings
from dysgrade.features.prompted.attempts.finding import find_attempt
from dysgrade.features.prompted.attempts.matching import matched
from dysgrade.features.prompted.attempts.mixups import check_prompts
from dysgrade.features.prompted.attempts.records import (
    NO_SPEECH,
    OTHER_PROMPT,
    OTHER_SPEECH,
    UNSURE,
    Attempt,
)
from spelled_takes import ALPHABET, CLINICIAN, GAP, PATIENT, Said, clip_of, mumble, take
from tiny_encoder import VOCABULARY

PROMPT = "THE BOY RAN DOWN TO THE LAKE"
SENTENCES = [
    PROMPT,
    "MY SISTER KEEPS FIVE HENS",
    "PUT A WARM QUILT ON IT",
    "SHE GAVE JIM SIX PLUMS",
    "COLD WIND FROZE OUR PIPES",
]


def found(*parts, prompt=PROMPT, undetected=False):
    """The attempt, and the parts that it holds."""
    clip, posteriors, starts = take(*parts, undetected=undetected)
    attempt = find_attempt(clip, prompt, ALPHABET, posteriors)
    return attempt, [i for i, start in enumerate(starts) if attempt.start <= start < attempt.end]


@pytest.mark.parametrize(
    "parts",
    [
        [Said(PROMPT)],
        [Said("THE BOY"), Said("RAN DOWN"), Said("TO THE LAKE")],
        [Said("THE BOY"), Said(PROMPT)],
        [mumble(7), Said("RAN DOWN TO"), mumble(8)],
        [Said("A_ P__", certainty=0.6), Said("WA_ _OW_", certainty=0.6), mumble(11)],
        [mumble(14), mumble(14)],
    ],
    ids=["clean", "pauses", "stumble", "unheard edges", "slurred", "nothing heard"],
)
def test_one_attempt_is_the_same_clip_however_poor(parts):
    clip, posteriors, _ = take(*parts)
    attempt = find_attempt(clip, PROMPT, ALPHABET, posteriors)
    assert (attempt.reason, attempt.attempted) == ("", PROMPT)
    assert attempt.outcome == Outcome()


@pytest.mark.parametrize("voice", [PATIENT, CLINICIAN])
def test_a_cue_and_a_remark_are_cut_and_recorded(voice):
    clip, posteriors, starts = take(Said("NEXT PLEASE", voice), Said(PROMPT), Said("FINE", voice))
    attempt = find_attempt(clip, PROMPT, ALPHABET, posteriors)
    heard = (
        attempt.before.what.upper().split("'")[1],
        attempt.heard,
        attempt.after.what.upper().split("'")[1],
    )
    assert heard == ("NEXT PLEASE", PROMPT, "FINE")
    assert attempt.before.end < attempt.start < starts[1] < attempt.end < attempt.after.start
    assert attempt.after.start == pytest.approx(starts[2], abs=2 * FRAME_HOP)
    assert attempt.outcome.part == (attempt.start, attempt.end)
    assert Attempt.from_row(attempt.as_row()) == attempt


@pytest.mark.parametrize("voice", [PATIENT, CLINICIAN])
@pytest.mark.parametrize("times", [1, 2])
def test_the_last_attempt_is_taken_though_it_fits_worse(voice, times):
    repeat = Said("_E BO_ _AN DOW_ _O _E LA_E", certainty=0.7)
    attempt, held = found(*[Said(PROMPT, voice)] * times, repeat)
    assert (attempt.reason, held) == ("", [times])


@pytest.mark.parametrize("voice", [PATIENT, CLINICIAN])
@pytest.mark.parametrize("between", [[], ["NOW YOU SAY IT"]])
def test_an_example_is_never_scored_for_a_repeat_that_is_not_heard(voice, between):
    parts = [Said(words, voice) for words in (PROMPT, *between)]
    assert found(*parts, mumble(28))[0].reason == UNSURE


def test_a_repeat_that_is_given_up_is_abandoned():
    attempt, held = found(Said(PROMPT, CLINICIAN), Said("THE BOY"))
    assert (held, attempt.attempted) == ([1], "THE BOY")


@pytest.mark.parametrize(
    ("parts", "held"),
    [
        ([Said("STOP", CLINICIAN), mumble(4)], [1]),
        ([Said("GO", CLINICIAN), Said("S_O_", certainty=0.6)], [1]),
        ([Said("STOP"), Said("FINE", CLINICIAN)], [0]),
        ([Said("STOP", CLINICIAN), Said("_A_", certainty=0.6)], None),
    ],
)
def test_single_words(parts, held):
    attempt, kept = found(*parts, prompt="STOP")
    assert (None if attempt.reason == UNSURE else kept) == held


@pytest.mark.parametrize(
    ("said", "attempted"),
    [
        (Said("THE BOY RAN"), "THE BOY RAN"),
        (Said("DOWN TO THE LAKE"), "DOWN TO THE LAKE"),
        (Said("THE BOY RAN ________________"), PROMPT),
        (Said("____"), ""),
    ],
)
def test_words_are_attempted_if_they_took_time(said, attempted):
    attempt, _ = found(said)
    assert (attempt.attempted, attempt.abandoned) == (attempted, attempted != PROMPT)


@pytest.mark.parametrize(("sentences", "abandoned"), [(2, True), (4, False)])
def test_most_of_a_passage_is_graded(sentences, abandoned):
    read = SENTENCES[:sentences]
    attempt, _ = found(*map(Said, read), prompt=" ".join(SENTENCES))
    assert (attempt.attempted, attempt.abandoned) == (" ".join(read), abandoned)


@pytest.mark.parametrize("seed", range(20))
def test_an_abandoned_take_never_raises_a_score(seed):
    rng = np.random.default_rng(seed)
    scores, abandoned = rng.uniform(0, 14, 8), rng.permutation(8) < rng.integers(1, 5)
    counted = scores[stand_ins(scores, abandoned)]
    assert np.array_equal(counted[~abandoned], scores[~abandoned])
    assert counted[abandoned].max() <= scores[~abandoned].min()
    assert scores[graded_takes(scores, abandoned)].mean() <= counted.mean()


@pytest.mark.parametrize(
    ("fragment", "others", "graded"),
    [(9, [6, 7, 8], [6, 6, 7, 6]), (3, [6, 7, 8], [3, 6, 7, 8]), (9, [6, 8] * 8, [6] + [6, 8] * 8)],
)
def test_one_of_few_takes_is_taken_to_have_been_the_worst(fragment, others, graded):
    scores = np.array([fragment, *others])
    assert scores[graded_takes(scores, np.arange(len(scores)) == 0)].tolist() == graded


UNCLEAR = Said("THE BOY RAN AAH UUH", certainty=0.6)


def ending_in(decay_frames, tail_frames, said=UNCLEAR):
    """The attempt in a take whose voice dies away over so many frames."""
    clip, posteriors, _ = take(said)
    audio, end = clip.audio.copy(), len(clip.audio) - GAP * FRAME_HOP
    audio[end - decay_frames * FRAME_HOP : end] *= np.logspace(0, -2, decay_frames * FRAME_HOP)
    return find_attempt(
        replace(clip, audio=audio[: end + tail_frames * FRAME_HOP]), PROMPT, ALPHABET, posteriors
    )


@pytest.mark.parametrize("tail", [0, GAP])
def test_an_unclear_sentence_is_abandoned_if_it_stops_dead_before_its_ending(tail):
    def attempted(*takes):
        return check_endings(dict(enumerate(takes)))[0].attempted

    cut, whole = ending_in(0, tail), ending_in(0, tail, Said(PROMPT))
    assert attempted(cut) == "THE BOY RAN"
    assert attempted(ending_in(8, tail)) == attempted(whole) == attempted(cut, whole) == PROMPT


@pytest.mark.parametrize(
    ("slower", "given_up", "abandoned"), [(1.2, 0, False), (2, 0, True), (1, 2, True)]
)
def test_a_missing_ending_counts_beside_the_speakers_other_takes(slower, given_up, abandoned):
    doubtful = ending_in(8, GAP)
    whole = Attempt(0, 1, PROMPT, PROMPT, pace=doubtful.pace / slower)
    takes = [doubtful, *[replace(whole, attempted="THE")] * given_up, whole, whole]
    checked = list(check_endings(dict(enumerate(takes))).values())
    assert (checked[0].abandoned, checked[1:]) == (abandoned, takes[1:])


def test_a_scrap_that_the_detector_kept_is_not_timed_as_the_sentence():
    clip, posteriors, _ = take(mumble(28))
    clip.known["speech"]["tight_end"] = (GAP + 10) * FRAME_HOP
    assert find_attempt(clip, PROMPT, ALPHABET, posteriors[:9]).attempted == ""


@pytest.mark.parametrize("abandoned", [[], [True], [True, True, False]])
def test_mostly_abandoned_takes_give_no_grade(abandoned):
    assert not len(graded_takes(np.ones(len(abandoned)), np.array(abandoned, dtype=bool)))


NOISE = 0.01 * np.random.default_rng(1).standard_normal(2 * SAMPLE_RATE)
HUM = 0.02 * np.sin(2 * np.pi * 150 * np.arange(len(NOISE)) / SAMPLE_RATE) + 0.02 * NOISE
BREATH = NOISE * np.where(abs(np.arange(len(NOISE)) - SAMPLE_RATE) < 4000, 1, 0.03)


@pytest.mark.parametrize("audio", [NOISE, HUM, BREATH, np.zeros(8000), NOISE[:100]])
def test_a_take_with_no_speech_is_left_out(audio):
    blanks = np.log(np.eye(len(VOCABULARY))[[0] * max(1, len(audio) // FRAME_HOP)] + 1e-6)
    assert find_attempt(clip_of(audio), PROMPT, ALPHABET, blanks).reason == NO_SPEECH


def test_the_detectors_silence_alone_leaves_nothing_out():
    assert found(mumble(4), prompt="STOP", undetected=True)[0].reason == ""
    assert find_attempt(take(mumble(28), undetected=True)[0], PROMPT).reason == ""


def test_without_a_recogniser_only_silence_and_fragments_are_found():
    clip, _, _ = take(Said("WEITER", CLINICIAN), Said(PROMPT))
    assert find_attempt(clip, PROMPT) == Attempt(0, len(clip.audio), PROMPT, PROMPT)
    assert find_attempt(clip_of(NOISE), PROMPT).reason == NO_SPEECH
    assert find_attempt(take(Said("THE"))[0], PROMPT).abandoned


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_recogniser_changes_nothing(seed):
    clip, posteriors, _ = take(Said("GO", CLINICIAN), Said("THE"))
    logits = np.random.default_rng(seed).standard_normal(posteriors.shape)
    noise = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
    assert find_attempt(clip, PROMPT, ALPHABET, noise) == Attempt(
        0, len(clip.audio), PROMPT, PROMPT
    )


@pytest.mark.parametrize("seed", range(25))
def test_any_take_gives_edges_inside_it_and_words_of_its_prompt(seed):
    rng = np.random.default_rng(seed)
    prompt = " ".join(PROMPT.split()[: rng.integers(1, 8)])
    texts = rng.choice(
        [prompt, "GO", "__", "______________", "THE", *SENTENCES], rng.integers(1, 5)
    )
    parts = [Said(t, (PATIENT, CLINICIAN)[rng.integers(2)], rng.uniform(0.6, 1)) for t in texts]
    clip, posteriors, _ = take(*parts)
    if seed % 5 == 0:
        clip, posteriors = clip_of(clip.span()[:400], undetected=False), posteriors[:1]
    states = rng.standard_normal((len(posteriors), 8)).astype(np.float16)
    attempt = find_attempt(clip, prompt, ALPHABET, posteriors, lambda: states)
    assert 0 <= attempt.start < attempt.end <= len(clip.audio)
    assert attempt.attempted in prompt
    assert attempt.trimmed == (attempt.end - attempt.start < len(clip.audio))


@pytest.mark.parametrize("seed", range(10))
def test_certain_letters_match_as_the_longest_common_subsequence(seed):
    rng = np.random.default_rng(seed)
    heard, target = rng.integers(5, size=30), rng.integers(5, size=12)
    expected = LCSseq.similarity(heard.tolist(), target.tolist()) / len(target)
    assert matched(np.eye(5)[heard], target) == pytest.approx(expected)


def checked(prompts, heard, fluent=False):
    pairs = enumerate(zip(prompts, heard, strict=True))
    takes = {f"r{i}": Attempt(0, 1, p, p, heard=h, fluent=fluent) for i, (p, h) in pairs}
    return list(check_prompts(takes).values())


def test_swapped_rows_are_named():
    takes = checked(SENTENCES, [SENTENCES[i] for i in (3, 1, 2, 0, 4)])
    assert [take.fits for take in takes] == [("r3",), (), (), ("r0",), ()]
    assert [take.reason for take in takes] == [OTHER_PROMPT, "", "", OTHER_PROMPT, ""]


def test_a_shift_takes_its_unheard_rows_with_it_and_spares_those_before_it():
    takes = checked(SENTENCES, [SENTENCES[0], SENTENCES[2], "", SENTENCES[4], "A"])
    assert [take.reason for take in takes] == ["", *[OTHER_PROMPT] * 4]


def made_up_words(rng, count):
    syllables = [c + v for c in "BDKLMNRST" for v in "AEIO"]
    return ["".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_a_misheard_word_stays_although_one_of_many_prompts_resembles_it(seed):
    rng = np.random.default_rng(seed)
    takes = checked(made_up_words(rng, 450), made_up_words(rng, 450))
    assert not any(take.reason for take in takes)


def test_a_long_list_still_shows_a_clear_speakers_wrong_word_and_anyones_wrong_sentence():
    rng = np.random.default_rng(0)
    words = made_up_words(rng, 450)
    takes = checked([*words, "WINDOW", "PURPLE"], [*words, "PURPLE", "PURPLE"])
    assert [take.fits for take in takes if take.reason] == [("r451",)]
    takes = checked([*words, *SENTENCES[:2]], [*made_up_words(rng, 450), *SENTENCES[1::-1]])
    assert [take.fits for take in takes if take.reason] == [("r451",), ("r450",)]


def test_a_long_list_that_is_shuffled_is_left_out():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("ABDEIKLMNORST"), 6)) for _ in range(450)]
    takes = checked(words, rng.permutation(words).tolist())
    assert np.mean([take.reason == OTHER_PROMPT for take in takes]) > 0.9


def test_a_slurred_word_that_is_heard_as_several_stays():
    assert not checked(["BETWEEN"], ["IT'S MORE EAGER"], fluent=True)[0].reason
    assert checked(["BETWEEN"], ["COULD I HAVE A GLASS OF MILK"], fluent=True)[0].reason


def test_only_fluent_speech_is_plainly_something_else():
    other = ["COULD I HAVE A GLASS OF MILK"]
    assert checked([PROMPT], other, fluent=True)[0].reason == OTHER_SPEECH
    assert checked([PROMPT], other)[0].reason == ""
    assert checked(["MILK"], other, fluent=True)[0].reason == ""
    assert found(Said(other[0]))[0].fluent
    assert not found(replace(Said(other[0]), certainty=0.8))[0].fluent


def test_a_long_list_of_words_shows_a_shift_and_nothing_by_chance():
    rng = np.random.default_rng(0)

    def words(shortest, longest):
        letters = list("ETAONIHSRDLUMW")
        return ["".join(rng.choice(letters, n)) for n in rng.integers(shortest, longest, 765)]

    prompts = words(3, 9)
    assert not any(take.reason for take in checked(prompts, words(0, 7)))
    takes = checked(prompts, [*prompts[:400], *prompts[401:], ""])
    assert [bool(take.reason) for take in takes] == [False] * 400 + [True] * 365
