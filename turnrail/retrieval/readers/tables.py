"""Rows under a header: CSV files, worksheets, and tables inside documents."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, field_lines, prose, record
from turnrail.retrieval.readers.decoding import decode

_SAMPLE_ROWS = 50
_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"\Asep=(.)\n")
_QUANTITY = re.compile(r"[$€£¥]?\d")
_NUMBER = re.compile(r"[-+]?[\d.,]+")

Row = tuple[int, list[str]]


def read_csv(data: bytes) -> Iterator[Chunk]:
    text = decode(data)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda mark: _regularity(text[:100_000], mark))
    return table_chunks(_closed_rows(text, delimiter))


def table_chunks(rows: Iterable[Sequence[str]], sheet: str = "") -> Iterator[Chunk]:
    """One chunk a row, numbered as a spreadsheet shows it."""
    above, header, body = _parts(rows)
    title = "\n".join(above)
    yield from prose([title], sheet)
    context = f"{sheet}\n{title[:200]}".strip()
    for number, cells in body:
        place = f"{sheet}, row {number}" if sheet else f"row {number}"
        yield from record(zip_longest(header[: len(cells)], cells, fillvalue=""), place, context)


def table_text(rows: Iterable[Sequence[str]]) -> str:
    """A table inside prose, one paragraph a row, so that a cut never parts a value from its column name."""
    above, header, body = _parts(rows)
    lines = (field_lines(zip_longest(header[: len(cells)], cells, fillvalue="")) for _, cells in body)
    return "\n\n".join([*above, *map("; ".join, lines)])


def _parts(rows: Iterable[Sequence[str]]) -> tuple[list[str], list[str], Iterable[Row]]:
    """The lines above the header, the header, and the rows under it."""
    stripped = ([cell.strip() for cell in row] for row in rows)
    filled = ((number, cells) for number, cells in enumerate(stripped, 1) if any(cells))
    sample = list(islice(filled, _SAMPLE_ROWS))
    if len(sample) < 2:
        return [], [], sample
    widths = [sum(map(bool, cells)) for _, cells in sample]
    usual = max(Counter(widths).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]
    # A title or a note fills fewer cells than the rows do. A header may leave its corner empty.
    start = next(
        i
        for i, width in enumerate(widths)
        if width >= usual or width > max(2, usual / 2) or _corner(sample[i][1], usual)
    )
    above = [" ".join(filter(None, cells)) for _, cells in sample[:start]]
    header = sample[start][1]
    if start + 1 == len(sample) or _is_data(header, sample[start + 1][1]):
        return above, [], chain(sample[start:], filled)
    return above, header, chain(sample[start + 1 :], filled)


def _corner(cells: Sequence[str], usual: int) -> bool:
    return len(cells) == usual and not cells[0] and all(cells[1:])


def _is_data(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether a first row has numbers just where the next has, and they are not years that head columns."""
    numbers = [[bool(_NUMBER.fullmatch(cell)) for cell in row] for row in (first, second)]
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in first if _NUMBER.fullmatch(cell))
    # "Return window | 30 days" above "Warranty | 2 years" is a label with its value, not a header.
    paired = len(first) == len(second) == 2 and all(_QUANTITY.match(row[1]) for row in (first, second))
    return (numbers[0] == numbers[1] and not years) or (paired and not re.match(r"(19|20)\d\d", first[1]))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _closed_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # An open quote swallows the rest of the file in silence, and with it this last empty line.
    rows = enumerate(_rows(text + "\n\n", delimiter), 1)
    number, row = next(rows)
    for following in rows:
        yield row
        number, row = following
    if row:
        raise InputError(f"A quotation mark in row {number} is never closed; close it or remove it.")


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter cuts into the same number of cells. `csv.Sniffer` fails on a title row."""
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), _SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
