"""An approver's changes to a call's arguments."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from turnrail.core.errors import InputError


def replaced(text: str) -> dict[str, Any]:
    """All the arguments anew, from a JSON object."""
    args = _json(text)
    if not isinstance(args, dict):
        raise InputError(f'Edited arguments are a JSON object, such as {{"cents": 500}}, not {text!r:.60}.')
    return args


def changed(args: Mapping[str, Any], assignments: Iterable[str]) -> dict[str, Any]:
    """The arguments after each NAME=VALUE. Text stays text, so that an id of digits is not made a number."""
    edited = dict(args)
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not name or not equals:
            raise InputError(f"An edit is NAME=VALUE, such as cents=500, not {assignment!r:.60}.")
        edited[name] = value if isinstance(args.get(name), str) else _json(value)
    return edited


def _json(text: str) -> Any:
    """The JSON value, or else the text. NaN and Infinity are no JSON."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
