"""Replay, regression cases, and the comparison of runs."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that replay needs none of them.
_HOMES = {
    "Case": "cases",
    "Expect": "cases",
    "add_case": "dataset",
    "load_cases": "dataset",
    "check_case": "running",
    "run_evals": "running",
    "compare": "comparison",
    "find_run": "results",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
