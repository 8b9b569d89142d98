"""What kind of speech a run of pieces is: the prompt, a remark, or a slurred repeat."""

from rapidfuzz import fuzz

from dysgrade.features.prompted.attempts.take import Take

OWN_VOICE, PERHAPS_ANOTHER, SURELY_ANOTHER = 0.8, 1.0, 1.2  # between voices
# Shares of the prompt's letters.
PERHAPS_AGAIN, WORD_RESEMBLES, WELL_HEARD, FULLY_HEARD = 0.33, 0.45, 0.7, 0.9
# The recogniser's certainty of what it heard.
MUMBLED, CLEAR_SENTENCE, CLEAR_WORD = 0.7, 0.86, 0.92
SENTENCE_LETTERS, BRISK_LETTERS_PER_S = 10, 7.0
MUMBLE_S, MUMBLE_LETTERS_PER_S = 0.7, 2.5
PROMPT_WORDS = 80  # % alike to some part of the prompt


def is_remark(take: Take, run: range) -> bool:
    """Clear speech that is something other than the prompt."""
    if any(_is_mumble(take, range(piece, piece + 1)) for piece in run):
        return False  # "now you", and then the patient
    if len(take.target) < SENTENCE_LETTERS and take.letters(run) < SENTENCE_LETTERS:
        return is_clear(take, run) and take.share(run) < WORD_RESEMBLES
    return (is_brisk(take, run) or is_clear(take, run)) and fit(take, run) < PERHAPS_AGAIN


def is_brisk(take: Take, run: range) -> bool:
    least = max(SENTENCE_LETTERS, BRISK_LETTERS_PER_S * take.seconds(run))
    return take.letters(run) >= least and take.clarity(run) >= MUMBLED


def is_clear(take: Take, run: range) -> bool:
    letters = take.letters(run)
    least = CLEAR_SENTENCE if letters >= SENTENCE_LETTERS else CLEAR_WORD
    return letters >= 2 and take.clarity(run) >= least


def fit(take: Take, run: range) -> float:
    """The best worth within the run, for each letter of the prompt."""
    return float(take.worths(run)[0].max()) / len(take.target)


def quotes_prompt(take: Take, run: range) -> bool:
    heard = take.heard(run)
    alike = fuzz.partial_ratio(f" {heard} ", f" {take.prompt} ") >= PROMPT_WORDS
    return alike and 0 < len(heard) < len(take.prompt)


def is_slurred_repeat(take: Take, first: range, later: range) -> bool:
    """Slower, less clear and in another voice, as a patient is after the clinician's example."""
    slower = take.seconds(later) >= take.seconds(first)
    return slower and not is_clear(take, later) and take.unlike(first, later) >= SURELY_ANOTHER


def _is_mumble(take: Take, piece: range) -> bool:
    seconds = take.seconds(piece)
    return seconds >= MUMBLE_S and take.letters(piece) < MUMBLE_LETTERS_PER_S * seconds
