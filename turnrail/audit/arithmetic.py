"""Values that follow from others by simple arithmetic.

Every rule here lets some wrong numbers through by chance, so each is kept to the operands that a person
would use: one field's values, one record's fields, or numbers that the answer or the question shows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from itertools import combinations, islice

from turnrail.audit.sources import Entry, Sources
from turnrail.audit.units import DAY, MONEY, PERCENT, UNITS, Unit
from turnrail.audit.value import Day, Value, number
from turnrail.core.evidence import FactKind

MAX_OPERANDS = 12
_MAX_SUBSET = 6
_EPSILON = 1e-6


class Figures:
    """Totals, differences and counts of the evidence's own data."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def matches(self, value: Value) -> Iterator[Entry]:
        for column in self._columns:
            if _comparable(value.unit, column[0].value.unit):
                yield from _column_results(column, value)
        for row in self._rows:
            for first, second in combinations(row, 2):
                if value.step < 1 or value.kind is FactKind.MONEY:
                    results = (
                        _base(first.value) * _base(second.value),
                        _base(first.value) + _base(second.value),
                    )
                    if any(_equal(value, result, exact=True) for result in results):
                        yield Entry(value, first.place)
        if value.kind is FactKind.NUMBER and value.step == 1:
            yield from self._counts.get(int(value.amount), ())

    @cached_property
    def _numbers(self) -> list[Entry]:
        return [
            entry
            for entry in self._sources.entries
            if entry.field and entry.value.numeric and (entry.text is None or len(entry.text.raw) <= 20)
        ]

    @cached_property
    def _columns(self) -> list[list[Entry]]:
        """One field's values: across all records, and within each record that holds several."""
        columns = defaultdict(list)
        for entry in self._numbers:
            assert entry.field
            records = tuple(entry.place.values())
            for depth in range(len(records) + 1):
                columns[entry.field.path, records[:depth]].append(entry)
        distinct = {(path, column[0], len(column)): column for (path, _), column in columns.items()}
        return [column for column in distinct.values() if len(column) > 1]

    @cached_property
    def _rows(self) -> list[list[Entry]]:
        rows = defaultdict(list)
        for entry in self._numbers:
            if entry.field and entry.text is None and not entry.value.otherwise:
                rows[id(entry.field.owner)].append(entry)
        return [row for row in rows.values() if 1 < len(row) <= _MAX_SUBSET]

    @cached_property
    def _counts(self) -> dict[int, list[Entry]]:
        """How many records there are: in each collection, with each value of a field, and in all."""
        counts: dict[int, list[Entry]] = defaultdict(list)
        siblings = defaultdict(list)
        for field, members in self._sources.collections:
            pairs = (pair for member in members if isinstance(member, dict) for pair in member.items())
            alike = Counter(pair for pair in pairs if isinstance(pair[1], str | int | float))
            siblings[field.path].append(Entry(number(len(members)), field.place))
            for count in {len(members), *alike.values()}:
                counts[count].append(Entry(number(count), field.place))
        for sizes in siblings.values():
            total = sum(size.value.amount for size in sizes)
            counts[int(total)].append(_sum_of(sizes, number(total)))
        return counts


def _column_results(column: list[Entry], value: Value) -> Iterator[Entry]:
    total = sum(_base(entry.value) for entry in column)
    if _equal(value, total) or (value.step < 1 and _equal(value, total / len(column))):
        yield _sum_of(column, value)
    if len(column) > MAX_OPERANDS:
        return
    for first, second in combinations(column, 2):
        if _equal(value, _base(first.value) - _base(second.value), exact=True):
            yield from (Entry(value, first.place), Entry(value, second.place))
    for size in range(2, len(column) if len(column) <= _MAX_SUBSET else 3):
        for subset in combinations(column, size):
            if _equal(value, sum(_base(entry.value) for entry in subset), exact=True):
                yield _sum_of(subset, value)


def _sum_of(entries: Sequence[Entry], value: Value) -> Entry:
    """A sum belongs to the record that holds all its terms, or else to all the outermost records together."""
    shared = dict(set.intersection(*(set(entry.place.items()) for entry in entries)))
    outermost = [] if shared else [dict(islice(entry.place.items(), 1)) for entry in entries]
    return Entry(value, shared, parts=outermost)


def _base(value: Value) -> float:
    return value.signed * (value.unit.factor if value.unit else 1)


