"""Shows each call to LangChain's callback handlers, when there are any."""

import os
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import orjson
from langchain_core.callbacks import AsyncCallbackManager
from langchain_core.globals import get_debug
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tracers import context

from turnrail.core.messages import ModelRequest, Reply
from turnrail.models.encoding import Dialect, encode_messages, encode_tool

NOSTREAM = "nostream"
"""The tag that keeps a call out of LangGraph's `messages` stream."""


def is_watched() -> bool:
    """Whether a handler other than LangGraph's own would hear of a call made here."""
    given: Any = (var_child_runnable_config.get() or {}).get("callbacks") or ()
    for handler in getattr(given, "handlers", given):
        if not type(handler).__module__.startswith("langgraph."):
            return True
    for variable, _, _, switch in context._configure_hooks:
        if variable.get() is not None or (switch and os.environ.get(switch)):
            return True
    return bool(get_debug() or context._tracing_v2_is_enabled())


async def watched(
    call: Callable[[], Awaitable[Reply]],
    request: ModelRequest,
    dialect: Dialect,
    name: str,
    handlers: Sequence[Any],
) -> Reply:
    config = var_child_runnable_config.get() or {}
    manager = AsyncCallbackManager.configure(
        config.get("callbacks"),
        list(handlers),
        inheritable_tags=config.get("tags"),
        local_tags=[NOSTREAM],
        inheritable_metadata=config.get("metadata"),
        local_metadata={"ls_provider": "openai", "ls_model_name": name, "ls_model_type": "chat"},
    )
    messages = convert_to_messages(map(orjson.loads, encode_messages(request, dialect)))
    parameters = {"model": name, "tools": [orjson.loads(encode_tool(spec)) for spec in request.tools]}
    serialized = {"id": ["langchain", "chat_models", "openai", "ChatOpenAI"], "name": "ChatOpenAI"}
    [run] = await manager.on_chat_model_start(
        serialized, [messages], invocation_params=parameters, name=request.prompt.purpose
    )
    try:
        reply = await call()
    except BaseException as error:
        await run.on_llm_error(error)
        raise
    await run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=_message(reply))]]))
    return reply


def _message(reply: Reply) -> AIMessage:
    usage = reply.usage
    return AIMessage(
        reply.text,
        tool_calls=[{"id": call.id, "name": call.tool, "args": call.args} for call in reply.calls],
        additional_kwargs={"reasoning_content": reply.reasoning} if reply.reasoning else {},
        response_metadata={"model_name": reply.model},
        usage_metadata={
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        },
    )
