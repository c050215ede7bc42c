"""Turnrail: audited answers, approved actions, replayable turns."""

from importlib import import_module
from typing import Any

# Names load on first use, so that importing the package and `turnrail --help` stay quick.
_HOMES = {
    "turnrail.agent": ("Agent", "Event", "Turn"),
    "turnrail.audit.auditor": ("Auditor",),
    "turnrail.core.errors": ("TurnrailError",),
    "turnrail.evals.replay": ("replay",),
    "turnrail.models.model": ("Model",),
    "turnrail.retrieval.knowledge": ("Knowledge",),
    "turnrail.tools.declaration": ("tool",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'turnrail' has no attribute {name!r}")
