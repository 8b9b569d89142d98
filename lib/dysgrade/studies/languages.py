"""The one name of a language, however people tag it."""

import re

MANY_LANGUAGES = "mul"  # ISO 639's own code for that


def language_of(tag: str) -> str:
    """The ISO 639-1 code: "en" for "en-GB", "EN", "en_US.UTF-8", "eng" and "English (UK)".

    A language without such a code keeps its three letters, and an unknown one its own name.
    """
    whole = tag.strip().lower()
    first = re.split(r"[-_.,(]", whole)[0].strip()
    if len(first) <= 2 or first == MANY_LANGUAGES:
        return first
    from iso639 import Lang, is_language  # slow to import, and most tags have two letters

    # A name may have its region before it, as in "British English".
    for name in (first, whole.title(), first.title(), first.split()[-1].title()):
        if is_language(name):
            return Lang(name).pt1 or Lang(name).pt3 or first
    return first
