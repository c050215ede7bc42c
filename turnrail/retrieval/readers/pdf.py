"""PDF files that have a text layer."""

import io
import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from pypdf import PageObject, PasswordType, PdfReader
from pypdf.constants import AnnotationFlag
from pypdf.errors import DependencyError
from pypdf.generic import DictionaryObject, TextStringObject

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, prose, raised

# pypdf warns of every flaw that it works around, and with no handler each would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_BROKEN_WORD = re.compile(r"\b([^\W\d]+)[-\xad] ?\n([^\W\d]+)")
_SUPERSCRIPT_SIZE = 0.8


def read_pdf(data: bytes) -> Iterator[Chunk]:
    """A page with no text gives one empty chunk, so that it can be named."""
    try:
        reader = PdfReader(io.BytesIO(data))
        # Many files are encrypted only against editing, and open with the empty password.
        locked = reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED
    except DependencyError:
        locked = True
    if locked:
        raise InputError("It is encrypted; save a copy without the password.")
    for number, page in enumerate(reader.pages, 1):
        location = f"page {number}"
        chunks = list(prose([_text(page), "\n".join(_form_values(page))], location))
        yield from map(_with_whole_words, chunks or [Chunk("", location)])


def _text(page: PageObject) -> str:
    pieces: list[tuple[str, float]] = []

    def note(
        text: str, page_matrix: Sequence[float], matrix: Sequence[float], font: Any, size: float
    ) -> None:
        if text:
            pieces.append((text, size * math.hypot(*matrix[2:4]) * math.hypot(*page_matrix[2:4])))

    text = page.extract_text(visitor_text=note)
    for (before, usual), (piece, size) in pairwise(pieces):
        # Small digits that follow a number at once are a footnote's mark or a power.
        if before[-1].isdecimal() and size < _SUPERSCRIPT_SIZE * usual:
            text = text.replace(before + piece, before + raised(piece), 1)
    return text


def _form_values(page: PageObject) -> Iterator[str]:
    """What was typed into a form's fields is no part of the page's own text."""
    with suppress(AttributeError):  # How pypdf meets a reference to nothing, which viewers pass over.
        for annotation in (each.get_object() for each in page.annotations or ()):
            if isinstance(annotation, DictionaryObject) and annotation.get("/Subtype") == "/Widget":
                name, value, flags = map(annotation.get_inherited, ("/T", "/V", "/F"))
                is_hidden = isinstance(flags, int) and flags & AnnotationFlag.HIDDEN
                if isinstance(value, TextStringObject) and value.strip() and not is_hidden:
                    yield f"{name}: {value}" if name else value


def _with_whole_words(chunk: Chunk) -> Chunk:
    """A hyphen at a line's end may be part of the word or not, so the word is searched both ways."""
    return chunk._replace(context=" ".join(map("".join, _BROKEN_WORD.findall(chunk.text))))
