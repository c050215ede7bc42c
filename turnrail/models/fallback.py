"""A second model for the first one's outages."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from turnrail.core.calls import Call
from turnrail.core.errors import Fault, ModelUnavailable
from turnrail.core.messages import Capabilities, ChatModel, Listener, ModelRequest, Reply
from turnrail.core.states import Actor
from turnrail.models.encoding import calls_as_text, encode_tool
from turnrail.models.failures import OUTAGES, UNAVAILABLE

REST_SECONDS = 30.0
_log = logging.getLogger("turnrail.models")

Complete = Callable[[ModelRequest, Listener | None], Awaitable[Reply]]


class Fallback:
    def __init__(self, model: ChatModel) -> None:
        self.model = model
        self._started = False
        self._outage: tuple[float, Fault] | None = None

    def covering(self, first: Capabilities) -> Capabilities:
        """Private results must be withheld if either model could be the one that reads them."""
        return first.but(remote=True) if self.model.capabilities.remote and not first.remote else first

    async def start(self, first: Callable[[], Awaitable[None]]) -> None:
        """Either model is enough. The other is tried again when it is needed."""
        problems = []
        for start in (first, self._start):
            try:
                await start()
            except ModelUnavailable as problem:
                problems.append(problem)
        if len(problems) > 1:
            raise ModelUnavailable(f"{problems[0]} Its fallback failed too: {problems[1]}")
        for each in problems:
            _log.warning("%s", each)

    async def stop(self) -> None:
        self._started, self._outage = False, None
        await self.model.stop()

    async def complete(
        self, first: Complete, request: ModelRequest, listener: Listener | None, native: bool
    ) -> Reply:
        # After an outage the first model rests, so that each call does not wait out its retries again.
        if self._outage and time.monotonic() < self._outage[0]:
            outage = self._outage[1]
        else:
            try:
                return await first(request, listener)
            except Fault as fault:
                if fault.code not in OUTAGES or fault.partial:
                    raise
                outage = fault
                self._outage = time.monotonic() + REST_SECONDS, fault
        try:
            await self._start()
            if native and request.tools and not self.model.capabilities.native_tools:
                request = _with_schemas(request)
            reply = await self.model.complete(request, listener)
        except ModelUnavailable as problem:
            self._outage = None
            raise Fault(
                UNAVAILABLE, f"{outage.message} Its fallback failed too: {problem}", Actor.LLM
            ) from problem
        except Fault as fault:
            if fault.code in OUTAGES:
                self._outage = None
            message = f"{outage.message} Its fallback failed too: {fault.message}"
            raise Fault(fault.code, message, Actor.LLM, partial=fault.partial, window=fault.window) from fault
        return reply.but(notes=(f"fallback after {outage.code}", *reply.notes))

    async def _start(self) -> None:
        if not self._started:
            await self.model.start()
            self._started = True


def _with_schemas(request: ModelRequest) -> ModelRequest:
    """A prompt written for native tools lacks their schemas and the form of a call."""
    schemas = b"\n".join(map(encode_tool, request.tools)).decode()
    form = calls_as_text([Call(id="", tool="…", args={"…": "…"})])
    system = f"{request.prompt.system}\n\n<tools>\n{schemas}\n</tools>\n{form}".lstrip()
    return replace(request, prompt=request.prompt.but(system=system))