def _comparable(first: Unit | None, second: Unit | None) -> bool:
    return first is None or second is None or first.fits(second)


def _equal(value: Value, result: float, *, exact: bool = False) -> bool:
    factor = value.unit.factor if value.unit else 1
    step = min(value.step, 0.01) if exact and value.step <= 1 else value.step
    results = (
        (abs(result) / factor, abs(result))
        if value.unit and not value.unit.fits(MONEY)
        else (abs(result) / factor,)
    )
    return any(abs(value.amount - each) <= step / 2 + _EPSILON for each in results)


def follows(value: Value, shown: Sequence[Value], known: Sequence[Value]) -> bool:
    """Whether `value` is one step from what the answer or question has `shown`, and at most one `known`."""
    if value.kind is FactKind.DATE:
        return _date_follows(value, [*shown, *known])
    if not value.numeric:
        return False
    if value.unit and value.unit.fits(DAY) and _is_days_apart(value, [*shown, *known]):
        return True
    if value.unit == UNITS["month"] and any(_base(each) == 30 * DAY.factor * value.amount for each in known):
        return True
    if value.noun in ("°c", "°f"):
        other = value.signed * 1.8 + 32 if value.noun == "°c" else (value.signed - 32) / 1.8
        reach = max(2, abs(other) / 50)  # Ovens are converted to the nearest round figure.
        return any(each.noun != value.noun and abs(each.signed - other) <= reach for each in (*shown, *known))
    numbers = [each for each in shown if each.numeric and each.amount]
    alike = [
        _base(each) for each in numbers if each.kind is value.kind and _comparable(each.unit, value.unit)
    ]
    if any(_equal(value, sum(alike[start:]), exact=True) for start in range(len(alike) - 2)):
        return True
    if any(_from_pair(value, first, second) for first, second in combinations(numbers, 2)):
        return True
    # A rate or a price need not be repeated to be applied.
    rates = [each for each in known if each.numeric and each.amount and each.kind is not FactKind.NUMBER]
    return value.kind is FactKind.MONEY and any(
        _from_pair(value, first, rate) for first in numbers for rate in rates if first.kind is not rate.kind
    )


def is_gap(value: Value, starts: Sequence[Value], known: Sequence[Value]) -> bool:
    """Whether `value` is how far one of `starts` lies from a `known` figure: "$8 short of free shipping"."""
    return any(
        _equal(value, _base(own) - _base(limit), exact=True)
        for own in starts
        for limit in known
        if value.unit and all(each.unit and each.unit.fits(value.unit) for each in (own, limit))
    )


def _from_pair(value: Value, first: Value, second: Value) -> bool:
    if first.unit == PERCENT:
        first, second = second, first
    a, b = abs(_base(first)), abs(_base(second))
    if second.unit == PERCENT and first.unit != PERCENT:
        shares = (a * b / 100, a * (1 - b / 100), a * (1 + b / 100))
        return _comparable(value.unit, first.unit) and any(_equal(value, each, exact=True) for each in shares)
    if first.kind is second.kind and _comparable(first.unit, second.unit):
        if value.unit == PERCENT and first.unit != PERCENT:
            return any(
                _equal(value, 100 * part / whole)
                for whole in (a, b)
                for part in (min(a, b), a - b)
                if part != whole
            )
        fits = _comparable(value.unit, first.unit) and _comparable(value.unit, second.unit)
        if fits and (_equal(value, a + b, exact=True) or _equal(value, a - b, exact=True)):
            return True
    for rate, count in ((first, second), (second, first)):
        if count.kind is FactKind.NUMBER and _comparable(value.unit, rate.unit):
            results = (_base(rate) * count.amount, _base(rate) / count.amount)
            if any(_equal(value, result, exact=True) for result in results):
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
    spans = {_base(each) / DAY.factor for each in operands if each.unit and each.unit.fits(DAY)}
    months = {_base(each) for each in operands if each.unit and each.unit.dimension == "months"}
    return any(
        not spans.isdisjoint(_gaps(value, each))
        or any(
            day[2] == other[2] and 12 * (day[0] - other[0]) + day[1] - other[1] in months
            for day in value.days
            for other in each.days
        )
        for each in operands
    )


def _is_days_apart(value: Value, operands: list[Value]) -> bool:
    dates = [each for each in operands if each.days]
    return any(gap * DAY.factor == _base(value) for pair in combinations(dates, 2) for gap in _gaps(*pair))
