"""Writing to the terminal: results to stdout, progress to stderr, and no control codes from outside."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import click

# Control characters move the cursor or retitle the window; direction overrides reorder what is read.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Text that is safe to show. A control character becomes its JSON escape, so JSON stays valid."""
    return _UNSAFE.sub(lambda found: "" if found[0] == "\r" else f"\\u{ord(found[0]):04x}", text)


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def show(text: str = "", *, nl: bool = True, **style: Any) -> None:
    """A result. `style` takes click's `fg`, `bold` and `dim`, which apply on a terminal only."""
    click.echo(click.style(plain(text), **style) if style else plain(text), nl=nl)


def note(text: str = "", *, nl: bool = True, **style: Any) -> None:
    """Progress, a hint or an error."""
    click.echo(click.style(plain(text), **style) if style else plain(text), nl=nl, err=True)


def show_json(value: Any) -> None:
    """JSON values and records, in any mix."""
    show(json.dumps(value, ensure_ascii=False, indent=2, default=lambda each: each.model_dump(mode="json")))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = [
        headings,
        *([plain(one_line("" if cell is None else str(cell))) for cell in row] for row in rows),
    ]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        show("  ".join(cells).rstrip(), **({} if number else {"bold": True}))


def show_page(page: str, file: str) -> None:
    """Write the page and show its file's name, or for `-` the page itself."""
    if file != "-":
        Path(file).write_text(page, encoding="utf-8")
    show(page if file == "-" else file)


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
