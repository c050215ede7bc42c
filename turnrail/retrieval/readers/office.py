"""What Word, PowerPoint and Excel files have in common."""

import io
import zipfile

from turnrail.core.errors import InputError

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_PACKING = 250
"""Real documents unpack to less than this many times their size."""
_SMALL_BYTES = 16 * 2**20
_OLE = b"\xd0\xcf\x11\xe0"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_SIGNS = {f"{_M}num": " ", f"{_M}den": "/", f"{_M}sup": "^", f"{_M}sub": "_", f"{_M}rad": "√"}


def checked_package(data: bytes) -> io.BytesIO:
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


def with_math_signs(tag: str, text: str) -> str:
    """An element's text, with the signs that an equation shows by its layout. Or a half would read as 12."""
    if text and tag in _SIGNS:
        return _SIGNS[tag] + (text if text.isalnum() else f"({text})")
    return f"({text})" if tag == f"{_M}d" else text
