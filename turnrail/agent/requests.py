"""Checking what a caller asks for, before anything is stored."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from pydantic import BaseModel, PydanticUserError, ValidationError

from turnrail.core.errors import InputError
from turnrail.core.ids import new_id
from turnrail.core.turn import Request

MAX_MESSAGE_CHARS = 4_000_000
MAX_NAME_CHARS = 200
MAX_ATTACHMENTS = 20

File = str | os.PathLike[str] | tuple[str, bytes]


class TurnOptions(TypedDict, total=False):
    session: str | None
    """Left out, the turn starts a new session."""
    user: str | None
    groups: Iterable[str]
    """The user's access groups, which decide what knowledge is searched."""
    locale: str | None
    attachments: Sequence[File]
    require: Iterable[str]
    forbid: Iterable[str]
    output: type[BaseModel] | None


def make_request(text: str, options: TurnOptions, locale: str) -> Request:
    """The request, less its attachments."""
    if unknown := options.keys() - TurnOptions.__optional_keys__:
        known = ", ".join(sorted(TurnOptions.__optional_keys__))
        raise InputError(f"A turn has no option {min(unknown)!r}; it takes {known}.")
    _check_text(text, bool(options.get("attachments")))
    session = options.get("session")
    try:
        return Request(
            text=text,
            session=_name("session", new_id(12) if session is None else session),
            user=None if options.get("user") is None else _name("user", options["user"]),
            groups=_names(options.get("groups")),
            locale=options.get("locale") or locale,
            require=_names(options.get("require")),
            forbid=_names(options.get("forbid")),
            output=_schema(options.get("output")),
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}.") from None


def files_of(options: TurnOptions) -> Sequence[File]:
    files = options.get("attachments") or ()
    if isinstance(files, str | os.PathLike):
        return [files]
    if len(files) > MAX_ATTACHMENTS:
        raise InputError(f"A message takes at most {MAX_ATTACHMENTS} attachments; this one has {len(files)}.")
    return files


def _check_text(text: object, has_attachments: bool) -> None:
    if not isinstance(text, str):
        raise InputError(f"A message is text, not {type(text).__name__}; files go in attachments=.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise InputError(f"The message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARS:,}.")
    if not text.strip() and not has_attachments:
        raise InputError("The message is empty; write a question or a request.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError("The message is not valid Unicode; send it as UTF-8.") from None


def _name(what: str, value: object) -> str:
    if isinstance(value, str) and 0 < len(value) <= MAX_NAME_CHARS and value.isprintable():
        return value
    raise InputError(
        f"A {what} id is a string of 1 to {MAX_NAME_CHARS} printable characters, not {value!r:.60}."
    )


def _names(values: Iterable[str] | None) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values or ())


def _schema(output: object) -> dict[str, Any] | None:
    if output is None:
        return None
    if not (isinstance(output, type) and issubclass(output, BaseModel)):
        raise InputError(f"output= takes a pydantic model class, not {output!r:.60}.")
    try:
        return output.model_json_schema()
    except PydanticUserError as error:
        raise InputError(f"{output.__name__} has no JSON Schema: {error.message}") from None
