"""Bytes to text."""

from charset_normalizer import from_bytes

from turnrail.core.errors import InputError

# Given every code page to choose from, a short English or Chinese file is often taken for another.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError("It is not text in a known encoding; save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")
