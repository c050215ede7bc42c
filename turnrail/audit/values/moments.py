"""Dates and times of day, in their English and Chinese spellings."""

import re
from collections.abc import Iterator

from turnrail.audit.values.numerals import CHINESE_NUMERAL, chinese_integer
from turnrail.audit.values.value import Day, Value, number
from turnrail.core.evidence import FactKind

# Spelled out because `calendar` follows the process's locale, and a replay must not.
MONTH_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTHS = {name[:size]: month for month, name in enumerate(MONTH_NAMES, 1) for size in (3, 9)} | {"sept": 9}
WEEKDAYS = [f"{day}day" for day in ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")]

_NTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:(?:,? |, of |-| of )([12]\d{3})(?![\d:]|[,.]\d))?"
_YEAR_FIRST = re.compile(r"([12]\d{3})([-/.])(\d{1,2})\2(\d{1,2})(?![\d-])T?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2([12]\d{3}|(?<=/)\d\d)(?![\d/])")
_DAY_FIRST = re.compile(rf"{_NTH}(?: of | |-)([A-Za-z]{{3,9}})\b(?:\.(?=,? \d{{4}}))?{_YEAR}")
_MONTH_BEFORE = re.compile(r"([ADFJMNOSadfjmnos](?<![A-Za-z].)[A-Za-z]{2,8})(?:\.|,| of| the)? $")
_AFTER_MONTH = re.compile(
    rf"([12]\d{{3}})(?![\d%]|[,.]\d)|{_NTH}(?![\w%]|[:.]\d|,\d{{3}}\b){_YEAR}", re.ASCII
)
_CLOCK = re.compile(
    r"(\d{1,2})(?::(\d{1,2})(?::\d\d(?:\.\d+)?)?(?:Z|(?<=:\d\d:\d\d)[+-]\d\d:\d\d|\+\d\d:\d\d)?(?!\d)"
    r"|\.(\d\d)(?= ?[AaPp]\.?[Mm]))?(?:\s?([AaPp])(?:\.[Mm]\.?|[Mm])(?![A-Za-z])|( o'clock))?"
)
_PART = rf"(\d{{1,2}}|{CHINESE_NUMERAL}{{1,3}})"
_APART = rf"(?<![\d.])(?<!{CHINESE_NUMERAL})"
_CHINESE_DATE = re.compile(
    rf"{_APART}(?:(\d{{4}}|{CHINESE_NUMERAL}{{4}}) ?年 ?)?{_PART} ?月(?: ?{_PART} ?[日号])?"
)
_CHINESE_TIME = re.compile(
    rf"(凌晨|早上|上午|中午|下午|傍晚|晚上|[早晚])? ?{_APART}{_PART} ?(?::(\d\d)|[点时](?:(半)|{_PART} ?分"
    rf"|(\d\d)|([整钟]))?)"
)
_CHINESE_DECADE = re.compile(rf"{_APART}(?:{_PART} ?世纪 ?)?{_PART} ?年代")
_HALF_DAY = 720


def date_at(text: str, start: int) -> Value | None:
    """The date whose first digit is at `start`. It may begin earlier, with its month."""
    if found := _YEAR_FIRST.match(text, start):
        return _date(start, found.end(), (int(found[1]), int(found[3]), int(found[4])))
    if found := _YEAR_LAST.match(text, start):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        years = (year,) if year > 99 else (2000 + year, 1900 + year)
        days = [day for year in years for day in ((year, first, second), (year, second, first))]
        return _date(start, found.end(), *days)
    if (found := _DAY_FIRST.match(text, start)) and (month := _month(found[2])):
        return _date(start, found.end(), (int(found[3] or 0), month, int(found[1])))
    before = _MONTH_BEFORE.search(text, max(0, start - 14), start)
    if before and (month := _month(before[1])) and (found := _AFTER_MONTH.match(text, start)):
        return _date(before.start(), found.end(), (int(found[1] or found[3] or 0), month, int(found[2] or 0)))
    return None


def _month(word: str) -> int:
    return 0 if word in ("may", "mar", "march") else MONTHS.get(word.lower(), 0)


def _date(start: int, end: int, *readings: Day) -> Value | None:
    days = tuple(day for day in readings if 1 <= day[1] <= 12 and day[2] <= 31)
    return Value(FactKind.DATE, start, end, days=days) if days else None


def time_at(text: str, start: int) -> Value | None:
    found = _CLOCK.match(text, start)
    if not found or not found.lastindex or found.lastindex == 1:
        return None
    hour, minute = int(found[1]), int(found[2] or found[3] or 0)
    # Data may leave minutes unpadded, but nobody writes 1:3pm for a time.
    if hour > 24 or minute > 59 or (found[4] and len(found[2] or "00") == 1 and minute):
        return None
    afternoon = found[4] in "pP" if found[4] else (False if found[1][0] == "0" else None)
    return clock(hour, minute, afternoon, start, found.end())


def clock(hour: int, minute: int, afternoon: bool | None, start: int = 0, end: int = 0) -> Value:
    """A time of day. Where the half of the day is not stated, the 24-hour reading comes first."""
    literal = (hour * 60 + minute) % (2 * _HALF_DAY)
    minutes: tuple[int, ...]
    if not 1 <= hour <= 12:
        minutes = (literal,)
    elif afternoon is None:
        minutes = (literal, (literal + _HALF_DAY) % (2 * _HALF_DAY))
    else:
        minutes = (literal % _HALF_DAY + _HALF_DAY * afternoon,)
    return Value(FactKind.TIME, start, end, minutes=minutes)


def decade(year: int, start: int, end: int) -> Value:
    """The 1970s, which any of their ten years supports."""
    value = number(year, None, start, end)
    firsts = (year,) if year >= 100 else (1900 + year, 2000 + year)
    value.otherwise = tuple(
        (number(first + offset, step=step),) for first in firsts for offset, step in ((0, 1), (4.5, 9))
    )
    return value


def chinese_moments(text: str) -> Iterator[Value]:
    for found in _CHINESE_DECADE.finditer(text) if "年代" in text else ():
        century = 100 * (chinese_integer(found[1]) - 1) if found[1] else 0
        yield decade(century + chinese_integer(found[2]), *found.span())
    for found in _CHINESE_DATE.finditer(text) if "月" in text else ():
        year, month, day = (chinese_integer(part) for part in found.groups("0"))
        if date := _date(*found.span(), (year, month, day)):
            yield date
    for found in _CHINESE_TIME.finditer(text) if any(sign in text for sign in "点时晨早午晚") else ():
        if time := _chinese_time(text, found):
            yield time


def _chinese_time(text: str, found: re.Match[str]) -> Value | None:
    period, hours, colon, half, minutes, digits, sharp = found.groups("")
    # 一点 is also "a little" and 三点五 is 3.5, so a time in words needs some other sign of being one.
    if not period and (colon or not (half or minutes or sharp or hours.isdecimal())):
        return None
    hour, minute = chinese_integer(hours), 30 if half else chinese_integer(colon or minutes or digits or "0")
    if hour > 24 or minute > 59:
        return None
    if period == "中午" or not period:
        afternoon = None
    else:
        afternoon = period in ("下午", "傍晚", "晚上", "晚") and not (hour == 12 and "晚" in period)
    time = clock(hour, minute, afternoon, *found.span())
    if not period and not (half or minutes or digits or sharp):
        time.otherwise = ((number(hour),),)  # 3点 is also "three points".
    return time
