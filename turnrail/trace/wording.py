"""Short forms that the timeline, the pages and eval results share."""

import json
from datetime import UTC, datetime
from typing import Any

from turnrail.core.recording import Span

# Keys into the recording, which say nothing to a reader.
_INTERNAL = ("entry", "call")


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def moment(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M UTC")
    except (ValueError, OverflowError, OSError):
        return "an unknown time"


def as_text(value: Any, indent: int | None = None) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def call_text(tool: str, args: dict[str, Any] | None) -> str:
    if args is None:
        return f"{tool}(…)"
    pairs = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in sorted(args.items()))
    return f"{tool}({', '.join(pairs)})"


def span_text(span: Span) -> str:
    """Its attributes on one line, without the empty ones."""
    return "  ".join(
        f"{name}={','.join(map(as_text, value)) if isinstance(value, list) else as_text(value)}"
        for name, value in span.attributes.items()
        if value and name not in _INTERNAL
    )
