"""Each family's way of writing a call, as a strict parser."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from turnrail.core.calls import ToolSpec
from turnrail.models.markup.literals import (
    Malformed,
    checked,
    expect,
    python_value,
    read_json,
    read_loose,
    read_python,
    skip_space,
    whole_json,
)

Written = tuple[str, dict[str, Any]]
"""A tool's name and its arguments."""
Specs = Mapping[str, ToolSpec]
Parsed = tuple[list[Written], int]

_NAME = re.compile(r"\s*([\w.-]{1,128})")
_TAG_NAME = re.compile(r"([^<>\n]{1,128})>")
_NAME_KEYS = ("name", "tool_name")
_ARGUMENT_KEYS = ("arguments", "parameters")
_PARAMETER_END = re.compile(r"</parameter>(?=\s*(?:<parameter=|</function>))")
_KINDS: dict[str, type | tuple[type, ...]] = {"array": list, "object": dict, "boolean": bool}
_KINDS |= {"integer": int, "number": (int, float), "null": type(None)}


def _name(text: str, at: int, pattern: re.Pattern[str] = _NAME) -> tuple[str, int]:
    if not (found := pattern.match(text, at)):
        raise Malformed
    return found[1].strip(), found.end()


def _json_calls(text: str, at: int, specs: Specs) -> Parsed:
    """One object or a list of them. Llama puts a semicolon between several."""
    calls: list[Written] = []
    while True:
        value, at = read_json(text, at)
        calls += [_from_object(each) for each in (value if isinstance(value, list) else [value])]
        after = skip_space(text, at)
        if not (text.startswith(";", after) and text.startswith("{", skip_space(text, after + 1))):
            return calls, at
        at = after + 1


def _from_object(value: Any) -> Written:
    if not isinstance(value, dict):
        raise Malformed
    names = [value[key] for key in _NAME_KEYS if key in value]
    given = [value[key] for key in _ARGUMENT_KEYS if key in value]
    unknown = value.keys() - {*_NAME_KEYS, *_ARGUMENT_KEYS, "tool_code", "id", "type"}
    if unknown or len(names) != 1 or len(given) > 1 or not isinstance(names[0], str):
        raise Malformed
    if "tool_code" in value:
        code = str(value["tool_code"])
        calls, end = _python_calls(code, 0, {})
        if given or code[end:].strip() or [name for name, _ in calls] != names:
            raise Malformed
        return calls[0]
    arguments = given[0] if given else {}
    return names[0], whole_json(arguments) if isinstance(arguments, str) else arguments


def _python_calls(text: str, at: int, specs: Specs) -> Parsed:
    node, end = read_python(text, at)
    return [_from_python(each) for each in (node.elts if isinstance(node, ast.List) else [node])], end


def _from_python(node: ast.expr) -> Written:
    match node:
        case ast.Call(func=ast.Name(id="call"), args=[ast.Name(id=name) | ast.Constant(value=str() as name)]):
            pass
        case ast.Call(func=ast.Name() | ast.Attribute() as function, args=[]):
            name = ast.unparse(function)
        case _:
            raise Malformed
    arguments = {keyword.arg or "": python_value(keyword.value) for keyword in node.keywords}
    if "" in arguments or len(arguments) < len(node.keywords):
        raise Malformed
    return name, arguments


def _loose_call(text: str, at: int, specs: Specs) -> Parsed:
    name, at = _name(text, at)
    arguments, at = read_loose(text, at)
    return [(name, arguments)], at


def _gemma_call(text: str, at: int, specs: Specs) -> Parsed:
    return _loose_call(text, expect(text, at, "call:"), specs)


def _mistral_calls(text: str, at: int, specs: Specs) -> Parsed:
    if text.startswith(("[", "{"), skip_space(text, at)):
        return _json_calls(text, at, specs)
    name, at = _name(text, at)
    arguments, at = read_json(text, expect(text, at, "[ARGS]"))
    return [(name, arguments)], at


