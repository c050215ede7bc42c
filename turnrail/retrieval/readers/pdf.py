"""PDF files that have a text layer."""

import io
import logging
from collections.abc import Iterator

from pypdf import PasswordType, PdfReader
from pypdf.errors import DependencyError

from turnrail.core.errors import InputError
from turnrail.retrieval.chunks import Chunk, prose

# pypdf warns of every flaw that it works around, and with no handler each would be printed.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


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
        yield from list(prose([page.extract_text()], location)) or [Chunk("", location, "")]
