"""Reading a function: its description, its parameters' schema, and how to call it with JSON."""

import inspect
import sys
import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from types import GenericAlias, UnionType
from typing import Annotated, Any, NotRequired, Required, get_args, get_origin

import orjson
import typing_extensions
from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter, create_model

from turnrail.core.errors import ConfigError
from turnrail.tools.context import ToolContext

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_SCALARS: tuple[Any, ...] = (str, int, float, bool)
_SIMPLE_TYPES = [
    form
    for scalar in _SCALARS
    for kind in (scalar, GenericAlias(list, scalar))
    for form in (kind, kind | None)
]


def unwrapped(function: Callable[..., Any]) -> Any:
    """What holds the name and the docstring."""
    return unwrapped(function.func) if isinstance(function, partial) else function


def documentation(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and each parameter's, from a Google, NumPy, Sphinx or Epydoc docstring."""
    text = inspect.getdoc(unwrapped(function)) or ""
    if "\n" not in text:
        return text, {}
    import docstring_parser

    parsed = docstring_parser.parse(text)
    described = {p.arg_name: " ".join(p.description.split()) for p in parsed.params if p.description}
    return (parsed.description or "").strip() if parsed.meta else text, described


class Signature:
    """A function's parameters, split into the model's and the context's."""

    def __init__(self, function: Callable[..., Any], name: str, *, method: bool = False) -> None:
        self._name = name
        try:
            parameters = list(inspect.signature(function, eval_str=True).parameters.values())[method:]
        except (NameError, ValueError, TypeError, AttributeError) as error:
            raise ConfigError(
                f"Cannot read the signature of tool {name!r} ({error}); "
                "use a Python function whose types are defined or imported at module level."
            ) from None
        # What a partial has bound is the host's choice, not the model's.
        bound = function.keywords if isinstance(function, partial) else {}
        self._namespace = getattr(inspect.unwrap(unwrapped(function)), "__globals__", {})
        self._context = [p.name for p in parameters if _is_context(p.annotation)]
        self._positional = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY]
        self._open = [p for p in parameters if p.name not in self._context and p.name not in bound]
        self._is_typed = False

    def derive_schema(self, descriptions: Mapping[str, str]) -> dict[str, Any]:
        """The JSON Schema of the annotations. From now on, arguments are delivered as those types."""
        if variadic := [str(p) for p in self._open if p.kind in _VARIADIC]:
            raise ConfigError(
                f"Tool {self._name!r} takes {variadic[0]}, which has no schema; "
                "name each parameter, or give a JSON Schema as parameters=."
            )
        self._is_typed = True
        schema = _simple_schema(self._open) or self._model_schema()
        for name, described in schema["properties"].items():
            if name in descriptions:
                described.setdefault("description", descriptions[name])
        return schema

    def _model_schema(self) -> dict[str, Any]:
        try:
            return self._model.model_json_schema()
        except (PydanticUserError, NameError) as error:
            cause = str(error).splitlines()[0].split(". ")[0]
            raise ConfigError(
                f"Tool {self._name!r} has a parameter that JSON cannot carry ({cause}); use plain types, "
                "dataclasses or pydantic models, and bind other objects with functools.partial."
            ) from None

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Fields are numbered, because a parameter may be called `json`, `copy` or `_private`.
        fields: dict[str, Any] = {
            f"p{index}": (
                Annotated[_portable(p.annotation), Field(validation_alias=p.name)],
                ... if p.default is p.empty else p.default,
            )
            for index, p in enumerate(self._open)
        }
        model = create_model(self._name, **fields)
        model.model_rebuild(_types_namespace=self._namespace)
        return model

    def typed(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the function's own types. Raises pydantic's `ValidationError`."""
        if not self._is_typed:
            # A copy, so that the tool cannot change the arguments on record.
            copied: dict[str, Any] = orjson.loads(orjson.dumps(args))
            return copied
        values = self._model.model_validate_json(orjson.dumps(args)).__dict__
        return {p.name: values[f"p{index}"] for index, p in enumerate(self._open)}

    def bind(
        self, function: Callable[..., Any], args: Mapping[str, Any], context: ToolContext
    ) -> partial[Any]:
        keywords = self.typed(args) | dict.fromkeys(self._context, context)
        positional = [keywords.pop(name) for name in self._positional if name in keywords]
        return partial(function, *positional, **keywords)


def _simple_schema(parameters: Sequence[inspect.Parameter]) -> dict[str, Any] | None:
    """What the model's schema would be, if all types and defaults are simple. A model is slow to build."""
    properties = {}
    for p in parameters:
        if p.annotation not in _SIMPLE_TYPES:
            return None
        if p.default is not p.empty and p.default is not None and type(p.default) not in _SCALARS:
            return None
        default = {} if p.default is p.empty else {"default": p.default}
        properties[p.name] = dict(sorted({**_schema_of(p.annotation), **default}.items()))
    required = [p.name for p in parameters if p.default is p.empty]
    return {"properties": properties, **({"required": required} if required else {})}


@cache
def _schema_of(annotation: Any) -> dict[str, Any]:
    return TypeAdapter(annotation).json_schema()


def _is_context(annotation: Any) -> bool:
    if get_origin(annotation) in (UnionType, typing.Union, Annotated):
        return any(map(_is_context, get_args(annotation)))
    return annotation is ToolContext or annotation == "ToolContext"


def _portable(annotation: Any, seen: tuple[Any, ...] = ()) -> Any:
    """The annotation in a form that pydantic takes: it refuses `typing.TypedDict` before Python 3.12."""
    if annotation is inspect.Parameter.empty:
        return Any
    if sys.version_info >= (3, 12) or annotation in seen:
        return annotation
    if typing.is_typeddict(annotation):
        hints = typing.get_type_hints(annotation, include_extras=True)
        fields = {key: _portable(hint, (*seen, annotation)) for key, hint in hints.items()}
        for key in annotation.__optional_keys__:  # A base class may differ in `total`.
            if get_origin(fields[key]) not in (Required, NotRequired):
                fields[key] = NotRequired[fields[key]]
        rebuilt = typing_extensions.TypedDict(annotation.__name__, fields)  # type: ignore
        rebuilt.__doc__ = annotation.__doc__
        return rebuilt
    parts = get_args(annotation)
    changed = tuple(_portable(part, seen) for part in parts)
    if all(old is new for old, new in zip(parts, changed, strict=True)):
        return annotation
    origin: Any = typing.Union if get_origin(annotation) is UnionType else get_origin(annotation)
    return origin[changed if len(changed) > 1 else changed[0]]
