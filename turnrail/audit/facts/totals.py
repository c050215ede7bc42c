"""Totals, differences and counts of the evidence's own data, which an answer may state with no working.

Each lets some wrong numbers through by chance, so only one field's values or one record's fields combine.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice

from turnrail.audit.evidence.sources import Entry, Sources
from turnrail.audit.values.units import comparable
from turnrail.audit.values.value import Value, number
from turnrail.core.evidence import FactKind

_MAX_FOR_PAIRS = 12
_MAX_FOR_SUBSETS = 6
_LONGEST_NUMBER = 20
"""In characters. A number in a longer string is part of a text, and no field's value."""


class Totals:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def matches(self, value: Value, *, is_remainder: bool) -> Iterator[Entry]:
        """Only what the answer calls a remainder may be one field less another."""
        for column in self._columns:
            if comparable(value.unit, column[0].value.unit):
                yield from _column_results(column, value)
        for row in self._rows:
            for first, second in combinations(row, 2):
                a, b = first.value.base, second.value.base
                results = [a - b] if is_remainder else []
                if value.step < 1 or value.kind is FactKind.MONEY:
                    results += (a + b, a * b)
                if any(value.equals(result) for result in results):
                    yield Entry(value, first.place)
        if value.kind is FactKind.NUMBER and value.step == 1:
            yield from self._counts.get(int(value.amount), ())

    @cached_property
    def _numbers(self) -> list[Entry]:
        return [
            entry
            for entry in self._sources.entries
            if entry.field
            and entry.value.numeric
            and (entry.text is None or len(entry.text.raw) <= _LONGEST_NUMBER)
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
        """The numbers of each object."""
        rows = defaultdict(list)
        for entry in self._numbers:
            if entry.field and entry.text is None and not entry.value.otherwise:
                rows[id(entry.field.owner)].append(entry)
        return [row for row in rows.values() if 1 < len(row) <= _MAX_FOR_SUBSETS]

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
    total = sum(entry.value.base for entry in column)
    if value.rounds(total) or (value.step < 1 and value.rounds(total / len(column))):
        yield _sum_of(column, value)
    if len(column) > _MAX_FOR_PAIRS:
        return
    for first, second in combinations(column, 2):
        if value.equals(first.value.base - second.value.base):
            yield from (Entry(value, first.place), Entry(value, second.place))
    for size in range(2, len(column) if len(column) <= _MAX_FOR_SUBSETS else 3):
        for subset in combinations(column, size):
            if value.equals(sum(entry.value.base for entry in subset)):
                yield _sum_of(subset, value)


def _sum_of(entries: Sequence[Entry], value: Value) -> Entry:
    """A sum belongs to the record that holds all its terms, or else to all the outermost records together."""
    shared = dict(set.intersection(*(set(entry.place.items()) for entry in entries)))
    outermost = [] if shared else [dict(islice(entry.place.items(), 1)) for entry in entries]
    return Entry(value, shared, parts=outermost)
