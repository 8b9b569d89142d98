"""Everything that an English prompt may be read as, where it is not written out in words."""

import re
from collections.abc import Callable, Iterable, Iterator

from dysgrade.features.recognisers import abbreviations as short
from dysgrade.features.recognisers import numerals
from dysgrade.features.recognisers.numerals import (
    MONTHS,
    Ways,
    cardinal,
    integer,
    joined,
    number,
    ordinal,
)

# What a rule gives: stretches that follow one another, each with its ways. None declines.
Stretches = list[Ways]
Rule = Callable[[re.Match[str]], Stretches | None]

ROMAN = {
    "X" * tens + units: 10 * tens + value
    for tens in range(4)
    for value, units in enumerate(["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"])
}
NEARBY = 30  # characters of context that a rule may look at


def stretches(text: str) -> Iterator[Ways]:
    """The text in order, as the ways to say each stretch. One way may be to say nothing."""
    done = 0
    for start in (token.start() for token in _TOKEN.finditer(text)):
        if start < done:
            continue
        for pattern, rule in _RULES:
            if (match := pattern.match(text, start)) and (found := rule(match)):
                yield [text[done:start]]
                yield from found
                done = match.end()
                break
    yield [text[done:]]


def _numeric_date(match: re.Match[str]) -> Stretches | None:
    first, second, third = match["a"], match["b"], match["c"]
    a, b, year = (third, second, first) if len(first) == 4 else (first, second, third)
    named = numerals.day_and_month(int(a), int(b)) + numerals.day_and_month(int(b), int(a))
    if not named or len(year) not in (2, 4):
        return None
    return [named + joined(integer(a), integer(b)), integer(year)]


def _day_then_month(match: re.Match[str]) -> Stretches | None:
    day = int(match["day"])
    if not 1 <= day <= 31:
        return None
    the = [""] if _follows(match, "(?i:the)") else ["the", ""]
    ways = joined(the, ordinal(day), ["of", ""]) + ([] if match["nth"] else cardinal(day))
    return [ways, [_month(match)]]


def _month_then_day(match: re.Match[str]) -> Stretches | None:
    if not match["day"]:
        return [[_month(match)]]
    day = int(match["day"])
    ways = joined(["", "the"], ordinal(day)) + ([] if match["nth"] else cardinal(day))
    return [[_month(match)], ways]


def _time(match: re.Match[str]) -> Stretches | None:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), match["half"]
    if hour > 24 or not (half or match["mark"] == ":"):
        return None
    ways = numerals.clock(hour, minute) if match["minute"] else cardinal(hour)
    if match["clock"]:
        return [joined(ways if minute else cardinal(hour), "o'clock")]
    if not half:
        return [ways + (joined(ways[:2], "p m") if hour > 12 else [])]
    parts = ["morning"] if half in "aA" else ["afternoon", "evening"]
    ways = ways if minute else [*cardinal(hour), *ways]
    return [ways, [f"{half} m", *joined("in the", parts)]]


def _money(match: re.Match[str]) -> Stretches:
    units, hundredths = short.CURRENCIES[match["sign"].lower()]
    whole, _, cents = match["amount"].partition(".")
    if scale := match["scale"]:
        return [number(match["amount"]), short.SCALES[scale.lower()], _named(units, "", match)]
    if len(cents) != 2:
        return [_amount(match["amount"]), _named(units, match["amount"], match)]
    large = joined(_amount(whole or "0"), _named(units, whole, match))
    if not int(cents):
        return [large]
    small = joined(cardinal(int(cents)), _named(hundredths, str(int(cents)), match))
    if not whole.strip("0"):
        return [small]
    bare = integer(cents)
    return [joined(large, ["and", ""], small) + joined(large + _amount(whole), bare)]


def _measure(match: re.Match[str]) -> Stretches | None:
    unit, amount = match["unit"].lower().replace(" ", ""), match["amount"]
    if len(unit) == 1 and match["unit"].isupper() and match["gap"] and unit not in "lvw":
        return None  # an initial, or a word of a prompt in capitals
    one, many = ([way.replace("(s)", ending) for way in short.UNITS[unit]] for ending in ("", "s"))
    names = one if amount == "1" else one + many if _describes(match) else many
    names += [name.replace("meter", "metre").replace("liter", "litre") for name in names]
    if match["power"]:
        before, after = ("square", "squared") if match["power"] == "2" else ("cubic", "cubed")
        names = joined(before, names) + joined(names, after)
    return [_amount(amount), names]


def _height(match: re.Match[str]) -> Stretches:
    return [integer(match[1]), ["foot", "feet"], integer(match[2]), ["", "inches"]]


