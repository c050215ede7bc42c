"""Saying that a name is unknown, and what was probably meant."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

_LISTED = 10


def unknown_name(kind: str, names: Iterable[str], known: Collection[str]) -> str | None:
    """One line about the first of `names` that is not `known`, if there is one."""
    for name in names:
        if name in known:
            continue
        if close := get_close_matches(name, list(known), n=1):
            return f"The agent has no {kind} {name!r}; did you mean {close[0]!r}?"
        if not known:
            return f"The agent has no {kind} {name!r}; add it to {kind}s=."
        more = ", …" if len(known) > _LISTED else ""
        return f"The agent has no {kind} {name!r}; choose from {', '.join(list(known)[:_LISTED])}{more}."
    return None
