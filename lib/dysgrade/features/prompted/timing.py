"""Speaking rate and pauses, from the speech span and the prompt."""

from dysgrade.audio.clip import SAMPLE_RATE, Row
from dysgrade.features.recognisers.prompts import spoken_form


def timing(text: str, speech: Row, language: str = "en", reading: str = "") -> Row:
    """Rates in letters per second, with and without the pauses.

    The letters are those of the `reading` that a recogniser chose, or else of the commonest.
    """
    letters = max(1, sum(map(str.isalnum, reading or spoken_form(text, language))))
    speech_s = (speech["tight_end"] - speech["tight_start"]) / SAMPLE_RATE
    return {
        "speech_s": speech_s,
        "speaking_rate": letters / speech_s,
        "articulation_rate": letters / (speech_s - speech["pause_s"]),
        "pause_share": speech["pause_s"] / speech_s,
        "pauses_per_letter": speech["pauses"] / letters,
    }
