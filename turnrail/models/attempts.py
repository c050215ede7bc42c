"""Asking until there is a reply: bounded retries, and rewording what a server refuses."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from turnrail.core.errors import CONTEXT_OVERFLOW, Fault
from turnrail.core.messages import Listener, ModelRequest, Reply
from turnrail.core.states import Actor
from turnrail.models.failures import TRANSIENT, Failure
from turnrail.models.habits import Habits, Wording
from turnrail.models.reader import ReplyReader

FIRST_WAIT = 0.5
MAX_WAIT = 60.0
_MAX_REWORDINGS = 6

Send = Callable[[ModelRequest, Wording, ReplyReader], Awaitable[None]]
"""One attempt. It fills the reader, or raises a `Failure`."""


@dataclass(frozen=True, slots=True)
class Attempts:
    send: Send
    habits: Habits
    retries: int
    secrets: tuple[str, ...]

    async def reply(self, request: ModelRequest, listener: Listener | None) -> Reply:
        notes: list[str] = []
        retried = 0
        wording = None
        while True:
            reader = ReplyReader(request, listener)
            try:
                wording = wording or self.habits.word(request)
                await self.send(request, wording, reader)
                reply = reader.reply(self.habits.capabilities.model, notes)
                note = self.habits.observe(request, wording, reply)
                return reply.but(notes=(*notes, note)) if note else reply
            except Failure as failure:
                # Text that the listener has seen cannot be taken back, so nothing is tried after it.
                if reader.partial or wording is None:
                    raise self._fault(failure, reader.partial) from failure.__cause__
                wait = self._wait(failure, retried)
                if wait is not None:
                    retried += 1
                    notes.append(f"retry {retried} after {wait:.1f} s: {failure.reason(self.secrets)}")
                    await asyncio.sleep(wait)
                elif len(notes) - retried < _MAX_REWORDINGS and (
                    other := self._reword(request, wording, failure)
                ):
                    wording = other[0]
                    notes.append(other[1])
                else:
                    raise self._fault(failure) from failure.__cause__

    def _reword(self, request: ModelRequest, sent: Wording, failure: Failure) -> tuple[Wording, str] | None:
        try:
            return self.habits.reword(request, sent, failure)
        except Failure as hopeless:
            raise self._fault(hopeless) from None

    def _wait(self, failure: Failure, retried: int) -> float | None:
        if failure.code not in TRANSIENT or retried >= self.retries:
            return None
        if failure.wait is None:
            return min(MAX_WAIT, FIRST_WAIT * 2.0**retried) * random.uniform(0.75, 1)
        return failure.wait if failure.wait <= MAX_WAIT else None

    def _fault(self, failure: Failure, partial: str = "") -> Fault:
        name = self.habits.capabilities.model
        message = f"The model {name} failed ({failure.reason(self.secrets)}); {failure.remedy}."
        # A reply to a prompt that was cut is no draft of an answer to the real one.
        partial = "" if failure.code == CONTEXT_OVERFLOW else partial
        return Fault(failure.code, message, Actor.LLM, partial=partial, window=failure.window)
