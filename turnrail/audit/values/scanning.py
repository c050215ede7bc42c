"""Finds the values in a text."""

import re
import string
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from turnrail.audit.language.text import Text
from turnrail.audit.values.moments import chinese_moments, clock, date_at, decade, time_at
from turnrail.audit.values.numerals import NUMBER_WORDS, SCALES, chinese_numbers, english_numbers
from turnrail.audit.values.units import CENT, MONEY, PERCENT, UNITS, Unit, unit_after
from turnrail.audit.values.value import Value, identifier, kind_of, number
from turnrail.core.evidence import FactKind

_DIGIT = re.compile("[0-9¼½¾⅓⅔]")
_WORD_CHARACTERS = string.ascii_letters + "_-#"
_LONGEST_PREFIX = 64
_CODE = re.compile(r"#?[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+|(?<=\d)\.\d+)*")
# Digits first, and yet no quantity.
_DIGIT_CODE = re.compile(
    r"""\d++ (?: (?![xX]\d|[hm]\d\d?m?\b)[A-Za-z]++\d | -[A-Z]+-?\d | _ ) [\w-]*  # 1Z999AA1; not 2x4 or 1h30
    | \d++ (?:\.\d+){2,}                                    # 1.2.3
    | \d{2,}+ (?:-\d{2,}){2,}                               # 555-010-9999
    | \d{3}\)\ ?\d{3}[- ]\d{4}                              # (555) 010-9999
    | [0-9a-f]{8} (?:-[0-9a-f]{4}){3} -[0-9a-f]{12}         # a UUID
    """,
    re.ASCII | re.VERBOSE,
)
_NUMBERED_NAME = re.compile(r"([A-Za-z]{5,})-\d\d?")  # COVID-19
_NUMBER = re.compile(
    r"""(\d{1,3}(?:,\d{3}){1,6}(?!\d) | \d+)
    (?: \.(\d{1,20})                                        # decimals
      | (?:\ (?=\d/\d))? ((?<=\ )\d/[1-9]\d? | [¼½¾⅓⅔])     # 6 1/2 and 6½
      | /([1-9]\d{0,2})(?![\d/])                            # 3/4
    )?
    (?: (?:st|nd|rd|th)\b
      | [ -]? ((?i:thousand|million|billion|trillion)\b | bn\b | [千百]?万亿? | 亿 | 千(?![米克]))
      | ([kKmMbB])\b
    )?""",
    re.ASCII | re.VERBOSE,
)
# 1.520,40, 1 520,40, 1'520.40, 1 520, 1.520.400 and 45,50; not the list 1,2,3 or the host 10.100.100.1.
_REGROUPED = re.compile(
    r"(?<!\d[,.])(?:([1-9]\d{0,2}(?:(?:[ ']\d{3}){1,5}|(?:\.\d{3}){2,5}|\.\d{3}(?=,\d)))(?:[,.](\d\d?))?"
    r"(?<!\.\d{3}\.\d)(?<!\.\d{3}\.\d\d)|(\d{1,15}),(\d\d?))(?!\d|[,./:-]\d| \d{4})",
    re.ASCII,
)
_GROUP = re.compile(r"\d+(?:\.\d+)?")
_SCALES = SCALES | {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
_SCALES |= {"b": 1e9, "bn": 1e9, "billion": 1e9, "trillion": 1e12}
_ADDRESS = re.compile(
    r"https?://[!#-'*-;=?-Z_a-z~]++|(?<![\w.+-])[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)+", re.ASCII
)
_CURRENCY_CODES = "|".join(name for name, unit in UNITS.items() if unit.currency and len(name) == 3)
_UNIT_BEFORE = re.compile(rf"([$€£¥]|百分之|(?<![A-Za-z_#-])(?ai:{_CURRENCY_CODES})) ?\Z")
_COIN = re.compile(r" ?(?:([角毛])|分(?!钟))")
_RANGE = re.compile(r" ?(?:-|–|—|~|to|or|到|至) ?[$€£¥]?")
_NEXT_DAY = re.compile(rf"{_RANGE.pattern}|, |,? (?:and|&|through|until) ")
_ID_DIGITS = 7
_EXACT_DIGITS = 15


def scan(text: Text) -> list[Value]:
    """The values of `text`, in order and without overlaps."""
    raw = text.raw
    found: list[Value] = []
    if "@" in raw or "://" in raw:
        found += (_address(match) for match in _ADDRESS.finditer(raw))
    if text.has_chinese:
        found += chinese_moments(raw)
    found += _in_digits(raw)
    if spelled := NUMBER_WORDS.intersection(text.words):
        found += english_numbers(raw, text.lowered, spelled)
    if text.has_chinese:
        found += chinese_numbers(raw)
    # The sort is stable, so at one position the reader that came first wins.
    found.sort(key=lambda value: value.start)
    values: list[Value] = []
    for value in found:
        if not values or (value.start >= values[-1].end and not _takes_change(raw, values[-1], value)):
            values.append(value)
    for first, second in pairwise(values):
        if (
            first.numeric
            and second.start - first.end <= len(" and ")
            and _is_range(text.lowered, first, second)
        ):
            _share(first, second)
    if any(value.days for value in values):
        _share_months(text.lowered, values)
    return values


def _is_range(lowered: str, first: Value, second: Value) -> bool:
    if _RANGE.fullmatch(lowered, first.end, second.start):
        return True
    return lowered.endswith("between ", 0, first.start) and lowered[first.end : second.start] == " and "


def _takes_change(text: str, whole: Value, change: Value) -> bool:
    """Joins "12 dollars and 50 cents", or 十二元五角, into one amount."""
    if whole.kind is not FactKind.MONEY or whole.unit == CENT or not change.numeric or change.amount >= 100:
        return False
    coin = _COIN.match(text, change.end) if change.unit is None else None
    is_adjacent = text[whole.end : change.start] in ("", " ", " and ", ", and ")
    if not is_adjacent or not (coin or change.unit == CENT):
        return False
    whole.amount += change.amount * (0.1 if coin and coin[1] else 0.01)
    whole.step, whole.end, whole.loose = 0.01, coin.end() if coin else change.end, False
    return True


def _address(found: re.Match[str]) -> Value:
    value = identifier(found[0].rstrip(".,;:!?*'"), found.start())
    value.key = value.key.removeprefix("https").removeprefix("http").removeprefix("www")
    return value


def _in_digits(text: str) -> Iterator[Value]:
    position = 0
    while digit := _DIGIT.search(text, position):
        value = _at(text, digit.start(), position)
        value.start = max(value.start, position)
        position = max(value.end, digit.end())
        yield value


def _at(text: str, start: int, floor: int) -> Value:
    """The value that holds the digit at `start`. It may begin earlier, but not before `floor`."""
    if not text[start].isdecimal():
        return _measured(text, start, start + 1, unicodedata.numeric(text[start]), 0.01)
    before = text[max(floor, start - _LONGEST_PREFIX) : start]
    prefix = before[len(before.rstrip(_WORD_CHARACTERS)) :].lstrip("-_")
    if prefix and _opens_code(prefix) and (code := _CODE.match(text, start - len(prefix))):
        return _code(code[0], code.start())
    if value := date_at(text, start) or time_at(text, start):
        return value
    if found := _REGROUPED.match(text, start):
        return _regrouped(text, found)
    if code := _DIGIT_CODE.match(text, start):
        return identifier(code[0], start)
    return _number(text, start)


def _opens_code(prefix: str) -> bool:
    """A-17 and gift_card_17 are identifiers; mid-1990s, USD12 and x2 are numbers."""
    if prefix.endswith("-"):
        return not prefix[1:].islower()
    return prefix != "x" and not (len(prefix) == 3 and UNITS.get(prefix.lower(), MONEY).currency)


def _code(text: str, start: int) -> Value:
    value = identifier(text, start)
    if text[0] == "#" and value.key.isdecimal() and len(value.key) < _ID_DIGITS:
        value.otherwise = ((number(int(value.key)),),)
    if name := _NUMBERED_NAME.fullmatch(text):
        value.loose, value.noun = True, name[1].lower()
    return value


def _regrouped(text: str, found: re.Match[str]) -> Value:
    """A number as much of Europe writes it. Unless it is plainly a price, it may be several numbers."""
    digits, decimals = re.sub(r"\D", "", found[1] or found[3]), found[2] or found[4] or ""
    value = _measured(text, *found.span(), float(f"{digits}.{decimals}"), 10.0 ** -len(decimals))
    if found[0].count(".") > 1:
        value.otherwise = ((identifier(found[0]),),)
    elif not (decimals and value.kind is FactKind.MONEY):
        parts = _GROUP.finditer(text, *found.span())
        value.otherwise = (tuple(_number(text, part.start()) for part in parts),)
    return value


def _number(text: str, start: int) -> Value:
    found = _NUMBER.match(text, start)
    assert found, "a digit is always a number"
    whole, decimals, fraction, denominator, scale, letter = found.groups("")
    digits = whole.replace(",", "")
    if len(digits) > _EXACT_DIGITS and whole == digits:
        return identifier(whole, start)
    amount, step = float(f"{digits}.{decimals}"), 10.0 ** -len(decimals)
    if fraction:
        top, _, bottom = fraction.partition("/")
        amount, step = amount + (int(top) / int(bottom) if bottom else unicodedata.numeric(top)), 0.01
    if denominator:
        return _slashed(text, start, found.end(), amount, int(denominator))
    if text[start - 1 : start] == "." and text[start - 2 : start - 1] in (" ", "$", "(") and not decimals:
        amount, step = float(f".{digits}"), 10.0 ** -len(digits)
    factor = _SCALES.get((scale or letter).lower(), 1)
    value = _measured(text, start, found.end(), amount * factor, step * factor)
    if value.noun == "s" and amount % 10 == 0 and amount < 3000:
        value = decade(int(amount), start, value.end + 1)
    elif letter and value.kind is not FactKind.MONEY:
        value.otherwise = ((number(amount, step=step),),)  # 5m may be metres, and 4K a resolution.
    elif len(decimals) == 3 and 1 <= amount < 1000 and value.unit in (None, UNITS["€"]):
        value.otherwise = ((number(round(amount * 1000), value.unit),),)  # 1.520 €
    elif found[0] == digits and len(digits) >= _ID_DIGITS and value.unit is None:
        code = identifier(digits, start)
        code.otherwise = ((value,),)
        return code
    return value


def _slashed(text: str, start: int, end: int, top: float, bottom: int) -> Value:
    """3/4 is a fraction, a score or a date."""
    value = _measured(text, start, end, top / bottom, 0.01)
    days = tuple((0, month, day) for month, day in ((int(top), bottom), (bottom, int(top))) if month <= 12)
    score = (number(top),) if bottom in (5, 10, 100) else (number(top), number(bottom))
    value.otherwise = (score, (Value(FactKind.DATE, days=days),))
    value.loose = (top, bottom) == (24, 7)
    return value


def _measured(text: str, start: int, end: int, amount: float, step: float) -> Value:
    unit, noun, stop = unit_after(text, end)
    before, opening = _unit_before(text, start)
    if before and (unit is None or unit.dimension != before.dimension):
        unit, noun, stop = before, "", end
    if unit and unit.dimension == "months" and 1000 <= amount <= 2999:
        unit = None  # 2024年 is a year, and no span of time.
    dashed = text[opening - 1 : opening] in ("-", "−") and text[opening - 2 : opening - 1] in " (:为是"
    return Value(kind_of(unit), opening, stop, amount, dashed, step, unit, noun)


def _unit_before(text: str, start: int) -> tuple[Unit | None, int]:
    """The currency or 百分之 that opens a number, and where the number's phrase starts."""
    if found := _UNIT_BEFORE.search(text, max(0, start - 4), start):
        return PERCENT if found[1] == "百分之" else UNITS[found[1].lower()], found.start()
    return None, start


def _share(first: Value, second: Value) -> None:
    """In "3-5 days", "2 to 3 million" and "5-9 pm", the first number takes on what follows the second."""
    if second.numeric:
        if second.step >= 1000 > first.amount:
            scale = next((scale for scale in (1e12, 1e9, 1e8, 1e6, 1e4) if second.amount >= scale), 1e3)
            first.otherwise += ((number(first.amount * scale, first.unit, step=first.step * scale),),)
        elif first.amount >= 1000 and first.amount % 100 < second.amount < 100:
            second.otherwise += ((number(first.amount // 100 * 100 + second.amount),),)  # 1998-99
        if first.unit is None and first.amount < second.amount:
            first.unit, first.kind = second.unit, second.kind
    elif second.kind is FactKind.TIME and _is_bare(first, 24):
        first.otherwise += ((clock(int(first.amount), 0, None),),)


def _is_bare(value: Value, most: int) -> bool:
    return value.numeric and value.unit is None and value.step == 1 and value.amount <= most


def _share_months(lowered: str, values: list[Value]) -> None:
    """In "March 5-9" and "24, 25 and 26 December", each number is a day of that month too."""
    for ordered in (values, values[::-1]):
        months: list[tuple[int, int]] = []
        for near, far in pairwise(ordered):
            if near.days:
                months = [(year, month) for year, month, day in near.days if day]
            gap = min(near.end, far.end), max(near.start, far.start)
            if months and _is_bare(far, 31) and _NEXT_DAY.fullmatch(lowered, *gap):
                days = tuple((year, month, int(far.amount)) for year, month in months)
                far.otherwise += ((Value(FactKind.DATE, days=days),),)
            else:
                months = []
