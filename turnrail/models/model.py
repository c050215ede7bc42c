"""A model behind any OpenAI-compatible endpoint."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

import orjson

from turnrail.core.errors import ConfigError, Fault, ModelUnavailable
from turnrail.core.messages import Capabilities, Listener, ModelRequest, Reply
from turnrail.core.states import Actor
from turnrail.models.address import Address, Key, is_loopback
from turnrail.models.attempts import Attempts
from turnrail.models.encoding import Dialect, encode_body, encode_messages
from turnrail.models.failures import UNAUTHORIZED, UNAVAILABLE, Failure
from turnrail.models.fallback import Fallback
from turnrail.models.habits import Habits, Wording
from turnrail.models.reader import ReplyReader
from turnrail.models.resolve import resolve_model
from turnrail.models.sizing import estimate_request

if TYPE_CHECKING:
    from turnrail.models.endpoint import Endpoint

_RESERVED = frozenset({"model", "messages", "tools", "stream", "n"})


class Model:
    """A chat model at `base_url`. Making one checks the options and connects to nothing.

    `context_window` defaults to what the server lists, or what LangChain knows of the name, or 128,000.
    `timeout` is the longest silence in a reply, in seconds. `extra_body` is added to every request.
    `api_version` selects Azure's deployments, where `name` is the deployment. `fallback` is any other model.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: Key | None = None,
        api_version: str | None = None,
        headers: Mapping[str, str] | None = None,
        context_window: int | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        extra_body: Mapping[str, Any] | None = None,
        native_tools: bool = True,
        images: bool = True,
        can_judge: bool = True,
        send_reasoning: bool = True,
        remote: bool | None = None,
        timeout: float = 120.0,
        retries: int = 2,
        fallback: Any = None,
        callbacks: Sequence[Any] = (),
    ) -> None:
        _check(
            name,
            base_url,
            api_key,
            retries,
            context_window=context_window,
            max_tokens=max_tokens,
            timeout=timeout,
        )
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        self.name = name
        self._address = address = (
            Address.parse(base_url, api_key, api_version, headers or {}) if base_url else None
        )
        self._options = _fixed_options(name, temperature, extra_body or {})
        self._window_given = context_window is not None
        self._timeout = timeout
        self._handlers = tuple(callbacks)
        self._fallback = None if fallback is None else Fallback(resolve_model(fallback))
        self._endpoint: Endpoint | None = None
        capabilities = Capabilities(
            model=name,
            native_tools=native_tools,
            images=images,
            can_judge=can_judge,
            max_output_tokens=max_tokens,
            remote=not (address and is_loopback(address.host)) if remote is None else remote,
            **{"context_window": context_window} if context_window else {},  # type: ignore[arg-type]
        )
        self._habits = Habits(capabilities, Dialect.PLAIN if send_reasoning else Dialect.NO_REASONING)
        if address and (address.is_openai or address.is_azure):
            self._habits.shapes_beside_tools = native_tools
        self._attempts = Attempts(self._send, self._habits, retries, address.secrets if address else ())

    def __repr__(self) -> str:
        return f"Model({self.name!r}, base_url={self._address and self._address.url!r})"

    @property
    def capabilities(self) -> Capabilities:
        own = self._habits.capabilities
        return self._fallback.covering(own) if self._fallback else own

    @property
    def secrets(self) -> tuple[str, ...]:
        return self._attempts.secrets + (self._fallback.model.secrets if self._fallback else ())

    def missing(self) -> Literal["weights", "runtime", "endpoint"] | None:
        if self._address is None:
            return "endpoint"
        return self._fallback.model.missing() if self._fallback else None

    async def download(self) -> None:
        if self._fallback:
            await self._fallback.model.download()

    async def start(self) -> None:
        await (self._fallback.start(self._start) if self._fallback else self._start())

    async def stop(self) -> None:
        if self._endpoint:
            await self._endpoint.close()
        if self._fallback:
            await self._fallback.stop()

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Reply:
        if self._fallback:
            return await self._fallback.complete(
                self._complete, request, listener, self.capabilities.native_tools
            )
        return await self._complete(request, listener)

    async def count_tokens(self, request: ModelRequest) -> int:
        return estimate_request(request)

    def wire_messages(self, request: ModelRequest) -> list[dict[str, Any]]:
        """The `messages` that `complete` would send."""
        return [orjson.loads(each) for each in encode_messages(request, self._habits.dialect)]

    async def _connect(self) -> "Endpoint":
        if self._address is None:
            raise ModelUnavailable(
                f"The model {self.name} has no endpoint; give it a base_url, such as https://api.openai.com/v1."
            )
        if self._endpoint is None:
            endpoint = await asyncio.to_thread(self._build, self._address)
            self._endpoint = self._endpoint or endpoint
        return self._endpoint

    def _build(self, address: Address) -> "Endpoint":
        from turnrail.models.endpoint import Endpoint

        self._callbacks = import_module("turnrail.models.callbacks")
        return Endpoint(self.name, address, self._timeout)

    async def _start(self) -> None:
        endpoint = await self._connect()
        try:
            window = await endpoint.check() or (endpoint.chat.profile or {}).get("max_input_tokens")
        except Failure as failure:
            remedy = (
                "check api_key" if failure.code == UNAUTHORIZED else "check base_url and that the server runs"
            )
            where = self._address and self._address.url
            message = (
                f"Cannot use the model {self.name} at {where} ({failure.reason(self.secrets)}); {remedy}."
            )
            raise ModelUnavailable(message) from None
        if window and not self._window_given:
            self._habits.learn(context_window=window)

    async def _complete(self, request: ModelRequest, listener: Listener | None) -> Reply:
        if self._endpoint is None:
            try:
                await self._connect()
            except ModelUnavailable as problem:
                raise Fault(UNAVAILABLE, str(problem), Actor.LLM) from None
        if self._handlers or self._callbacks.is_watched():
            call = partial(self._attempts.reply, request, listener)
            reply: Reply = await self._callbacks.watched(
                call, request, self._habits.dialect, self.name, self._handlers
            )
            return reply
        return await self._attempts.reply(request, listener)

    async def _send(self, request: ModelRequest, wording: Wording, reader: ReplyReader) -> None:
        assert self._endpoint is not None, "_complete connects first"
        messages = encode_messages(request, wording.dialect)
        await self._endpoint.stream(
            encode_body(messages, wording.tools, self._options | wording.options), reader
        )


