"""Strict readers of the values inside a written call. Each returns the value and where it ends."""

import ast
import json
import re
import warnings
from typing import Any

import orjson

_JSON = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_RAW_QUOTES = ('<|"|>', "<escape>")
_KEY = re.compile(r"[^\s:=,{}()\[\]<>\"']+")
_BARE = re.compile(r"[^,{}()\[\]<>\n\"]+")
_STRING = r"""\"\"\"(?:[^\\]|\\.)*?\"\"\"|'''(?:[^\\]|\\.)*?'''|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_QUOTED = re.compile(_STRING, re.DOTALL)
_PYTHON_TOKEN = re.compile(rf"""{_STRING}|[()\[\]{{}}"']""", re.DOTALL)
_CLOSERS = {"{": "}", "(": ")", "[": "]"}
_JSON_NAMES = {"true": True, "false": False, "null": None}


class Malformed(ValueError):
    """The text is not what its opening promised."""


def skip_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


def expect(text: str, at: int, *tokens: str) -> int:
    at = skip_space(text, at)
    for token in tokens:
        if text.startswith(token, at):
            return at + len(token)
    raise Malformed


def checked(value: Any) -> dict[str, Any]:
    """`value` as arguments: an object that JSON carries unchanged, so no NaN and no number past 64 bits."""
    try:
        if isinstance(value, dict) and orjson.loads(orjson.dumps(value)) == value:
            return value
    except TypeError:
        pass
    raise Malformed


def read_json(text: str, at: int) -> tuple[Any, int]:
    try:
        return _JSON.raw_decode(text, skip_space(text, at))
    except (ValueError, RecursionError) as error:
        raise Malformed from error


def whole_json(text: str) -> Any:
    value, end = read_json(text, 0)
    if text[end:].strip():
        raise Malformed
    return value


def is_cut_json(text: str) -> bool:
    """Whether `text` is the start of a JSON object that never ends."""
    try:
        _JSON.raw_decode(text := text.strip())
    except json.JSONDecodeError as error:
        rest = text[error.pos :]
        cut_scalar = rest.lower() in (".", "-", "e", "e+", "e-") or any(
            word.startswith(rest) for word in _JSON_NAMES
        )
        cut_escape = "escape" in error.msg and len(rest) <= 6 and '"' not in rest
        return text.startswith("{") and (cut_scalar or cut_escape or error.msg.startswith("Unterminated"))
    except (ValueError, RecursionError):
        pass
    return False


def read_loose(text: str, at: int) -> tuple[Any, int]:
    """Gemma's notation: bare keys, and strings that are raw between special quotes, ordinary or bare."""
    at = skip_space(text, at)
    if text.startswith(("{", "(", "["), at):
        return _read_collection(text, at)
    if string := _read_string(text, at):
        return string
    if not (bare := _BARE.match(text, at)):
        raise Malformed
    try:
        return whole_json(bare[0]), bare.end()
    except Malformed:
        return bare[0].strip(), bare.end()


def read_python(text: str, at: int) -> tuple[ast.expr, int]:
    """A Python call or list, up to its closing bracket. It is parsed and never evaluated."""
    depth = 0
    for token in _PYTHON_TOKEN.finditer(text, at):
        if token[0] in ("'", '"'):
            break
        if len(token[0]) == 1:
            depth += 1 if token[0] in _CLOSERS else -1
            if depth <= 0:
                return _expression(text[at : token.end()]), token.end()
    raise Malformed


def python_value(node: ast.expr) -> Any:
    match node:
        case ast.Name(id=name) if name in _JSON_NAMES:
            return _JSON_NAMES[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [python_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [key and python_value(key) for key in keys]
            if not all(isinstance(name, str) for name in names):
                raise Malformed
            return dict(zip(names, map(python_value, values), strict=True))
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError) as error:
        raise Malformed from error


def _expression(source: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Malformed from error


def _read_string(text: str, at: int) -> tuple[str, int] | None:
    for quote in _RAW_QUOTES:
        if text.startswith(quote, at):
            if (end := text.find(quote, at + len(quote))) < 0:
                raise Malformed
            return text[at + len(quote) : end], end + len(quote)
    if text.startswith('"', at):
        return read_json(text, at)
    if text.startswith("'", at):
        if not (quoted := _QUOTED.match(text, at)):
            raise Malformed
        return python_value(_expression(quoted[0])), quoted.end()
    return None


def _read_collection(text: str, at: int) -> tuple[Any, int]:
    closer, keyed = _CLOSERS[text[at]], text[at] != "["
    keys: list[str] = []
    values: list[Any] = []
    at = skip_space(text, at + 1)
    while not text.startswith(closer, at):
        if values:
            at = skip_space(text, expect(text, at, ","))
        if keyed:
            key, at = _read_key(text, at)
            keys.append(key)
        value, at = read_loose(text, at)
        values.append(value)
        at = skip_space(text, at)
    return dict(zip(keys, values, strict=True)) if keyed else values, at + 1


def _read_key(text: str, at: int) -> tuple[str, int]:
    if quoted := _read_string(text, at):
        key, at = quoted
    elif bare := _KEY.match(text, at):
        key, at = bare[0], bare.end()
    else:
        raise Malformed
    return key, expect(text, at, ":", "=")
