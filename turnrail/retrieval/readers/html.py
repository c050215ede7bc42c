"""Web pages, as a reader of the page sees them."""

import re
from collections.abc import Iterator
from itertools import groupby

from lxml import etree, html

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, Heading, prose, raised
from turnrail.retrieval.readers.decoding import decode
from turnrail.retrieval.readers.tables import MAX_SPAN, Cell, HeaderRow, Merged, table_text

_UNSEEN = {
    *("head", "script", "style", "template", "noscript", "nav", "svg", "iframe", "select"),
    *("del", "s", "strike"),
}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "blockquote", "figure"),
    *("ul", "ol", "li", "dl", "dt", "dd", "details", "summary", "address", "hr", "br", "figcaption"),
    *("table", "caption", "tr", "td", "th"),
}


class _Inline(str):
    """Text that runs on with its neighbours."""


def read_html(data: bytes) -> Iterator[Chunk]:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(decode(data).encode() or b" ", parser)
    if page is None:
        return iter(())
    if parser.error_log.filter_from_fatals():
        raise InputError("It is nested too deeply to read to its end; close its tags.")
    title = " ".join((page.findtext("head/title") or "").split())
    blocks = list(_blocks(page))
    titled = not title or any(isinstance(block, Heading) and block.text == title for block in blocks)
    return prose(blocks if titled else [Heading(0, title), *blocks])


def _blocks(element: html.HtmlElement) -> Iterator[Heading | str]:
    for inline, run in groupby(_pieces(element), lambda piece: isinstance(piece, _Inline)):
        pieces = list(run)
        yield from [" ".join("".join(map(str, pieces)).split())] if inline else pieces


def _pieces(root: html.HtmlElement) -> Iterator[Heading | str]:
    # A stack, because a page with unclosed tags nests deeper than Python recurses.
    stack: list[html.HtmlElement | str] = [*reversed(root), _Inline(root.text or "")]
    while stack:
        element = stack.pop()
        if isinstance(element, str):
            yield element
            continue
        stack.append(_Inline(element.tail or ""))
        if _is_unseen(element):
            continue
        if element.tag in _HEADINGS:
            yield Heading(_HEADINGS[element.tag], _line(element))
        elif element.tag == "pre":
            yield "".join(
                piece if isinstance(piece, _Inline) else f"{_words(piece)}\n" for piece in _pieces(element)
            )
        elif element.tag == "table" and not element.xpath(".//table|.//h1|.//h2|.//h3"):
            yield from map(_line, element.findall("caption"))
            yield _table(element)
        elif element.tag == "sup":
            yield _Inline(raised("".join(map(_words, _pieces(element)))))
        else:
            edge = [""] if element.tag in _BLOCKS else []
            stack += [*edge, *reversed(element), _Inline(element.text or ""), *edge]


def _is_unseen(element: html.HtmlElement) -> bool:
    return (
        element.tag in _UNSEEN
        or element.get("hidden") not in (None, "until-found")
        or element.get("role") == "navigation"
        or bool(_HIDING.search(element.get("style", "")))
    )


def _line(element: html.HtmlElement) -> str:
    return " ".join(filter(None, map(_words, _blocks(element))))


def _words(block: Heading | str) -> str:
    return block if isinstance(block, str) else block.text


def _table(table: html.HtmlElement) -> str:
    if table.xpath(".//tr[count(th) != 1 or not(*[1][self::th]) or not(td)] | .//*[@rowspan > 1]"):
        return table_text(_rows(table))
    # Each row has its own heading, and there is none above.
    rows = ([cell for cell in row if isinstance(cell, str)] for row in _rows(table))
    return "\n".join(f"{label}: {'; '.join(cells)}" for label, *cells in filter(None, rows))


def _rows(table: html.HtmlElement) -> Iterator[list[Cell]]:
    spanning: dict[int, tuple[int, int]] = {}  # By column: the rows left of a cell above, and its width.
    for row in table.iter("tr"):
        if _is_unseen(row):
            continue
        own = [cell for cell in reversed(row) if cell.tag in ("td", "th")]
        is_header = row.getparent().tag == "thead" or all(cell.tag == "th" for cell in own)
        cells: list[Cell] = HeaderRow() if is_header else []
        while own or len(cells) in spanning:
            column = len(cells)
            if column in spanning:
                height, width = spanning.pop(column)
                cells.append(Merged.UP)
            else:
                cell = own.pop()
                height, width = _span(cell, "rowspan"), _span(cell, "colspan")
                cells.append("" if _is_unseen(cell) else _line(cell))
            if height > 1:
                spanning[column] = height - 1, width
            cells += [Merged.LEFT] * (width - 1)
        yield cells


def _span(cell: html.HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()
    return min(int(value[:4]), MAX_SPAN) if value.isdecimal() else 1
