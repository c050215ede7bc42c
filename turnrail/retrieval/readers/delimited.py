"""CSV files, with any of the usual delimiters."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.readers.decoding import decode
from turnrail.retrieval.readers.tables import SAMPLE_ROWS, table_chunks

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r"\Asep=(.)\n")


def read_csv(data: bytes) -> Iterator[Chunk]:
    text = decode(data)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    delimiter = hint[1] if hint else max(_DELIMITERS, key=lambda mark: _regularity(text[:100_000], mark))
    return table_chunks(_closed_rows(text, delimiter))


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
    widths = Counter(len(row) for row in islice(_rows(sample, delimiter), SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
