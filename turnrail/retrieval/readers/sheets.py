"""Excel files."""

import datetime
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.worksheet.cell_range import CellRange

from turnrail.retrieval.chunks import Chunk
from turnrail.retrieval.readers.office import checked_package
from turnrail.retrieval.readers.tables import MAX_SPAN, SAMPLE_ROWS, Cell, HeaderRow, Merged, table_chunks

_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥￥])")
_LITERAL = re.compile(r'"[^"]*"|\\.')


def read_xlsx(data: bytes) -> list[Chunk]:
    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that only saving would lose.
        book = openpyxl.load_workbook(checked_package(data), read_only=True, data_only=True)
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        return [chunk for sheet in visible for chunk in table_chunks(_rows(sheet), sheet.title)]


def _rows(sheet: Any) -> Iterator[list[Cell]]:
    sheet.reset_dimensions()  # A wrong recorded size would cut the sheet short.
    starting = _merged_areas(sheet)
    areas: list[CellRange] = []
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells: list[Cell] = [_shown(cell) for cell in row]
        areas = [area for area in (*areas, *starting.get(number, ())) if area.max_row >= number]
        for area in areas:
            first, end = area.min_col - 1, min(area.max_col, area.min_col + MAX_SPAN)
            cells += [""] * (end - len(cells))
            if number > area.min_row:
                cells[first] = Merged.UP
            cells[first + 1 : end] = [Merged.LEFT] * (end - first - 1)
        is_bold = number <= SAMPLE_ROWS and all(cell.font.b for cell in row if cell.value is not None)
        yield HeaderRow(cells) if is_bold else cells


def _merged_areas(sheet: Any) -> dict[int, list[CellRange]]:
    """By first row. openpyxl gives them only for a sheet that it holds in memory whole."""
    areas = defaultdict(list)
    with sheet._get_source() as source:
        for _, element in etree.iterparse(source, tag=("{*}row", "{*}mergeCell"), resolve_entities=False):
            if reference := element.get("ref"):
                area = CellRange(reference)
                areas[area.min_row].append(area)
            element.clear()
    return areas


def _shown(cell: Any) -> str:
    """A cell as its reader understands it: 15% and 00123, not 0.15 and 123."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = cell.number_format or ""
    if "%" in _LITERAL.sub("", form):
        return f"{value * 100:.12g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if currency := _CURRENCY.search(form):
        return f"{text} {currency[1] or currency[2]}"
    return text.zfill(len(form)) if set(form) == {"0"} else text
