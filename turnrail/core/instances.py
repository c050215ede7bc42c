"""Recognising an object of a class that is costly to import."""

import sys


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` without the import: a class that is not loaded has no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))