def _decade(match: re.Match[str]) -> Stretches:
    ways = numerals.plural(integer(match[1])[:1])
    seconds = joined(integer(match[1]), "seconds") if len(match[1]) < 4 else []
    return [ways + [way.removeprefix("one ") for way in ways] + seconds]


def _fraction(match: re.Match[str]) -> Stretches:
    above, below = int(match["above"]), int(match["below"])
    whole = [integer(match["whole"])] if match["whole"] else []
    if not 0 < above < below:
        return [*whole, numerals.ratio(above, below)]
    if whole:
        return [*whole, ["and"], numerals.fraction(above, below, after_whole=True)]
    dates = numerals.day_and_month(above, below) + numerals.day_and_month(below, above)
    ways = numerals.fraction(above, below)
    return [ways + joined(ways[:2], ["of a", "of an"]) + dates]


def _code(match: re.Match[str]) -> Stretches | None:
    """A telephone number, or a range that looks like one."""
    groups = re.findall(r"\d+", match[0])
    if len(groups) == 2 and list(map(len, groups)) != [3, 4]:
        return None
    said = [numerals.digits(group) + integer(group) for group in groups]
    return [said[0], ["", "to"], said[1]] if len(groups) == 2 else said


def _ordinal(match: re.Match[str]) -> Stretches | None:
    plain = match[1].replace(",", "")
    return [ordinal(int(plain))] if len(plain) <= numerals.LONGEST_NUMBER else None


def _number(match: re.Match[str]) -> Stretches:
    written = match[0]
    in_code = written.isdecimal() and len(written) == 2
    return [number(written) + (numerals.digits(written) if in_code else [])]


def _roman(match: re.Match[str]) -> Stretches | None:
    written = match[0]
    if written not in ROMAN or (len(written) == 1 and not _follows(match, *short.NUMBERED)):
        return None
    value = ROMAN[written]
    ways = [*cardinal(value), *joined("the", ordinal(value))]
    letters = [" ".join(written)]
    return [letters + ways if len(written) == 1 else ways + letters]


def _initials(match: re.Match[str]) -> Stretches | None:
    """Capitals stand out only where the prompt has small letters too."""
    return None if match.string.isupper() else [[match[0], " ".join(match[0])]]


def _short_form(match: re.Match[str]) -> Stretches:
    ways = short.SHORT_FORMS[match[0].lower()]
    before_a_name = re.match(r"\.? +[A-Z]", match.string[match.end() : match.end() + NEARBY])
    is_address = match[0].lower() in ("st", "dr") and not before_a_name
    return [ways[::-1] if is_address and _follows(match, r"[A-Z\d]\w+") else ways]


def _dotted_form(match: re.Match[str]) -> Stretches:
    ways = [*short.DOTTED_FORMS[match[1].lower()], match[1]]
    return [ways[::-1] if match.end() == len(match.string) else ways]


def _label(match: re.Match[str]) -> Stretches:
    return [short.BEFORE_A_NUMBER[match[1].lower()]]


def _amount(written: str) -> Ways:
    """A number of things, which is less likely to be said as a year is."""
    plain = written.isdecimal() and len(written) <= numerals.LONGEST_NUMBER
    return (cardinal(int(written)) if plain else []) + number(written) + ["a"] * (written == "1")


def _named(names: list[str], amount: str, match: re.Match[str]) -> Ways:
    return names[:1] if amount == "1" else names[0 if _describes(match) else 1 :]


def _describes(match: re.Match[str]) -> bool:
    """Whether the amount may describe a noun, as in "a five dollar bill"."""
    before_a_word = re.match(r"[ -][A-Za-z]", match.string[match.end() : match.end() + 2])
    return bool(before_a_word) and _follows(match, r"(?i:an?|the|this|that|my|your|his|her|our)")


def _follows(match: re.Match[str], *words: str) -> bool:
    before = match.string[max(0, match.start() - NEARBY) : match.start()]
    return bool(re.search(rf"\b(?:{'|'.join(words)}) +$", before))


def _month(match: re.Match[str]) -> str:
    return next(name for name in MONTHS if name.lower().startswith(match["month"].lower()))


