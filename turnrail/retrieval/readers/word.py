"""Word files, with their tracked changes accepted.

The XML is walked here because python-docx leaves out content controls, text boxes and tracked insertions.
"""

import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml import parse_xml

from turnrail.retrieval.chunks import Chunk, Heading, prose, raised
from turnrail.retrieval.readers.office import checked_package, with_math_signs
from turnrail.retrieval.readers.tables import MAX_SPAN, Cell, HeaderRow, Merged, table_text

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {f"{_W}tab": "\t", f"{_W}ptab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_UNSEEN = ("}pPr", "}del", "}moveFrom", "}Fallback")
"""A `Fallback` repeats its neighbour for older programs."""
_NOTES = ("footnote", "endnote")
_HEADING_STYLE = re.compile(r"(?i)heading (\d)|title")
_BODY_LEVEL = 9
_STYLE_DEPTH = 10


def read_docx(data: bytes) -> Iterator[Chunk]:
    document = docx.Document(checked_package(data))
    return prose(_Reader(document).blocks(document.element.body))


class _Reader:
    def __init__(self, document: Any) -> None:
        self._levels = {style.style_id: _heading_level(style) for style in document.styles}
        self._notes = {
            (f"{_W}{kind}Reference", note.get(f"{_W}id")): note
            for kind in _NOTES
            for link in document.part.rels.values()
            if link.reltype.endswith(f"/{kind}s")
            for note in parse_xml(link.target_part.blob)
        }

    def blocks(self, parent: Any) -> Iterator[Heading | str]:
        for element in _seen(parent):
            if element.tag == f"{_W}p":
                yield from self._paragraph(element)
            elif element.tag == f"{_W}tbl":
                yield table_text(map(self._row, element.xpath("w:tr|w:sdt//w:sdtContent/w:tr")))
            else:
                yield from self.blocks(element)

    def _paragraph(self, element: Any) -> Iterator[Heading | str]:
        """Its text, then the text boxes and notes that hang on it."""
        attached: list[Any] = []
        text, level = self._text(element, attached), self._levels.get(element.style)
        yield text if level is None or not text.strip() else Heading(level, text)
        for each in attached:
            yield from self._plain(each)

    def _plain(self, parent: Any) -> list[str]:
        return [block if isinstance(block, str) else block.text for block in self.blocks(parent)]

    def _text(self, element: Any, attached: list[Any]) -> str:
        if element.tag.endswith("}t"):  # Of a run or of an equation.
            return str(element.text or "")
        if element.tag == f"{_W}txbxContent":
            attached.append(element)
            return ""
        if element.tag.endswith("noteReference"):
            key = element.tag, element.get(f"{_W}id")
            attached += [self._notes.pop(key)] if key in self._notes else []
            return ""
        text = _MARKS.get(element.tag) or "".join(self._text(child, attached) for child in _seen(element))
        is_raised = element.tag == f"{_W}r" and element.rPr is not None and element.rPr.superscript
        return raised(text) if is_raised else with_math_signs(element.tag, text)

    def _row(self, row: Any) -> list[Cell]:
        cells: list[Cell] = [""] * min(row.grid_before, MAX_SPAN)
        for cell in row.xpath("w:tc|w:sdt/w:sdtContent/w:tc"):
            own = Merged.UP if cell.vMerge == "continue" else " ".join(" ".join(self._plain(cell)).split())
            cells += [own, *[Merged.LEFT] * min(cell.grid_span - 1, MAX_SPAN)]
        is_bold = all(_is_on(run, "rPr", "b") for run in row.xpath(".//w:r[w:t]"))
        return HeaderRow(cells) if is_bold or _is_on(row, "trPr", "tblHeader") else cells


def _seen(parent: Any) -> Iterator[Any]:
    for child in parent.iterchildren("*"):
        is_run = child.tag == f"{_W}r"
        hidden = is_run and any(_is_on(child, "rPr", name) for name in ("vanish", "strike", "dstrike"))
        if not hidden and not child.tag.endswith(_UNSEEN):
            yield child


def _is_on(element: Any, properties: str, name: str) -> bool:
    switch = element.find(f"{_W}{properties}/{_W}{name}")
    return switch is not None and switch.get(f"{_W}val") not in ("0", "false", "off")


def _heading_level(style: Any) -> int | None:
    """A company's own heading style has an outline level, or is based on a standard one."""
    for _ in range(_STYLE_DEPTH):
        if style is None:
            break
        if match := _HEADING_STYLE.fullmatch(style.name or ""):
            return int(match[1] or 0)
        if outline := style.element.xpath("w:pPr/w:outlineLvl/@w:val"):
            return int(outline[0]) + 1 if int(outline[0]) < _BODY_LEVEL else None
        style = getattr(style, "base_style", None)
    return None
