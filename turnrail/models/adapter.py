"""Any LangChain chat model, behind the same normalisers, retries and faults as `Model`."""

import asyncio
from contextlib import aclosing
from typing import Any
from urllib.parse import urlsplit

import orjson
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, SystemMessage, convert_to_messages
from langchain_core.messages.ai import add_ai_message_chunks
from pydantic import SecretStr

from turnrail.core.messages import Capabilities, Listener, Message, ModelRequest, Reply
from turnrail.core.redaction import real_secrets
from turnrail.models.address import is_loopback
from turnrail.models.attempts import Attempts
from turnrail.models.callbacks import NOSTREAM
from turnrail.models.encoding import ADAPTER_EXTRA, Dialect, encode_messages, encode_tool
from turnrail.models.failures import STREAM_BROKEN, TIMED_OUT, Failure, from_exception
from turnrail.models.habits import Habits, Wording
from turnrail.models.reader import ReplyReader
from turnrail.models.ready import AlwaysReady

SILENCE_SECONDS = 300.0
_RETRIES = 2
_URL_FIELDS = ("openai_api_base", "base_url", "azure_endpoint", "anthropic_api_url", "endpoint")
_FINISH_FIELDS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict")


class LangChainModel(AlwaysReady):
    """Its sampling options and callbacks are those of the model that it wraps."""

    def __init__(self, runnable: Any) -> None:
        chat = getattr(runnable, "bound", runnable)
        self._chat = chat
        # `bind_tools` on a binding goes to the model under it, which would lose what was bound.
        self._bound = {} if chat is runnable else runnable.kwargs
        self._config = {} if chat is runnable else runnable.config
        self.secrets = real_secrets(
            [value.get_secret_value() for value in vars(chat).values() if isinstance(value, SecretStr)]
        )
        self._habits = Habits(_capabilities(chat))
        # A provider's SDK that retries is left to do so, or the attempts would multiply.
        retries = 0 if hasattr(chat, "max_retries") else _RETRIES
        self._attempts = Attempts(self._send, self._habits, retries, self.secrets)

    @property
    def capabilities(self) -> Capabilities:
        return self._habits.capabilities

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Reply:
        return await self._attempts.reply(request, listener)

    async def _send(self, request: ModelRequest, wording: Wording, reader: ReplyReader) -> None:
        messages = _messages(request, wording.dialect)
        parts: list[AIMessage] = []
        options = self._bound
        if "max_tokens" in wording.options and "max_tokens" in type(self._chat).model_fields:
            options = {"max_tokens": wording.options["max_tokens"]} | options
        try:
            runnable = self._with_tools(wording).with_config(self._config).with_config(tags=[NOSTREAM])
            async with (
                asyncio.timeout(SILENCE_SECONDS) as silence,
                aclosing(runnable.astream(messages, **options)) as stream,
            ):
                async for part in stream:
                    silence.reschedule(asyncio.get_running_loop().time() + SILENCE_SECONDS)
                    parts.append(part)
                    _read(part, reader)
        except TimeoutError as error:
            raise Failure(TIMED_OUT, "it stopped sending") from error
        except Exception as error:
            raise from_exception(error) from error
        # Not every provider gives a finish reason, but those built on the OpenAI SDK do.
        if not reader.finish_reason and hasattr(self._chat, "root_async_client"):
            raise Failure(STREAM_BROKEN, "the stream ended before the reply did")
        if calls := reader.fragments.calls:
            calls[0].extra = _to_send_back(parts)

    def _with_tools(self, wording: Wording) -> Any:
        if not wording.tools:
            return self._chat
        tools = [orjson.loads(encode_tool(spec)) for spec in wording.tools]
        if "tool_choice" not in wording.options:
            return self._chat.bind_tools(tools)
        return self._chat.bind_tools(tools, tool_choice=wording.tools[0].name if len(tools) == 1 else "any")


def _first(chat: Any, names: tuple[str, ...], kind: type) -> Any:
    return next(
        (value for name in names if isinstance(value := getattr(chat, name, None), kind) and value), None
    )


