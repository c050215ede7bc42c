"""Values that follow by simple arithmetic from others that the answer or the question shows.

Every rule here lets some wrong numbers through by chance, so each is kept to the operands that a person
would use.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import chain, combinations, islice

from turnrail.audit.evidence.grounds import Grounds
from turnrail.audit.language.text import Range, Text
from turnrail.audit.values.units import DAY, MONEY, PERCENT, UNITS, comparable
from turnrail.audit.values.value import Day, Value, number
from turnrail.core.evidence import FactKind

_MOST_BEFORE, _MOST_AFTER, _MOST_ASKED, _MOST_KNOWN = 6, 3, 6, 24
_COMPARED = re.compile(r"[ *]+(?:more|less|extra|[a-z]+er) than")
_YEARLY = re.compile("year|annual|年")
_MONTHLY = re.compile(r"month|\bmo\b|月")


class Working:
    """The operands of one answer's sums."""

    def __init__(self, answer: Text, grounds: Grounds) -> None:
        self._lowered, self._grounds = answer.lowered, grounds
        self._supported: list[Value] = []
        self._positions: list[int] = []
        self._derived: list[Value] = []

    def add(self, value: Value, position: int) -> None:
        """Takes each value that a source supports, in the answer's order."""
        if _is_operand(value):
            self._supported.append(value)
            self._positions.append(position)

    def explains(self, value: Value, sentence: Range) -> bool:
        """A value that is explained becomes an operand of the next."""
        at = bisect_left(self._positions, value.start)
        near = self._supported[max(0, at - _MOST_BEFORE) : at + _MOST_AFTER]
        shown = [*self._asked, *near, *self._derived[-2:]]
        if value.kind is FactKind.MONEY and _YEARLY.search(self._lowered, *sentence) and self._has_months:
            shown.append(number(12))
        starts = self._known if _COMPARED.match(self._lowered, value.end) else self._asked
        if _follows(value, shown, self._known) or _is_gap(value, [*starts, *self._derived[-1:]], self._known):
            self._derived.append(value)
            return True
        return False

    @cached_property
    def _has_months(self) -> bool:
        """Whether the turn speaks of months, without which a year gives no reason for a factor of 12."""
        sources = (text.lowered for text in self._grounds.texts)
        return any(map(_MONTHLY.search, (self._lowered, self._grounds.case.question.lower(), *sources)))

    @cached_property
    def _asked(self) -> list[Value]:
        said = (entry.value for entry in self._grounds.given.entries if entry.field is None)
        return list(islice(filter(_is_operand, said), _MOST_ASKED))

    @cached_property
    def _known(self) -> list[Value]:
        """The rates, prices, periods and dates that may be used unshown."""
        standing = islice(self._grounds.background(), 3)
        known: list[Value] = []
        bare: list[Value] = []
        for entry in chain(self._grounds.found.entries, *(sources.entries for sources in standing)):
            value = entry.value
            if value.unit or value.days or value.minutes or "°" in value.noun:
                known.append(value)
            elif entry.text is None and value.numeric and len(bare) < _MOST_KNOWN:
                bare.append(number(value.amount, MONEY))  # A price in JSON has no sign of being one.
            if len(known) == _MOST_KNOWN:
                break
        return known + bare[: _MOST_KNOWN - len(known)]


def _is_operand(value: Value) -> bool:
    return value.kind is not FactKind.IDENTIFIER and (not value.loose or value.amount > 1)


def _follows(value: Value, shown: Sequence[Value], known: Sequence[Value]) -> bool:
    """Whether `value` is one step from what is `shown` and at most one `known` figure."""
    if value.kind is FactKind.DATE:
        return _date_follows(value, [*shown, *known])
    if not value.numeric:
        return False
    if value.unit and value.unit.fits(DAY) and _is_time_between(value, [*shown, *known]):
        return True
    if value.unit == UNITS["month"] and any(each.base == 30 * DAY.factor * value.amount for each in known):
        return True
    if value.noun in ("°c", "°f"):
        return _is_converted(value, [*shown, *known])
    numbers = [each for each in shown if each.numeric and each.amount]
    if _is_tally(value, numbers) or any(_from_pair(value, *pair) for pair in combinations(numbers, 2)):
        return True
    return _applies_rate(value, numbers, known)


