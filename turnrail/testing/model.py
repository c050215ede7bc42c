"""A model that plays a script in this process."""

import asyncio
from collections.abc import Mapping
from typing import Any

from turnrail.core.errors import ConfigError, Fault
from turnrail.core.messages import Capabilities, Listener, ModelRequest, Reply
from turnrail.core.states import Actor
from turnrail.models.ready import AlwaysReady
from turnrail.testing.script import Script, as_reply, pieces


class ScriptedModel(Script, AlwaysReady):
    """Gives its replies in order, and keeps each `ModelRequest` in `requests`.

    A reply is text, `call(...)`, a list of those, a dict for JSON, a `Reply`, a `Fault`, or a function
    (plain or async) of the request that returns one. Text streams `chunk_size` characters at a time, `delay`
    seconds apart. `repeat` starts the script again when it ends. `side_calls=True` answers claim checks and
    query rewrites outside the script, with nothing found; a mapping gives a side call a reply of its own.
    Other keywords set `Capabilities`, such as `context_window`.
    """

    secrets: tuple[str, ...] = ()

    def __init__(
        self,
        *replies: Any,
        chunk_size: int = 16,
        delay: float = 0,
        repeat: bool = False,
        side_calls: bool | Mapping[str, Any] = False,
        **capabilities: Any,
    ) -> None:
        super().__init__(replies, repeat, side_calls)
        if unknown := capabilities.keys() - Capabilities.model_fields.keys():
            known = ", ".join(Capabilities.model_fields)
            raise ConfigError(f"ScriptedModel has no option {min(unknown)!r}; its capabilities are {known}.")
        defaults: dict[str, Any] = {"model": "scripted", "can_judge": False, "remote": False}
        self.capabilities = Capabilities(**defaults | capabilities)
        self.requests: list[ModelRequest] = []
        self._chunk_size = chunk_size
        self._delay = delay

    async def complete(self, request: ModelRequest, listener: Listener | None = None) -> Reply:
        self.requests.append(request)
        entry = await self._next(request, request.prompt.purpose)
        if isinstance(entry, Fault):
            await self._stream("", entry.partial, listener)
            raise Fault(entry.code, entry.message, Actor.LLM, partial=entry.partial, window=entry.window)
        reply = as_reply(entry)
        await self._stream(reply.reasoning, reply.text, listener)
        return reply if reply.model else reply.but(model=self.capabilities.model)

    async def _stream(self, reasoning: str, text: str, listener: Listener | None) -> None:
        if listener and reasoning:
            listener("reasoning", reasoning)
        for piece in pieces(text, self._chunk_size):
            if listener:
                listener("draft", piece)
            await asyncio.sleep(self._delay)
