"""Evidence, read into values that know their field and their record."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from turnrail.audit.language.text import Text
from turnrail.audit.values.moments import MONTH_NAMES, clock
from turnrail.audit.values.scanning import scan
from turnrail.audit.values.units import CENT, LABEL, MONEY, PERCENT, Unit
from turnrail.audit.values.value import Day, Value, number
from turnrail.core.evidence import FactKind

Place = dict[str, object]
"""For each collection that something lies in, the record of it that holds it."""

_DIGIT_RUNS = re.compile(r"\d{1,15}")
_SPOKEN_TIMES = {"noon": 12, "midday": 12, "midnight": 0}
_EPSILON = 1e-9


class Field(NamedTuple):
    """One field of one JSON object."""

    path: str
    """The same for this field of every record in a collection."""
    key: str
    content: object
    owner: dict[str, object]
    place: Place


@dataclass(slots=True, eq=False)
class Entry:
    value: Value
    place: Place
    field: Field | None = None
    text: Text | None = None
    """The text that it was read from, if it is not a JSON number."""
    parts: Sequence[Place] = ()
    """The records that a sum runs across."""

    @property
    def path(self) -> str:
        return self.field.path if self.field else ""

    def shown(self) -> str:
        if self.text is not None and len(self.text.raw) > 120:
            return self.text.raw[max(0, self.value.start - 50) : self.value.end + 50].strip()
        if self.field:
            return f"{self.field.key}: {self.field.content}"
        return self.text.raw if self.text else f"{self.value.signed:g}"


class Name(NamedTuple):
    """What a record is called: an id, a name, or its key in a mapping."""

    label: str
    path: str
    place: Place


class Sources:
    """An index of values. Its parts are built when a value first asks for them."""

    def __init__(self) -> None:
        self.texts: list[Text] = []
        self.entries: list[Entry] = []
        self.fields: list[Field] = []
        self.names: list[Name] = []
        self.collections: list[tuple[Field, list[object]]] = []

    def add_text(self, text: Text, place: Place, field: Field | None = None) -> list[Entry]:
        self.texts.append(text)
        values = scan(text)
        values += (
            clock(_SPOKEN_TIMES[word], 0, word != "midnight") for word in _SPOKEN_TIMES if word in text.words
        )
        entries = [Entry(value, place, field, text) for value in values]
        self.entries += entries
        return entries

    def holds(self, value: Value) -> bool:
        return next(self.matches(value), None) is not None

    def matches(self, value: Value, slack: float = 0.0) -> Iterator[Entry]:
        """The entries that mean the same as `value`. `slack` widens the rounding of a number."""
        if value.kind is FactKind.IDENTIFIER:
            return iter(self._keyed.get(value.key) or self._spelled_apart(value))
        if value.kind is FactKind.TIME:
            return (entry for minute in value.minutes for entry in self._keyed.get(minute, ()))
        if value.kind is FactKind.DATE:
            return (entry for day in value.days for entry in self._dated(day))
        return self._equal(value, slack)

    def _equal(self, value: Value, slack: float) -> Iterator[Entry]:
        own, reach = value.unit, max(value.step / 2, slack) + _EPSILON
        yield from (
            entry for unit, entry in self._numbers.around(value.amount, reach) if _same_unit(own, unit)
        )
        if own == CENT:
            whole = self._numbers.around(value.amount / 100, reach / 100)
            yield from (entry for unit, entry in whole if unit is None and entry.value.step < 1)
        if own and own.dimension in self._measures:
            if not own.fits(MONEY):  # Two weeks is 14 days, and not anything from 11 to 17.
                reach = min(reach, max(value.amount * 0.02, slack) + _EPSILON)
            for unit, entry in self._measures[own.dimension].around(
                value.amount * own.factor, reach * own.factor
            ):
                if unit and unit.factor != own.factor and own.fits(unit):
                    yield entry

    def _dated(self, day: Day) -> Iterator[Entry]:
        year, month, date = day
        for entry in self._keyed.get((month, date), ()):
            years = {known[0] for known in entry.value.days if known[1] == month and date in (0, known[2])}
            if not year or year in years or (0 in years and self.holds(number(year))):
                yield entry
        # Prose takes a month from its year: "The plan for 2024. We open in March."
        if month and not date and (month, 0) not in self._keyed and self.holds(number(year)):
            name = MONTH_NAMES[month - 1]
            for text in self.texts:
                if name in text.words and name.title() in text.raw:
                    yield Entry(Value(FactKind.DATE), {}, text=text)

    def _spelled_apart(self, value: Value) -> list[Entry]:
        """A17 where the evidence has "A 17", or a part of a longer address or number."""
        if value.key not in self._squeezed:
            return []
        pattern = re.compile(r"(?<![a-z0-9])" + r"[\W_]{0,3}".join(value.key[:200]) + r"(?![a-z0-9])")
        return [Entry(value, {}, text=text) for text in self.texts if pattern.search(text.lowered)]

    @cached_property
    def _squeezed(self) -> str:
        return re.sub(r"[\W_]+", "", "".join(text.lowered for text in self.texts))

    @cached_property
    def readings(self) -> list[Entry]:
        """Every entry, and each other way to read it."""
        return self.entries + [
            Entry(other, entry.place, entry.field, entry.text)
            for entry in self.entries
            for reading in entry.value.otherwise
            for other in reading
        ]

    @cached_property
    def _keyed(self) -> dict[object, list[Entry]]:
        keyed: dict[object, list[Entry]] = defaultdict(list)
        for entry in self.readings:
            value = entry.value
            if value.key:
                keyed[value.key].append(entry)
            # Data keeps a 24-hour clock; only people leave the half of the day unsaid.
            for minute in value.minutes[:1] if entry.field and _is_datum(entry) else value.minutes:
                keyed[minute].append(entry)
            for key in {key for _, month, day in value.days for key in ((month, day), (month, 0))}:
                keyed[key].append(entry)
        return keyed

    @cached_property
    def _numbers(self) -> "_Ruler":
        return _Ruler((amount, unit, entry) for entry in self.readings for amount, unit in _amounts(entry))

    @cached_property
    def _measures(self) -> dict[str, "_Ruler"]:
        measures = defaultdict(list)
        for entry in self.readings:
            if unit := entry.value.unit:
                measures[unit.dimension].append((entry.value.amount * unit.factor, unit, entry))
        return {dimension: _Ruler(marks) for dimension, marks in measures.items()}


class _Ruler:
    """Amounts in order, for finding those near one."""

    def __init__(self, marks: Iterable[tuple[float, Unit | None, Entry]]) -> None:
        self._marks = sorted(marks, key=lambda mark: mark[0])
        self._amounts = [mark[0] for mark in self._marks]

    def around(self, amount: float, reach: float) -> Iterator[tuple[Unit | None, Entry]]:
        low, high = bisect_left(self._amounts, amount - reach), bisect_right(self._amounts, amount + reach)
        return (self._marks[index][1:] for index in range(low, high))


def _is_datum(entry: Entry) -> bool:
    return entry.text is None or len(entry.text.words) <= 2


def _same_unit(stated: Unit | None, known: Unit | None) -> bool:
    return stated is None or known is None or (stated.fits(known) and stated.factor == known.factor)


def _amounts(entry: Entry) -> Iterator[tuple[float, Unit | None]]:
    """The numbers that an entry lets an answer state."""
    value = entry.value
    if value.numeric:
        yield value.amount, value.unit
        if value.unit is None and value.amount <= 1 and (entry.text is None or value.step < 1):
            yield value.amount * 100, PERCENT
        elif value.unit and value.unit.fits(MONEY) and value.unit.factor != 1:
            yield value.amount * value.unit.factor, value.unit._replace(factor=1.0)
    elif value.key and entry.text is not None and not value.otherwise:
        for digits in _DIGIT_RUNS.findall(entry.text.raw, value.start, value.end):
            yield int(digits), LABEL
    for day in value.days[:1]:
        yield from ((part, LABEL) for part in (day[0], day[2]) if part)


def instant(seconds: float) -> tuple[Value, Value]:
    """The date and the time of a Unix timestamp, in UTC."""
    moment = datetime.fromtimestamp(seconds, UTC)
    date = Value(FactKind.DATE, days=((moment.year, moment.month, moment.day),))
    return date, clock(moment.hour, moment.minute, moment.hour >= 12)