def _applies_rate(value: Value, numbers: list[Value], known: Sequence[Value]) -> bool:
    """A price, a percentage or a daily allowance need not be repeated to be applied."""
    rates = [each for each in known if each.unit and each.amount]
    if value.kind is FactKind.MONEY:
        pairs = (
            (each, rate)
            for each in numbers
            for rate in rates
            if rate.kind not in (each.kind, FactKind.NUMBER)
        )
        return any(_from_pair(value, *pair) for pair in pairs)
    periods = [each.amount for each in numbers if each.unit and each.unit.fits(DAY)]
    allowances = [rate.base for rate in rates if rate.unit == value.unit and not comparable(rate.unit, DAY)]
    return any(value.equals(allowance * period) for allowance in allowances for period in periods)


def _is_converted(temperature: Value, operands: list[Value]) -> bool:
    degrees, scale = temperature.signed, temperature.noun
    other = degrees * 1.8 + 32 if scale == "°c" else (degrees - 32) / 1.8
    reach = max(2, abs(other) / 50)  # Ovens are converted to the nearest round figure.
    return any(each.noun != scale and abs(each.signed - other) <= reach for each in operands)


def _is_tally(value: Value, numbers: list[Value]) -> bool:
    """Whether it is the total of the last three or more numbers, or what the others leave of the first."""
    alike = [each for each in numbers if each.kind is value.kind and comparable(each.unit, value.unit)]
    # "Of 28 days you took 11 and booked 4" gives the unit once.
    amounts = [
        each.base if each.unit or not value.unit else each.signed * value.unit.factor for each in alike
    ]
    return any(
        value.equals(amounts[start] + sign * sum(amounts[start + 1 :]))
        for start in range(len(amounts) - 2)
        for sign in (1, -1)
    )


def _is_gap(value: Value, starts: Sequence[Value], known: Sequence[Value]) -> bool:
    """Whether `value` is how far one of `starts` lies from a `known` figure: "$8 short of free shipping"."""
    return any(
        value.equals(own.base - limit.base)
        for own in starts
        for limit in known
        if value.unit and all(each.unit and each.unit.fits(value.unit) for each in (own, limit))
    )


def _from_pair(value: Value, first: Value, second: Value) -> bool:
    """Whether it is a percentage, a sum, a difference, a product or a quotient of the two."""
    if first.unit == PERCENT:
        first, second = second, first
    a, b = abs(first.base), abs(second.base)
    if second.unit == PERCENT and first.unit != PERCENT:
        shares = (a * b / 100, a * (1 - b / 100), a * (1 + b / 100))
        return comparable(value.unit, first.unit) and any(value.equals(each) for each in shares)
    if first.kind is second.kind and comparable(first.unit, second.unit):
        if value.unit == PERCENT and first.unit != PERCENT:
            return any(
                value.rounds(100 * part / whole)
                for whole in (a, b)
                for part in (min(a, b), a - b)
                if part != whole
            )
        if (
            first.kind is FactKind.MONEY
            and value.kind is FactKind.NUMBER
            and value.equals(max(a, b) / min(a, b))
        ):
            return True  # How many times a price fits into an amount.
        fits = comparable(value.unit, first.unit) and comparable(value.unit, second.unit)
        if fits and (value.equals(a + b) or value.equals(a - b)):
            return True
    for rate, count in ((first, second), (second, first)):
        if count.kind is FactKind.NUMBER and comparable(value.unit, rate.unit):
            results = (rate.base * count.amount, rate.base / count.amount)
            if any(value.equals(result) for result in results):
                return True
    return False


def _ordinal(day: Day, year: int = 2001) -> int | None:
    try:
        return date(day[0] or year, day[1], day[2]).toordinal()
    except ValueError:
        return None


def _gaps(first: Value, second: Value) -> Iterator[int]:
    for one in first.days:
        for other in second.days:
            ends = _ordinal(one, other[0] or 2001), _ordinal(other, one[0] or 2001)
            if ends[0] and ends[1]:
                yield abs(ends[0] - ends[1])


def _date_follows(value: Value, operands: list[Value]) -> bool:
    spans = {each.base / DAY.factor for each in operands if each.unit and each.unit.fits(DAY)}
    months = {each.base for each in operands if each.unit and each.unit.dimension == "months"}
    return any(
        not spans.isdisjoint(_gaps(value, each))
        or any(
            day[2] == other[2] and 12 * (day[0] - other[0]) + day[1] - other[1] in months
            for day in value.days
            for other in each.days
        )
        for each in operands
    )


def _is_time_between(value: Value, operands: list[Value]) -> bool:
    """Whether it is the time from one date to another, or from one time of day to another."""
    dates = [each for each in operands if each.days]
    gaps = {gap * DAY.factor for pair in combinations(dates, 2) for gap in _gaps(*pair)}
    times = {each.minutes[0] for each in operands if each.minutes}
    return value.base in gaps | {60 * abs(first - second) for first, second in combinations(times, 2)}
