"""What Word, PowerPoint and Excel files have in common."""

import io
import zipfile

from turnrail.core.errors import InputError

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_PACKING = 250
"""Real documents unpack to less than this many times their size."""
_SMALL_BYTES = 16 * 2**20
_OLE = b"\xd0\xcf\x11\xe0"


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
