"""The ways in which English speakers say a number, a time or a date. The commonest comes first."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import islice, product

Ways = list[str]

MOST_WAYS = 64
LONGEST_NUMBER = 15  # digits; anything longer is read digit by digit
_IN_LONGER_NUMBERS = re.compile(
    r"eleven|twelve|teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand"
)
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip


def joined(*parts: str | Iterable[str]) -> Ways:
    """Each way to say one part after another. A part is its words, or its ways."""
    choices = [[part] if isinstance(part, str) else dict.fromkeys(part) for part in parts]
    return [" ".join(filter(None, way)) for way in islice(product(*choices), MOST_WAYS)]


def integer(written: str) -> Ways:
    """Digits that may be an amount, a year or a code, such as "1984", "1,500" or "007"."""
    plain = written.replace(",", "")
    if len(plain) > LONGEST_NUMBER:
        return digits(plain)
    value = int(plain)
    if plain != written or len(plain) < 3:
        return cardinal(value) + (digits(plain) if len(plain) == 2 and value < 10 else [])
    if plain.startswith("0"):
        return digits(plain) + cardinal(value)
    pairs = _in_pairs(value) if len(plain) <= 4 else []
    is_year = 1100 <= value < 2000 or 2010 <= value < 2100
    return (pairs + cardinal(value) if is_year else cardinal(value) + pairs) + digits(plain)


def number(written: str) -> Ways:
    """An integer, or a decimal such as "2.50" or ".5"."""
    whole, point, fraction = written.partition(".")
    if not point:
        return integer(whole)
    before = integer(whole) if whole.strip("0") else ["zero", "", "nought", "oh"]
    after = digits(fraction) + (cardinal(int(fraction)) if _is_pair(fraction) else [])
    ways = joined(before if whole else ["", *before], "point", after)
    if fraction == "5" and whole.strip("0"):
        ways += joined(before, "and a half")
    if _is_pair(fraction) and whole.strip("0"):  # a price, or a time
        ways += joined(before, cardinal(int(fraction)))
    return ways + (before[:1] if not fraction.strip("0") else [])


def cardinal(value: int) -> Ways:
    """With and without "and", with "a" for a leading "one", and 1,500 as fifteen hundred."""
    ways = [_words(value)]
    if 1100 <= value < 10_000 and value // 100 % 10:
        rest = f" and {_words(value % 100)}" if value % 100 else ""
        ways.append(f"{_words(value // 100)} hundred{rest}")
    return _informal(ways)


def ordinal(value: int) -> Ways:
    """As in "twenty first", and "hundredth" after "the"."""
    words = _words(value, "ordinal")
    return [*_informal([words]), words.removeprefix("one ")]


def digits(written: str) -> Ways:
    """One by one, with 0 as "zero" or "oh", and perhaps a pair as "double"."""
    names = [_words(int(digit)) for digit in written]
    doubled: list[str] = []
    for name in names:
        repeats = doubled[-1:] == [name]
        doubled[len(doubled) - repeats :] = [f"double {name}" if repeats else name]
    ways = [" ".join(names), " ".join(doubled)]
    return [*ways, *(way.replace("zero", "oh") for way in ways)]


def fraction(above: int, below: int, after_whole: bool = False) -> Ways:
    """As in "three quarters", "a half" and "five over eight"."""
    names = {2: ["half"], 4: ["quarter", "fourth"]}.get(below) or ordinal(below)[-1:]
    if above == 1:
        ways = joined(["a", "one"] if after_whole else ["one", "a"], names)
        ways = [way.replace("a eighth", "an eighth") for way in ways]
        ways += ["half", "half a"] if below == 2 and not after_whole else []
    else:
        ways = joined(cardinal(above), plural(names))
    return ways if after_whole else ways + ratio(above, below)


def ratio(above: int, below: int) -> Ways:
    """As in "120 over 80", "7 out of 10" and "24 7"."""
    return joined(cardinal(above), ["over", "out of", "", "slash"], cardinal(below))


def plural(ways: Ways) -> Ways:
    """As in "nineteen eighties", "sixes" and "halves"."""
    endings = {"y": "ies", "x": "xes", "f": "ves"}
    return [way[:-1] + endings.get(way[-1], f"{way[-1]}s") for way in ways]


def clock(hour: int, minute: int) -> Ways:
    """As in "two o'clock", "fourteen oh five" and "quarter to three"."""
    this, following = _words(hour % 12 or 12), _words((hour + 1) % 12 or 12)
    stated = [_words(hour), this, *([f"oh {_words(hour)}"] if hour < 10 else [])]
    if not minute:
        named = {0: ["midnight"], 12: ["noon", "midday", "twelve noon"]}.get(hour % 24, [])
        return [f"{this} o'clock", this, *joined(stated, ["hundred", "o'clock"]), *named]
    ways = joined(stated, _second_pair(minute))
    minutes = min(minute, 60 - minute)
    spans = {15: ["quarter", "a quarter"], 30: ["half"]}.get(minutes, [])
    spans += joined(_words(minutes), ["", "minute" if minutes == 1 else "minutes"])
    if minute <= 30:
        return ways + joined(spans, ["past", "after"], this)
    return ways + joined(spans, "to", following)


def day_and_month(day: int, month: int) -> Ways:
    """In either order, as in "the fifth of March" and "March fifth". Empty if there is none."""
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return []
    nth, name = ordinal(day), MONTHS[month - 1]
    return joined(["the", ""], nth, ["of", ""], name) + joined(name, ["", "the"], nth)


def number_in(reading: str) -> str:
    """The digits of a year or an amount under 2,100 that takes several words to say, or else ""."""
    # Making the table takes a quarter of a second, so most prompts must do without it.
    is_like_one = " " in reading and _IN_LONGER_NUMBERS.search(reading)
    return _numbers_by_reading().get(reading, "") if is_like_one else ""


@cache
def _numbers_by_reading() -> dict[str, str]:
    return {
        way: str(value)
        for value in range(21, 2100)
        for way in cardinal(value) + (_in_pairs(value) if value >= 1100 else [])
        if len(way.removeprefix("a ").split()) > 1
    }


def _words(value: int, kind: str = "cardinal") -> str:
    from num2words import num2words

    return str(num2words(value, to=kind)).replace(",", "").replace("-", " ")


def _informal(ways: Ways) -> Ways:
    ways = [*ways, *(way.replace(" and ", " ") for way in ways)]
    return [*ways, *(f"a {way[4:]}" for way in ways if way.startswith("one "))]


def _in_pairs(value: int) -> Ways:
    """As in "nineteen eighty four", "nineteen oh five" and "room two fifteen"."""
    first, second = divmod(value, 100)
    if not second:
        return [f"{_words(first)} hundred"] if first % 10 else []
    return joined(_words(first), _second_pair(second))


def _second_pair(value: int) -> Ways:
    return joined(["oh", "zero"] if value < 10 else "", _words(value))


def _is_pair(written: str) -> bool:
    return len(written) == 2 and not written.startswith("0")
