"""Strict schemas, and complaints about arguments that a model can act on."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn

from pydantic import ValidationError

from turnrail.core.calls import ToolSpec
from turnrail.core.errors import ConfigError

if TYPE_CHECKING:
    import jsonschema_rs

_MAX_PROBLEMS = 5
_MAX_PROBLEM_CHARS = 400

_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_NESTED_SCHEMAS = ("items", "prefixItems", "additionalProperties")
_ALTERNATIVES = ("anyOf", "oneOf")
# These bring in properties from elsewhere, which `additionalProperties` would not see.
_COMPOSITION = ("allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas")


def strict_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in which objects refuse properties that they do not name, unless they say otherwise."""
    bases = {part["$ref"] for part in _extended(schema)}
    closed: dict[str, Any] = _closed({"type": "object", "properties": {}, **schema}, "#", bases)
    return closed


def _extended(node: Any) -> Iterator[Mapping[str, Any]]:
    """References whose target gains properties where it is used, and so must stay open."""
    if isinstance(node, Mapping):
        parts = node.get("allOf")
        if isinstance(parts, list) and (len(parts) > 1 or "properties" in node):
            yield from (part for part in parts if isinstance(part, Mapping) and "$ref" in part)
        if isinstance(node.get("$ref"), str) and "properties" in node:
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _extended(child)


def _closed(schema: Any, pointer: str, bases: set[str]) -> Any:
    if isinstance(schema, list):
        return [_closed(item, f"{pointer}/{index}", bases) for index, item in enumerate(schema)]
    if not isinstance(schema, Mapping):
        return schema
    # Titles repeat the names and cost tokens on every request.
    node = {key: value for key, value in schema.items() if key != "title"}
    for key in _NAMED_SCHEMAS:
        if isinstance(node.get(key), Mapping):
            node[key] = {
                name: _closed(sub, f"{pointer}/{key}/{name}", bases) for name, sub in node[key].items()
            }
    for key in _NESTED_SCHEMAS + (() if "properties" in node else _ALTERNATIVES):
        if key in node:
            node[key] = _closed(node[key], f"{pointer}/{key}", bases)
    named = node.get("properties") or pointer == "#"
    if named and pointer not in bases and not {"additionalProperties", "unevaluatedProperties"} & node.keys():
        composed = any(key in node for key in _COMPOSITION)
        node["unevaluatedProperties" if composed else "additionalProperties"] = False
    return node


def _refuse_retrieval(uri: str) -> NoReturn:
    raise ValueError("a tool's schema may refer only to itself")


def validator_of(spec: ToolSpec) -> "jsonschema_rs.Validator":
    validator: jsonschema_rs.Validator | None = spec.memo.get("validator")
    if validator is None:
        from jsonschema_rs import ReferencingError, validator_for

        try:
            validator = validator_for(spec.parameters, retriever=_refuse_retrieval, validate_formats=False)
        except (ValueError, ReferencingError) as error:  # type: ignore[misc]
            cause = str(error).splitlines()[0][:_MAX_PROBLEM_CHARS]
            raise ConfigError(
                f"Tool {spec.name!r} has an invalid JSON Schema ({cause}); correct it."
            ) from None
        spec.memo["validator"] = validator
    return validator


def schema_problem(spec: ToolSpec, args: Any) -> str | None:
    """Why the arguments break the tool's schema, or None."""
    validator = validator_of(spec)
    try:
        if validator.is_valid(args):
            return None
        errors = islice(validator.iter_errors(args), _MAX_PROBLEMS)
        return _summary(problem for error in errors for problem in _explained(error, spec))
    except ValueError as error:
        return f"The arguments are not plain JSON: {error}."


def _explained(error: "jsonschema_rs.ValidationError", spec: ToolSpec) -> Iterator[tuple[Iterable[Any], str]]:
    kind = error.kind
    if branches := getattr(kind, "context", None):
        # "Not valid under any of the schemas" helps nobody: show the alternative that came closest.
        def wrong_type(branch: list[Any]) -> bool:
            return any(e.kind.name == "type" and e.instance_path == error.instance_path for e in branch)

        failed = [branch for branch in branches if branch]
        if len(failed) == len(branches):
            if close := [branch for branch in failed if not wrong_type(branch)]:
                for inner in min(close, key=len):
                    yield from _explained(inner, spec)
            else:
                types = dict.fromkeys(t for b in failed for e in b for t in getattr(e.kind, "types", ()))
                yield error.instance_path, f"must be of type {' or '.join(types)}"
            return
    message = error.message
    if options := getattr(kind, "options", None):
        message = f"must be one of {', '.join(map(repr, options))}"
    elif kind.name in ("additionalProperties", "falseSchema") and not error.instance_path:
        message += f"; the arguments are: {', '.join(spec.parameters.get('properties', ())) or 'none'}"
    yield error.instance_path, message


def type_problem(error: ValidationError) -> str:
    """The same kind of complaint, from the host's own types."""
    return _summary((problem["loc"], problem["msg"]) for problem in error.errors(include_url=False))


def _summary(problems: Iterable[tuple[Iterable[Any], str]]) -> str:
    lines = []
    for path, message in islice(problems, _MAX_PROBLEMS):
        if len(message) > _MAX_PROBLEM_CHARS:  # The rule that was broken comes after the long value.
            message = f"{message[: _MAX_PROBLEM_CHARS // 2]}…{message[-_MAX_PROBLEM_CHARS // 2 :]}"
        where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
        lines.append(f"{where[:_MAX_PROBLEM_CHARS]}: {message}" if where else message)
    return "; ".join(lines)
