"""The model server: it asks for the payments that a message names, and misbehaves when told to."""

import asyncio
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from benchmarks.campaign.forks import FORK, PATIENCE, Child
from turnrail.testing import ScriptedServer, call
from turnrail.testing.wire import chunk, sse

CENTS = 1250
_ANSWER = "That is done, and the account is in good standing. Is there anything else that I can do for you?"


class Health(IntEnum):
    WELL = 0
    HANGING = 1
    DROPPING = 2


@dataclass(frozen=True)
class ModelServer:
    url: str
    health: Any
    quorum: Any
    """No reply is given until this many requests are waiting at once."""


class _Replies:
    def __init__(self, health: Any, quorum: Any, seed: int) -> None:
        self._health, self._quorum, self._random = health, quorum, random.Random(seed)
        self._waiting = 0

    async def __call__(self, body: dict[str, Any]) -> Any:
        if self._quorum.value:
            await self._gather()
        # Half of the faults come before the first word, and half in the middle of the answer.
        words = [chunk(content="That is")] * self._random.randrange(2)
        if self._health.value == Health.HANGING:
            return sse(*words, float(PATIENCE))
        if self._health.value == Health.DROPPING:
            return sse(*words, drop=True)
        last = body["messages"][-1]
        if not body.get("tools") or last["role"] == "tool":
            return _ANSWER
        payments = [
            call("pay", payee=each, cents=CENTS) for each in re.findall(r"payee-\w+", last["content"])
        ]
        return [call("balance"), *([call("flag")] if payments else []), *payments]

    async def _gather(self) -> None:
        self._waiting += 1
        try:
            if self._waiting >= self._quorum.value:
                self._quorum.value = 0
            while self._quorum.value:
                await asyncio.sleep(0.05)
        finally:
            self._waiting -= 1


def _serve(pipe: Any, replies: _Replies) -> None:
    with ScriptedServer(replies, repeat=True, record=False) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def model_server(seed: int) -> Iterator[ModelServer]:
    health, quorum = FORK.RawValue("i", Health.WELL), FORK.RawValue("i", 0)
    with Child(_serve, _Replies(health, quorum, seed)) as child:
        yield ModelServer(child.receive(), health, quorum)