def _capabilities(chat: Any) -> Capabilities:
    profile = chat.profile or {}
    url, limit = _first(chat, _URL_FIELDS, str), _first(chat, _LIMIT_FIELDS, int)
    window = _first(chat, ("num_ctx", "n_ctx"), int) or profile.get("max_input_tokens")
    binds = type(chat).bind_tools is not BaseChatModel.bind_tools
    capabilities = Capabilities(
        model=_first(chat, ("model_name", "model", "model_id"), str) or type(chat).__name__,
        native_tools=binds and profile.get("tool_calling", True),
        images=profile.get("image_inputs", True),
        # Each provider takes a schema in its own way, so it goes in the prompt alone.
        structured_output=False,
        max_output_tokens=limit if limit and limit > 0 else None,
        remote=not (url and is_loopback(urlsplit(url).hostname or "")),
    )
    return capabilities.but(context_window=window) if window else capabilities


def _messages(request: ModelRequest, dialect: Dialect) -> list[BaseMessage]:
    wire = [orjson.loads(each) for each in encode_messages(request, dialect | Dialect.NO_REASONING)]
    converted = convert_to_messages(wire)
    if dialect & Dialect.PROMPTED:
        return converted
    system = [each for each in converted[:1] if isinstance(each, SystemMessage)]
    ours = (*request.history, *request.prompt.messages)
    return [*system, *map(_restored, converted[len(system) :], ours)]


def _restored(converted: BaseMessage, message: Message) -> BaseMessage:
    kept = (message.calls[0].extra or {}).get(ADAPTER_EXTRA) if message.calls else None
    if kept:
        converted.content = [
            *kept["reasoning"],
            *([{"type": "text", "text": message.text}] if message.text else ()),
        ]
        converted.content = converted.content if kept["reasoning"] else message.text
        converted.additional_kwargs.update(kept["additional_kwargs"])
        converted.response_metadata.update(kept["response_metadata"])
    return converted


def _to_send_back(parts: list[AIMessage]) -> dict[str, Any] | None:
    """Signed reasoning blocks and the like, which a provider wants back beside the call."""
    chunks = [part for part in parts if isinstance(part, AIMessageChunk)]
    whole = add_ai_message_chunks(*chunks) if chunks else parts[-1]
    blocks = [block for block in whole.content if isinstance(block, dict)]
    reasoning = [
        block for block in blocks if block.get("type") in ("thinking", "redacted_thinking", "reasoning")
    ]
    others = {
        key: value
        for key, value in whole.additional_kwargs.items()
        if key not in ("tool_calls", "function_call")
    }
    if not reasoning and not any(others.values()):
        return None
    origin = {
        key: value
        for key, value in whole.response_metadata.items()
        if key in ("model_provider", "output_version")
    }
    kept = {"reasoning": reasoning, "additional_kwargs": others, "response_metadata": origin}
    return {ADAPTER_EXTRA: orjson.loads(orjson.dumps(kept, default=str))}


def _read(part: AIMessage, reader: ReplyReader) -> None:
    if isinstance(part.content, str):
        thought = part.additional_kwargs.get("reasoning_content")
    else:
        thought = "".join(
            block.get("reasoning", "") for block in part.content_blocks if block["type"] == "reasoning"
        )
    if thought and isinstance(thought, str):
        reader.add_reasoning(thought, None)
    if text := str(part.text):
        reader.scanner.feed(text)
    # The raw fragments are used where there are any: LangChain repairs cut-off arguments when it parses them.
    fragments: list[Any] = getattr(part, "tool_call_chunks", None) or [
        *part.tool_calls,
        *part.invalid_tool_calls,
    ]
    for each in fragments:
        function = {"name": each.get("name"), "arguments": each.get("args")}
        reader.fragments.add({"index": each.get("index"), "id": each.get("id"), "function": function})
    if usage := part.usage_metadata:
        reader.input_tokens += usage["input_tokens"]
        reader.output_tokens += usage["output_tokens"]
    for field in _FINISH_FIELDS:
        reader.finish_reason = str(part.response_metadata.get(field) or reader.finish_reason)