def _coder_call(text: str, at: int, specs: Specs) -> Parsed:
    """Qwen3-Coder, after `<function=`. Values are untyped text, so the schema gives their types."""
    name, at = _name(text, at, _TAG_NAME)
    arguments = {}
    while text.startswith("<parameter=", at := skip_space(text, at)):
        key, at = _name(text, at + len("<parameter="), _TAG_NAME)
        if not (end := _PARAMETER_END.search(text, at)) or text.find("\n<parameter=", at, end.start()) >= 0:
            raise Malformed
        value = text[at : end.start()].removeprefix("\n").removesuffix("\n")
        arguments[key], at = _typed(value, _types(specs.get(name), key)), end.end()
    return [(name, arguments)], expect(text, at, "</function>")


def _any_calls(text: str, at: int, specs: Specs) -> Parsed:
    """Inside a tag that several families share, the first characters tell the notation."""
    at = skip_space(text, at)
    if text.startswith("<function=", at):
        return _coder_call(text, at + len("<function="), specs)
    if text.startswith("{", skip_space(text, at + text.startswith("[", at))):
        return _json_calls(text, at, specs)
    if not text.startswith("[", at) and text.startswith("{", skip_space(text, _name(text, at)[1])):
        return _loose_call(text, at, specs)
    return _python_calls(text, at, specs)


class Syntax(NamedTuple):
    parse: Callable[[str, int, Specs], Parsed]
    closers: tuple[str, ...]
    closed: bool = True
    """A closer must follow, unless the reply ends there: servers often take it for a stop token."""


_GEMMA = Syntax(_gemma_call, ("<tool_call|>", "<|/tool_call|>", "<|tool_call|>"))
_LLAMA = Syntax(_any_calls, ("<|eom_id|>", "<|eot_id|>"), closed=False)
SYNTAXES = {
    "<tool_call>": Syntax(_any_calls, ("</tool_call>",)),
    "<execute_tool>": Syntax(_any_calls, ("</execute_tool>",)),
    "<function=": Syntax(_coder_call, ("</tool_call>",), closed=False),
    "<|tool_call>": _GEMMA,
    "<|tool_call|>": _GEMMA,
    "<start_function_call>": Syntax(_gemma_call, ("<end_function_call>",)),
    "[TOOL_CALLS]": Syntax(_mistral_calls, (), closed=False),
    "<|python_tag|>": _LLAMA,
}
"""By opener."""


def read_calls(text: str, at: int, opener: str, specs: Specs) -> Parsed:
    """The calls after `opener`, which ends at `at`, and where they end. Llama's bare form has no opener."""
    syntax = SYNTAXES.get(opener, _LLAMA)
    try:
        calls, at = syntax.parse(text, at, specs)
    except RecursionError:
        raise Malformed from None
    after = skip_space(text, at)
    if after < len(text) and (syntax.closed or text.startswith(syntax.closers, after)):
        at = expect(text, after, *syntax.closers)
    return [(name, checked(_unpacked(checked(args), specs.get(name)))) for name, args in calls], at


def _unpacked(arguments: dict[str, Any], spec: ToolSpec | None) -> dict[str, Any]:
    """Llama writes some arrays and objects as strings."""
    unpacked = dict(arguments)
    for key, value in arguments.items():
        if isinstance(value, str) and "string" not in (types := _types(spec, key)):
            unpacked[key] = _typed(value, types & {"array", "object"})
    return unpacked


def _types(spec: ToolSpec | None, key: str) -> set[str]:
    if spec is None:
        return set()
    types: set[str] = set()
    definitions = dict(spec.parameters.get("$defs", {}))
    schemas = [spec.parameters.get("properties", {}).get(key)]
    for schema in schemas:
        if isinstance(schema, dict):
            stated = schema.get("type", [])
            types.update([stated] if isinstance(stated, str) else stated)
            schemas += [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
            schemas.append(definitions.pop(schema.get("$ref", "").removeprefix("#/$defs/"), None))
    return types


def _typed(text: str, types: set[str]) -> Any:
    """`text` as the first of `types` that it spells, else as it is, for validation to judge."""
    wanted = types & ({"null"} if "string" in types else _KINDS.keys())
    if not wanted:
        return text
    try:
        value = whole_json(text)
    except Malformed:
        try:
            [value] = python_value(read_python(f"[{text}]", 0)[0])
        except ValueError:
            return text
    return value if any(isinstance(value, _KINDS[kind]) for kind in wanted) else text
