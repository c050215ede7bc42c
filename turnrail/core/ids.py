"""Identifiers."""

import secrets

_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"
_LETTERS = bytes(ord(_ALPHABET[byte % len(_ALPHABET)]) for byte in range(256))


def new_id(length: int = 9) -> str:
    """Random letters and digits. Nine is the only length of call id that every provider accepts."""
    return secrets.token_bytes(length).translate(_LETTERS).decode()
