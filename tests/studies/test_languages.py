import pytest

from dysgrade.studies.languages import language_of

TAGS = {
    "en": ["en", "EN", " en-GB\n", "en_US.UTF-8", "eng", "ENG", "English", "english (UK)",
           "British English"],
    "de": ["de-AT", "deu", "ger", "German"],
    "nl": ["nl_BE", "nld", "Dutch"],
    "yue": ["yue", "yue-Hant-HK"],
    "gibberish": ["Gibberish"],
    "": ["", " "],
}  # fmt: skip


@pytest.mark.parametrize("code", TAGS)
def test_every_tag_of_a_language_gives_one_code(code):
    assert {language_of(tag) for tag in [code, *TAGS[code]]} == {code}
