"""Word, PowerPoint and Excel files."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, Heading, prose
from turnrail.retrieval.readers.tables import table_chunks, table_text

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_PACKING = 250
"""Real documents unpack to less than this many times their size."""
_SMALL_BYTES = 16 * 2**20
_OLE = b"\xd0\xcf\x11\xe0"
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_MARKS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"(?i)heading (\d)|title")
_CURRENCY = re.compile(r"\[\$([^\]-]+)|(?<!\[)([$€£¥￥])")
_DEFINED = re.compile(r'"[^"]*"|\\.')


def read_docx(data: bytes) -> Iterator[Chunk]:
    import docx

    document = docx.Document(_package(data))
    levels = {style.style_id: _heading_level(style) for style in document.styles}
    return prose(_word_blocks(document.element.body, levels))


def read_pptx(data: bytes) -> Iterator[Chunk]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(_package(data)).slides, 1):
        title = slide.shapes.title
        blocks: list[Heading | str] = [] if title is None else [Heading(1, title.text)]
        blocks += _shape_texts(shape for shape in slide.shapes if shape != title)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            blocks.append(slide.notes_slide.notes_text_frame.text)
        yield from prose(blocks, f"slide {number}")


def read_xlsx(data: bytes) -> Iterator[Chunk]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that only saving would lose.
        book = openpyxl.load_workbook(_package(data), read_only=True, data_only=True)
        chunks: list[Chunk] = []
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # A wrong recorded size would cut the sheet short.
                chunks += table_chunks(
                    ([_shown(cell) for cell in row] for row in sheet.iter_rows()), sheet.title
                )
    return iter(chunks)


def _package(data: bytes) -> io.BytesIO:
    if data.startswith(_OLE):
        raise InputError("It is encrypted or in the old Office format; save a copy without a password.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile stops at a member's declared size, so the declared sizes can be trusted.
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_UNPACKED_BYTES, max(_SMALL_BYTES, MAX_PACKING * len(data))):
        raise InputError(
            f"It unpacks to {unpacked >> 20} MB, which is past the limit; split it or save it again."
        )
    return io.BytesIO(data)


def _heading_level(style: Any) -> int | None:
    for _ in range(10):  # A company's own heading style is based on a standard one.
        if style is None:
            break
        if match := _HEADING_STYLE.fullmatch(style.name or ""):
            return int(match[1] or 0)
        style = getattr(style, "base_style", None)
    return None


def _word_blocks(parent: Any, levels: dict[str, int | None]) -> Iterator[Heading | str]:
    # python-docx's own paragraphs leave out content controls, text boxes and tracked insertions.
    for element in parent:
        if element.tag == f"{_W}p":
            text, level = _word_text(element), levels.get(element.style)
            yield text if level is None or not text.strip() else Heading(level, text)
        elif element.tag == f"{_W}tbl":
            yield table_text(_word_rows(element))
        else:
            yield from _word_blocks(element, levels)


def _word_text(element: Any) -> str:
    if element.tag == f"{_W}t":
        return str(element.text or "")
    hidden = element.tag == f"{_W}r" and element.find(f"{_W}rPr/{_W}vanish") is not None
    if hidden or str(element.tag).endswith(("}pPr", "}moveFrom", "}Fallback")):
        return ""
    text = _WORD_MARKS.get(element.tag) or "".join(map(_word_text, element))
    return f"{text} " if element.tag == f"{_W}p" else text


def _word_rows(table: Any) -> Iterator[list[str]]:
    above: list[str] = []
    for row in table.tr_lst:
        cells = [""] * min(row.grid_before, 63)
        for cell in row.xpath("w:tc|w:sdt/w:sdtContent/w:tc"):
            continued = cell.vMerge == "continue" and len(cells) < len(above)
            cells += [
                above[len(cells)] if continued else _word_text(cell),
                *[""] * min(cell.grid_span - 1, 63),
            ]
        yield (above := cells)


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_texts(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text.replace("\v", "\n")
        elif getattr(shape, "has_table", False):
            yield table_text([cell.text for cell in row.cells] for row in shape.table.rows)


def _shown(cell: Any) -> str:
    """A cell as its reader understands it: 15% and 00123, not 0.15 and 123."""
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    form = cell.number_format or ""
    if "%" in _DEFINED.sub("", form):
        return f"{value * 100:.12g}%"
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if currency := _CURRENCY.search(form):
        return f"{text} {currency[1] or currency[2]}"
    return text.zfill(len(form)) if set(form) == {"0"} else text