def _check(name: Any, base_url: Any, api_key: Any, retries: Any, **sizes: Any) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ConfigError(
            "A Model needs the name that its server knows it by, such as Model('gpt-4.1', ...)."
        )
    if not isinstance(base_url, str | None) or not (isinstance(api_key, str | None) or callable(api_key)):
        raise ConfigError("base_url must be text, and api_key text or a function that returns it.")
    if type(retries) is not int or retries < 0:
        raise ConfigError(f"retries must be a whole number from 0, not {retries!r}.")
    for option, value in sizes.items():
        kinds = (int, float) if option == "timeout" else (int, type(None))
        if type(value) not in kinds or not (value is None or 0 < value < 1e9):
            raise ConfigError(f"{option} must be a positive number, not {value!r}.")


def _fixed_options(name: str, temperature: float | None, extra: Mapping[str, Any]) -> dict[str, Any]:
    if taken := _RESERVED & extra.keys():
        raise ConfigError(f"extra_body may not set {min(taken)!r}; Turnrail sets it for each request.")
    options = {
        "model": name,
        "stream": True,
        **({} if temperature is None else {"temperature": temperature}),
        **extra,
    }
    try:
        orjson.dumps(options)
    except TypeError as error:
        raise ConfigError(
            f"extra_body must be JSON ({error}); use plain dicts, lists, text and numbers."
        ) from None
    return options
