"""Files to chunks. Each reader's library is imported when a file of its kind turns up."""

import logging
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from turnrail.core.errors import InputError, one_line
from turnrail.retrieval.chunks import Chunk, well_formed

MAX_FILE_BYTES = 256 * 2**20
MAX_TEXT_CHARS = 256 * 2**20

_log = logging.getLogger("turnrail")

_READERS = {
    ".md": "markup.read_markdown",
    ".markdown": "markup.read_markdown",
    ".mdx": "markup.read_markdown",
    ".txt": "markup.read_text",
    ".rst": "markup.read_text",
    ".html": "html.read_html",
    ".htm": "html.read_html",
    ".pdf": "pdf.read_pdf",
    ".docx": "word.read_docx",
    ".pptx": "slides.read_pptx",
    ".xlsx": "sheets.read_xlsx",
    ".csv": "delimited.read_csv",
    ".tsv": "delimited.read_csv",
    ".json": "objects.read_json",
    ".jsonl": "objects.read_json_lines",
    ".ndjson": "objects.read_json_lines",
}
SUFFIXES = frozenset(_READERS)


def load(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"It is over {MAX_FILE_BYTES >> 20} MB; split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"It cannot be opened ({error.strerror}); check the file and its rights.") from error


def read(name: str, data: bytes) -> list[Chunk]:
    """The chunks of one file, or an `InputError` that says what is wrong with it."""
    path = Path(name)
    module, function = _READERS[path.suffix.lower()].split(".")
    reader: Callable[[bytes], Iterable[Chunk]] = getattr(import_module(f"{__name__}.{module}"), function)
    chunks, size = [], 0
    try:
        for chunk in reader(data):
            size += len(chunk.text)
            if size > MAX_TEXT_CHARS:
                raise InputError(f"It holds over {MAX_TEXT_CHARS >> 20} MB of text; split it.")
            context = f"{path.stem}\n{chunk.context}".strip()
            chunks.append(Chunk(*map(well_formed, (chunk.text, chunk.location, context))))
    except InputError:
        raise
    except Exception as error:  # Parsers raise all kinds on a damaged file, and the other files must go in.
        cause = one_line(error)
        raise InputError(f"It is not a readable {path.suffix} file ({cause}); save it again.") from error
    blank = [chunk.location for chunk in chunks if not chunk.text]
    chunks = [chunk for chunk in chunks if chunk.text]
    if not chunks and data.strip():
        raise InputError("It holds no text; if it is a scan, run OCR on it first.")
    if blank:
        _log.warning("%s has no text on %.200s; if that is a scan, run OCR on it.", name, ", ".join(blank))
    return chunks
