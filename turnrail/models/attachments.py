"""Reading the images and files that go with a message."""

import hashlib
import os
import re
from pathlib import Path

from turnrail.core.errors import InputError
from turnrail.core.messages import Attachment

MAX_BYTES = 20 << 20
PDF = "application/pdf"
TEXT = "text/plain"

# The content decides the type, because providers refuse an image whose stated type is wrong.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    PDF: rb"%PDF-",
}


def read_attachment(source: str | os.PathLike[str] | tuple[str, bytes]) -> tuple[Attachment, bytes]:
    """Read a path or a `(name, bytes)` pair. Blocks on the file."""
    match source:
        case (str() as name, bytes() | bytearray() as content):
            data = bytes(content)
        case str() | os.PathLike():
            name, data = Path(source).name, _read(Path(source))
        case _:
            raise InputError(f"A {type(source).__name__} cannot be attached; give a path or (name, bytes).")
    name = name.encode(errors="replace").decode()
    if not data:
        raise InputError(f"The attachment {name!r} is empty; attach a file with content.")
    if len(data) > MAX_BYTES:
        raise InputError(f"The attachment {name!r} is over {MAX_BYTES >> 20} MB; shrink it or use Knowledge.")
    digest = hashlib.sha256(data).hexdigest()
    return Attachment(sha256=digest, name=name, media_type=_media_type(name, data), size=len(data)), data


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig")


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"The attachment {str(path)!r} is not a file; check the path.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {str(path)[:200]!r} ({error.strerror}); check the path.") from None


def _media_type(name: str, data: bytes) -> str:
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return media_type
    try:
        if "\0" not in text_of(data):
            return TEXT
    except UnicodeDecodeError:
        pass
    raise InputError(
        f"The attachment {name!r} is not PNG, JPEG, GIF, WebP, PDF or UTF-8 text; "
        "save it as one of these, or add it to Knowledge."
    )
