"""LangChain tools as declared tools."""

from collections.abc import Mapping
from typing import Any, NoReturn

from langchain_core.tools import BaseTool, ToolException
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from turnrail.core.errors import ConfigError
from turnrail.tools.context import ToolContext, ToolError
from turnrail.tools.declaration import Contract, Tool, declare
from turnrail.tools.threads import in_thread


def from_langchain(source: BaseTool, contract: Contract) -> Tool:
    schema = convert_to_openai_tool(source)["function"].get("parameters", {})
    spec = declare({"name": source.name, "description": source.description, "parameters": schema, **contract})
    types = source.args_schema
    model = types if isinstance(types, type) and issubclass(types, BaseModel) else None
    for name, field in model.model_fields.items() if model else ():
        if field.is_required() and not {name, field.alias} & spec.parameters["properties"].keys():
            raise ConfigError(
                f"LangChain tool {source.name!r} needs {name!r} injected, which Turnrail cannot supply; "
                "wrap it in a function that takes a ToolContext."
            )

    def refuse(error: ToolException) -> NoReturn:
        # LangChain would return a handled error as if it were the result.
        handler = source.handle_tool_error
        message = handler(error) if callable(handler) else handler if isinstance(handler, str) else error
        raise ToolError(str(message)) from error

    strict = source.model_copy(update={"handle_tool_error": refuse, "handle_validation_error": False})
    # `ainvoke` would put a blocking tool on the loop's small shared pool.
    is_async = bool(getattr(source, "coroutine", type(source)._arun is not BaseTool._arun))

    async def run(args: Mapping[str, Any], context: ToolContext) -> Any:
        return await (strict.ainvoke(dict(args)) if is_async else in_thread(strict.invoke, dict(args)))

    return Tool(spec, run, model.model_validate if model else None, getattr(source, "func", None))
