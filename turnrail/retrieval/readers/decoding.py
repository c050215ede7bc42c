"""Bytes to text."""

import io

import chardet

from turnrail.core.errors import InputError

# Given every code page to choose from, a short English or Chinese file is often taken for another.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "gb18030", "big5", "shift_jis", "euc-kr")


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("It is not text; save it as UTF-8.")
    return io.TextIOWrapper(io.BytesIO(data), encoding).read()
