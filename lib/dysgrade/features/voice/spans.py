"""The spans of a vowel or a syllable train."""

from dysgrade.audio.clip import SAMPLE_RATE, Clip, Row
from dysgrade.audio.spans import Segments, describe_spans
from dysgrade.features.voice.phonation import find_phonation


def vowel_span(clip: Clip) -> Row:
    start, end = find_phonation(clip.audio)

    def segments(margin_ms: int) -> Segments:
        margin = margin_ms * SAMPLE_RATE // 1000
        return [(max(0, start - margin), min(len(clip.audio), end + margin))]

    return describe_spans(clip.audio, segments)
