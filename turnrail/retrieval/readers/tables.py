"""Rows under a header: CSV files, worksheets, and tables inside documents."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from turnrail.retrieval.chunks import Chunk, field_lines, prose, record

SAMPLE_ROWS = 50
MAX_SPAN = 100
_TITLE_CHARS = 200
_QUANTITY = re.compile(r"[$€£¥]?\d")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_SMALL_NUMBER = re.compile(r"\d{1,4}")
_YEAR = re.compile(r"(19|20)\d\d")


class Merged(Enum):
    """A cell that is part of the one above it, or of the one to its left."""

    UP = auto()
    LEFT = auto()


Cell = str | Merged


class HeaderRow(list[Cell]):
    """A row that its file marks as a header, or shows in bold."""


class _Row(NamedTuple):
    number: int
    cells: list[str]
    """A merged cell's text stands in every column that it covers."""
    repeats: frozenset[int]
    """The columns that only repeat the one to their left."""
    marked: bool

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell and column not in self.repeats]

    @property
    def values(self) -> list[str]:
        return [self.cells[column] for column in self.filled]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class _Table(NamedTuple):
    above: list[str]
    """The lines of a title or a note."""
    header: list[str]
    body: Iterable[_Row]
    doubtful: _Row | None = None
    """The header's row, when it may as well be a label with its value."""


def table_chunks(rows: Iterable[Sequence[Cell]], sheet: str = "") -> Iterator[Chunk]:
    """One chunk a row, numbered as a spreadsheet shows it."""
    table = _table(rows)
    title = "\n".join(table.above)
    context = f"{sheet}\n{title[:_TITLE_CHARS]}".strip()

    def chunks(row: _Row, header: Sequence[str]) -> Iterator[Chunk]:
        place = f"{sheet}, row {row.number}" if sheet else f"row {row.number}"
        return record(_fields(row, header), place, context)

    yield from prose([title], sheet)
    if table.doubtful:
        yield from chunks(table.doubtful, [])
    for row in table.body:
        yield from chunks(row, table.header)


def table_text(rows: Iterable[Sequence[Cell]]) -> str:
    """A table inside prose, one paragraph a row, so that a cut never parts a value from its column name."""
    above, header, body, doubtful = _table(rows)
    if doubtful:  # The rows stand together here, so they read well either way without names.
        header, body = [], chain([doubtful], body)
    return "\n\n".join([*above, *("; ".join(field_lines(_fields(row, header))) for row in body)])


def _fields(row: _Row, header: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A merged cell counts under each name that it spans, unless it is a subheading across the table."""
    is_subheading = bool(row.repeats) and len(row.values) == 1
    previous = ""
    for column, (name, cell) in enumerate(zip_longest(header[: len(row.cells)], row.cells, fillvalue="")):
        if column not in row.repeats or not (is_subheading or name in ("", previous)):
            yield "" if is_subheading else name, cell
        previous = name


def _filled_rows(rows: Iterable[Sequence[Cell]]) -> Iterator[_Row]:
    upper: list[str] = []
    for number, row in enumerate(rows, 1):
        cells: list[str] = []
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                cells.append(cell.strip())
            elif cell is Merged.UP:
                cells.append(upper[column] if column < len(upper) else "")
            else:
                cells.append(cells[-1] if cells else "")
        if any(isinstance(cell, str) and cell.strip() for cell in row):
            repeats = frozenset(column for column, cell in enumerate(row) if cell is Merged.LEFT)
            yield _Row(number, cells, repeats, isinstance(row, HeaderRow))
        upper = cells


def _table(rows: Iterable[Sequence[Cell]]) -> _Table:
    rest = _filled_rows(rows)
    sample = list(islice(rest, SAMPLE_ROWS))
    if len(sample) < 2:
        return _Table([], [], sample)
    start = _start(sample)
    above = [" ".join(row.values) for row in sample[:start]]
    first, *body = sample[start:]
    if len(body) > 1 and _heads_groups(first, body[0]):
        levels = zip_longest(first.cells, body[0].cells, fillvalue="")
        return _Table(
            above, [" ".join(dict.fromkeys(each)).strip() for each in levels], chain(body[1:], rest)
        )
    marked = first.marked and not all(row.marked for row in body)
    if not body or _is_data(first, body[0], marked):
        return _Table(above, [], chain([first], body, rest))
    doubtful = not marked and _may_be_pairs(first, body)
    return _Table(above, first.cells, chain(body, rest), first if doubtful else None)


def _start(rows: Sequence[_Row]) -> int:
    """Where the table begins: a title or a note fills fewer cells than the rows do."""
    widths = Counter(len(row.values) for row in rows)
    usual = max(widths.items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]

    def begins(row: _Row, following: _Row) -> bool:
        width = len(row.values)
        if width > 1 and any(map(_NUMBER.fullmatch, following.values)):
            width += len(row.repeats)  # Titles are merged too, but stand above names and not figures.
        return (
            width >= usual
            or width > max(2, usual / 2)
            or (len(following.values) == usual and _has_corner(row, following))
            or _heads_groups(row, following)
        )

    return next((place for place, pair in enumerate(pairwise(rows)) if begins(*pair)), len(rows) - 1)


def _has_corner(first: _Row, second: _Row) -> bool:
    """Whether a row heads every column of the next but the first."""
    return first.filled == second.filled[1:]


def _heads_groups(first: _Row, second: _Row) -> bool:
    """Whether a header has two rows, as with 2024 merged over H1 and H2."""
    if len(first.values) < 2 or first.repeats <= second.repeats:
        return False
    # One sign is a name that comes again under another merged cell, and never under the same one.
    grouped = [column for column in second.filled if not first.repeats.isdisjoint((column, column + 1))]
    pairs = {(first.at(column), second.at(column)) for column in grouped}
    is_repeated = len({name for _, name in pairs}) < len(pairs) == len(grouped)
    if is_repeated and not any(map(_NUMBER.fullmatch, second.values)):
        return True
    # The other is a first column whose one name serves both rows.
    corner = min(first.filled + second.filled)
    return corner not in first.filled or second.at(corner) in ("", first.at(corner))


def _is_data(first: _Row, second: _Row, marked: bool) -> bool:
    """Whether a first row has figures just where the next has, and they do not name the columns."""
    if _has_corner(first, second):
        return False
    # "Return window | 30 days" above "Warranty | 2 years" is a label with its value, however it is shown.
    if all(len(row.values) == 2 and _QUANTITY.match(row.values[1]) for row in (first, second)):
        return not _YEAR.match(first.values[1])
    upper, lower = ([bool(_NUMBER.fullmatch(cell)) for cell in row.cells] for row in (first, second))
    return not marked and any(upper) and upper == lower and not _is_scale(first.values)


def _is_scale(names: Sequence[str]) -> bool:
    """Years, or a word and then three or more numbers that rise in even steps, as months and sizes do."""
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if all(map(_YEAR.fullmatch, numbers)):
        return True
    if len(numbers) < 3 or names[0] in numbers or not all(map(_SMALL_NUMBER.fullmatch, numbers)):
        return False
    steps = {after - before for before, after in pairwise(map(int, numbers))}
    return len(steps) == 1 and min(steps) > 0


def _may_be_pairs(first: _Row, body: Sequence[_Row]) -> bool:
    """Two columns, with no column of figures under a word to show that the first row names them."""
    if len(first.values) != 2 or len(body[0].values) > 2:
        return False
    for column in first.filled:
        cells = [row.at(column) for row in body if row.at(column)]
        if cells and all(map(_has_digit, cells)) and not _has_digit(first.at(column)):
            return False
    return True


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))