def _any(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def _always(*ways: str) -> Rule:
    return lambda _: [list(ways)]


_TOKEN = re.compile(r"\d+|[^\W\d_]+(?:'[^\W\d_]+)*|\S")
_END = r"(?![^\W\d_]|'[^\W\d_])"  # of a word
_WHOLE = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d+)"
_NUMBER = rf"(?:{_WHOLE}(?:\.\d+)?|(?<![\w.])\.\d+)"
_AMOUNT = rf"(?P<amount>{_NUMBER})"
_NTH = r"(?:st|nd|rd|th)"
_DAY = rf"(?P<day>\d\d?)(?P<nth>{_NTH})?\b"
_MONTH = rf"(?!(?-i:may|march))(?P<month>{_any([*MONTHS, *(n[:3] for n in MONTHS), 'Sept'])}){_END}"
_SIGN = rf"(?P<sign>{_any(short.CURRENCIES)})"
_SCALE = rf"(?: ?(?P<scale>{_any(short.SCALES)}){_END})?"
_UNIT = rf"(?P<gap> ?)-?(?P<unit>° [cf]|{_any(short.UNITS)})(?P<power>(?<=m)[23]\b)?{_END}"
_DASH = "[-\N{EN DASH}\N{MINUS SIGN}]"
_MARK = r"(?:(?P<mark>[:.])(?P<minute>[0-5]\d))?"

# The first rule that matches, and does not decline, reads the stretch.
_PATTERNS: list[tuple[str, Rule]] = [
    (r"(?P<a>\d{1,4})([-/.])(?P<b>\d\d?)\2(?P<c>\d{1,4})\b", _numeric_date),
    (rf"(?P<hour>\d\d?){_MARK}(?!\d)(?: ?(?P<half>[ap])\.? ?m{_END})?(?P<clock> o'clock)?", _time),
    (rf"{_DAY} (?:of )?{_MONTH}", _day_then_month),
    (rf"{_MONTH}\.? (?:{_DAY}(?![:.,]\d)|(?=\d{{4}}\b))", _month_then_day),
    (rf"{_SIGN} ?{_AMOUNT}{_SCALE}", _money),
    (rf"{_AMOUNT}{_SCALE} ?{_SIGN}(?![\w.]\d|\w)", _money),
    (rf"({_WHOLE}){_NTH}{_END}", _ordinal),
    (rf"(\d{{1,3}}0)'?s{_END}", _decade),
    (rf"(\d\d?)'s{_END}", lambda m: [numerals.plural(cardinal(int(m[1])))]),
    (r"(\d)' ?(\d\d?)(?:\"|''|”)", _height),
    (r"(?:(?P<whole>\d{1,3})[ -]+)?(?P<above>\d{1,4})/(?P<below>\d{1,4})\b(?!/)", _fraction),
    (rf"{_AMOUNT}{_UNIT}", _measure),
    (r"\d{3,5}(?:-\d{3,5})+\b", _code),
    (_NUMBER, _number),
    (rf"(?<=[\d%]){_DASH}(?=[\d$£€])", _always("to", "", "through", "minus", "dash")),
    (rf"(?<=\d ){_DASH}(?= [\d$£€])", _always("to", "", "minus")),
    (rf"(?<=[ap]m){_DASH}(?=\d)", _always("to", "until", "till")),
    (rf"(?<![\w.,-]){_DASH}(?=[$£€]?\.?\d)", _always("minus", "negative", "")),
    (r"(?<=\d):(?=\d)", _always("to", "")),
    (r"(?<=\d)\.(?=\d)", _always("point", "dot", "")),
    (r"(?:(?<=\d)|(?<=\d ))[x*](?= ?\d)", _always("times", "by")),
    (r"(?<=\w)/(?=(?:day|week|month|year|hour|minute|kg)\b)", _always("per", "a", "an")),
    (r"(?<=\w)\.(?=(?:com|org|net|gov|edu|co\.uk)\b)|(?<=\.co)\.(?=uk)", _always("dot")),
    (r"#(?= ?\d)", _always("number", "hash")),
    (r"~(?= ?\d)", _always("about", "approximately", "around")),
    (r"<(?= ?\d)", _always("less than", "under")),
    (r">(?= ?\d)", _always("more than", "greater than", "over")),
    (_any(short.SIGNS), lambda m: [short.SIGNS[m[0]]]),
    (rf"({_any(short.BEFORE_A_NUMBER)})\. ?(?=\d)", _label),
    (rf"(?:{_any(short.SHORT_FORMS)}){_END}", _short_form),
    (rf"({_any(short.DOTTED_FORMS)})(?:\.|(?<=prof)(?= ))", _dotted_form),
    (rf"(?-i:[IVX]+){_END}", _roman),
    (rf"(?-i:[A-Z]{{2,5}}){_END}", _initials),
]
_RULES = [(re.compile(pattern, re.I), rule) for pattern, rule in _PATTERNS]
