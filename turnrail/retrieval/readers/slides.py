"""PowerPoint files."""

from collections.abc import Iterator
from typing import Any

import pptx

from turnrail.retrieval.chunks import Chunk, Heading, prose, raised
from turnrail.retrieval.readers.office import checked_package, with_math_signs
from turnrail.retrieval.readers.tables import Cell, HeaderRow, Merged, table_text

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read_pptx(data: bytes) -> Iterator[Chunk]:
    for number, slide in enumerate(pptx.Presentation(checked_package(data)).slides, 1):
        if slide.element.get("show") in ("0", "false"):
            continue
        title = None if slide.shapes.title is None else slide.shapes.title.element
        blocks: list[Heading | str] = [] if title is None else [Heading(1, _text(title))]
        blocks += _texts(slide.element, title)
        if slide.has_notes_slide and slide.notes_slide.notes_placeholder is not None:
            blocks.append(_text(slide.notes_slide.notes_placeholder.element))
        yield from prose(blocks, f"slide {number}")


def _texts(parent: Any, title: Any) -> Iterator[str]:
    # python-pptx's own shapes leave out a text box that holds an equation.
    for element in parent.iterchildren("*"):
        if element.tag.endswith("}txBody"):
            yield _text(element)
        elif element.tag == f"{_A}tbl":
            yield table_text(_rows(element))
        elif element is not title and not element.tag.endswith("}Fallback"):
            yield from _texts(element, title)


def _text(element: Any) -> str:
    return "\n".join("".join(map(_run_text, paragraph)) for paragraph in element.iter(f"{_A}p"))


def _run_text(run: Any) -> str:
    if run.tag == f"{_A}br":
        return "\n"
    text = _characters(run)
    style: Any = next((each.attrib for each in run.iterchildren(f"{_A}rPr")), {})
    if style.get("strike", "noStrike") != "noStrike":
        return ""
    return raised(text) if float(style.get("baseline", "0").rstrip("%")) > 0 else text


def _characters(element: Any) -> str:
    if element.tag.endswith("}t"):  # Of a run or of an equation.
        return str(element.text or "")
    return with_math_signs(element.tag, "".join(map(_characters, element.iterchildren("*"))))


def _rows(table: Any) -> Iterator[list[Cell]]:
    for number, row in enumerate(table.tr_lst):
        cells: list[Cell] = [
            Merged.UP if cell.vMerge else Merged.LEFT if cell.hMerge else _text(cell) for cell in row.tc_lst
        ]
        # Every new table has a header row, so in one of labels and values that says nothing.
        yield HeaderRow(cells) if number == 0 and table.firstRow and len(cells) > 2 else cells
