"""Checking what a caller asks for, before anything is stored."""

import os
from collections.abc import Iterable, Mapping, Sequence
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


class ResumeOptions(TypedDict, total=False):
    by: str | None
    reason: str | None
    output: type[BaseModel] | None
    """The turn's `output` type again, when another process began the turn."""


def check_resume(options: ResumeOptions) -> None:
    _check_names(options, ResumeOptions.__optional_keys__)
    if options.get("by") is not None:
        checked_id("user", options["by"])
    if reason := options.get("reason"):
        _check_text("reason", reason)
    _schema(options.get("output"))


def _check_names(options: Mapping[str, object], known: frozenset[str]) -> None:
    if unknown := options.keys() - known:
        raise InputError(f"There is no option {min(unknown)!r}; the options are {', '.join(sorted(known))}.")


def make_request(text: str, options: TurnOptions, locale: str) -> Request:
    """The request, less its attachments."""
    _check_names(options, TurnOptions.__optional_keys__)
    _check_text("message", text)
    if not text.strip() and not options.get("attachments"):
        raise InputError("The message is empty; write a question or a request.")
    session = options.get("session")
    try:
        return Request(
            text=text,
            session=checked_id("session", new_id(12) if session is None else session),
            user=None if options.get("user") is None else checked_id("user", options["user"]),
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


def _check_text(what: str, text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"A {what} is text, not {type(text).__name__}; give a str.")
    if len(text) > MAX_MESSAGE_CHARS:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARS:,}.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"The {what} is not valid Unicode; send it as UTF-8.") from None


def checked_id(what: str, value: object) -> str:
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
