"""One redacted file that holds all that a turn needs to replay."""

import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Literal

import orjson
from pydantic import ValidationError

from turnrail.core.errors import InputError
from turnrail.core.record import Record
from turnrail.core.recording import Recording

MAX_BYTES = 256 * 2**20
"""Of the unpacked JSON."""
_MEMBER = "bundle.json"
_FAMILY = "turnrail.bundle.v"


class Bundle(Record):
    schema_name: Literal["turnrail.bundle.v1"] = "turnrail.bundle.v1"
    recording: Recording
    pins: dict[str, str] = {}
    """By entry key: the digest of what masking turns that decision into."""


def write_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> Path:
    """The file appears whole or not at all, and only its owner can read it."""
    target = Path(path).expanduser()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".turnrail-") as folder:
            draft = Path(folder, "bundle.zip")
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(_MEMBER, bundle.json_bytes())
            draft.chmod(0o600)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    return target


def read_bundle(path: str | os.PathLike[str]) -> Bundle:
    """A zip, or the bare JSON that a dataset keeps. Reading one imports and runs nothing from it."""
    try:
        document = orjson.loads(_json_of(Path(path).expanduser()))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or is no Turnrail bundle ({error}); export it again.") from None
    return _parsed(document, str(path))


def _json_of(path: Path) -> bytes:
    def bounded(size: int) -> int:
        if size > MAX_BYTES:
            raise InputError(f"{path} unpacks to {size:,} bytes; a bundle may hold {MAX_BYTES:,}.")
        return size

    with path.open("rb") as file:
        if file.peek(1)[:1] == b"{":
            return file.read(bounded(path.stat().st_size))
        with zipfile.ZipFile(file) as archive, archive.open(_MEMBER) as member:
            return member.read(bounded(archive.getinfo(_MEMBER).file_size))


def _parsed(document: object, name: str) -> Bundle:
    schema = str(document.get("schema_name")) if isinstance(document, dict) else ""
    if schema.startswith(_FAMILY) and schema != Bundle.model_fields["schema_name"].default:
        raise InputError(f"{name} has the newer format {schema:.40}; upgrade Turnrail to read it.")
    try:
        return Bundle.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise InputError(f"{name} is damaged ({place:.80}: {problem['msg']}); export it again.") from None
