"""Declaring a tool: a contract, and the code behind it."""

import inspect
import re
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import update_wrapper
from itertools import islice
from typing import Any, Literal, TypedDict, Unpack, overload

from pydantic import ValidationError

from turnrail.core.calls import ToolSpec
from turnrail.core.errors import ConfigError
from turnrail.core.instances import is_instance
from turnrail.tools.arguments import strict_schema, type_problem, validator_of
from turnrail.tools.context import ToolContext, ToolError
from turnrail.tools.signatures import Signature, documentation, unwrapped
from turnrail.tools.threads import in_thread

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
# A generator may be endless, and this many items are past any result budget.
_MAX_YIELDED = 1_000_000


class Contract(TypedDict, total=False):
    """What a host may say of a tool. `ToolSpec` has the defaults."""

    name: str
    description: str
    parameters: Mapping[str, Any]
    effect: str
    risk: str
    trust: str
    parallel: bool
    private: bool
    network: bool
    url_argument: str
    max_result_chars: int
    oversize: Literal["trim", "fail"]
    timeout: float
    retries: int


@dataclass(eq=False)
class Tool:
    """A declared tool. Calling it calls the plain function, past the broker, as a unit test would."""

    spec: ToolSpec
    run: Callable[[Mapping[str, Any], ToolContext], Awaitable[Any]] = field(repr=False)
    """Runs the tool once, on arguments that have passed the schema. Never blocks the loop."""
    validate: Callable[[Mapping[str, Any]], object] | None = field(default=None, repr=False)
    """Raises for arguments that pass the schema and are wrong all the same."""
    function: Callable[..., Any] | None = field(default=None, repr=False)
    secrets: Sequence[str] = field(default=(), repr=False)
    origin: str = ""
    """Where it runs, if that is elsewhere, for errors to name."""
    bind_to: "Callable[[object], Tool] | None" = field(default=None, repr=False)
    """Set on a method, which becomes a tool once it has an instance."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.function is None:
            raise ConfigError(f"Tool {self.spec.name!r} has no plain function; give it to an Agent.")
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> "Tool":
        return self if instance is None or self.bind_to is None else self.bind_to(instance)

    def check(self, args: Mapping[str, Any]) -> str | None:
        """Why the host's own types refuse the arguments, or None."""
        try:
            if self.validate:
                self.validate(args)
        except ValidationError as error:
            return type_problem(error)
        except ToolError as error:
            return str(error)
        except Exception as error:  # A host's validator may raise anything.
            return f"{type(error).__name__}: {error}"
        return None


@overload
def tool(source: None = None, /, **contract: Unpack[Contract]) -> Callable[[Any], Tool]: ...
@overload
def tool(source: object, /, **contract: Unpack[Contract]) -> Tool: ...
def tool(source: Any = None, /, **contract: Unpack[Contract]) -> Any:
    """Declare a function or a LangChain tool, or change the contract of a declared tool.

    The schema comes from the signature and docstring, or from `parameters`. A tool that declares no
    `effect` counts as mutating.
    """
    if source is None:
        return lambda function: tool(function, **contract)
    if isinstance(source, Tool):
        changed = replace(source, spec=declare({**source.spec.model_dump(), **contract}))
        if bind_to := source.bind_to:
            changed.bind_to = lambda instance: tool(bind_to(instance), **contract)
        return changed
    if is_instance(source, "langchain_core.tools.base", "BaseTool"):
        from turnrail.tools.langchain_tools import from_langchain

        return from_langchain(source, contract)
    if not callable(source) or isinstance(source, type):
        raise ConfigError(
            f"{source!r:.60} cannot be a tool; give a function or a LangChain tool, "
            "and write options as keywords, as in @tool(name=...)."
        )
    return _from_function(source, contract)


def declare(contract: Mapping[str, Any]) -> ToolSpec:
    """A checked contract, with a strict schema."""
    name, schema = contract["name"], contract["parameters"]
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ConfigError(
            f"Model providers refuse the tool name {name!r}; give name= of up to 64 ASCII letters, digits, "
            "_ or -, starting with a letter or _."
        )
    if unknown := contract.keys() - ToolSpec.model_fields.keys():
        options = ", ".join(ToolSpec.model_fields)
        raise ConfigError(f"Tool {name!r} has no option {min(unknown)!r}; the options are {options}.")
    if not isinstance(schema, Mapping) or schema.get("type", "object") != "object":
        raise ConfigError(f'The parameters of tool {name!r} must be a JSON Schema with "type": "object".')
    try:
        spec = ToolSpec.model_validate({**contract, "parameters": strict_schema(schema)})
    except ValidationError as error:
        raise ConfigError(f"Tool {name!r} is declared wrongly: {type_problem(error)}.") from None
    if not (spec.timeout > 0 and spec.max_result_chars > 0 and spec.retries >= 0):
        raise ConfigError(
            f"Tool {name!r} needs timeout and max_result_chars above 0, and retries of 0 or more."
        )
    if spec.url_argument is None:
        return spec
    if spec.url_argument not in spec.parameters["properties"]:
        raise ConfigError(f"Tool {name!r} has no parameter {spec.url_argument!r}; correct url_argument.")
    return spec.but(network=True)


def _from_function(function: Callable[..., Any], contract: Contract) -> Tool:
    plain = unwrapped(function)
    name = contract.get("name", getattr(plain, "__name__", type(plain).__name__))
    method = inspect.isfunction(function) and inspect.unwrap(function).__code__.co_varnames[:1] == ("self",)
    signature = Signature(function, name, method=method)
    description, described = documentation(function)
    schema = contract["parameters"] if "parameters" in contract else signature.derive_schema(described)
    spec = declare({"name": name, "description": description, **contract, "parameters": schema})
    if "parameters" in contract:
        validator_of(spec)
    is_async = inspect.iscoroutinefunction(function)

    async def run(args: Mapping[str, Any], context: ToolContext) -> Any:
        call = signature.bind(function, args, context)
        result = call() if is_async else await in_thread(_drained, call)
        if inspect.isasyncgen(result):
            return await _collected(result)
        return await result if inspect.isawaitable(result) else result

    declared = Tool(spec, run, signature.typed, function)
    if method:
        declared.bind_to = lambda instance: _from_function(function.__get__(instance), contract)
    update_wrapper(declared, function, updated=())
    return declared


async def _collected(generator: AsyncGenerator[Any, Any]) -> list[Any]:
    items = []
    async with aclosing(generator):
        async for item in generator:
            items.append(item)
            if len(items) == _MAX_YIELDED:
                break
    return items


def _drained(call: Callable[[], Any]) -> Any:
    """A generator or cursor does its work while it is read, so that belongs on the tool's thread too."""
    result = call()
    return list(islice(result, _MAX_YIELDED)) if isinstance(result, Iterator) else result
