"""Catalogue entries, and the {placeholders} in them."""

import re
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


def fill(entry: str, values: Mapping[str, Any]) -> str:
    """Other braces stay, so that an entry can show JSON."""
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), entry) if values else entry


def flattened(table: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    entries = {}
    for key, value in table.items():
        path = f"{prefix}.{key}"
        entries.update(flattened(value, path) if isinstance(value, dict) else {path: value})
    return entries


def nested(entries: Mapping[str, str]) -> dict[str, Any]:
    """Dotted keys as the tables that a template reads under `t`."""
    root: dict[str, Any] = {}
    for path, entry in entries.items():
        *tables, key = path.split(".")
        table = root
        for name in tables:
            table = table.setdefault(name, {})
        table[key] = entry
    return root
