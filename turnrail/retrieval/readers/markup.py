"""Markdown and plain text."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from turnrail.retrieval.chunks import Chunk, Heading, prose
from turnrail.retrieval.readers.decoding import decode
from turnrail.retrieval.readers.tables import Cell, HeaderRow, table_text

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(\w[\w-]*:.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINE_END = re.compile(r"\r\n?")


def read_text(data: bytes) -> Iterator[Chunk]:
    return prose([decode(data)])


def read_markdown(data: bytes) -> Iterator[Chunk]:
    return markdown_chunks(decode(data))


def markdown_chunks(text: str) -> Iterator[Chunk]:
    return prose(_blocks(_LINE_END.sub("\n", text)))


def _blocks(text: str) -> Iterator[Heading | str]:
    if front := _FRONT_MATTER.match(text):
        if title := _TITLE.search(front[1]):
            yield Heading(0, title[1].strip(" \"'"))
        text = _TITLE.sub("", front[1]) + "\n\n" + text[front.end() :]
    lines = text.split("\n")
    tokens = iter(_PARSER.parse(text))
    done = 0
    for token in tokens:
        if token.level or not token.map or token.type not in ("heading_open", "table_open", "html_block"):
            continue
        # Everything else stays as it was written, lists and code included.
        yield "\n".join(lines[done : token.map[0]])
        done = token.map[1]
        if token.type == "heading_open":
            yield Heading(int(token.tag[1]), next(tokens).content)
        elif token.type == "table_open":
            yield table_text(_rows(tokens))
        else:
            yield _COMMENT.sub("", token.content)
    yield "\n".join(lines[done:])


def _rows(tokens: Iterator[Token]) -> list[list[Cell]]:
    rows: list[list[Cell]] = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([] if rows else HeaderRow())
        elif token.type == "inline":
            rows[-1].append(token.content)
    return rows
