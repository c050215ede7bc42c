"""Drives the lifecycle: downloads, starts and checks the models, and drains turns before a stop."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Sequence

from turnrail.core.background import bridge
from turnrail.core.errors import ConfigError, ModelUnavailable
from turnrail.core.messages import ChatModel
from turnrail.graph.lifecycle import Lifecycle

_SERVING = ("ready", "running")
_DRAIN_SECONDS = 30.0
_REMEDIES = {
    "runtime": "The embedded model needs the xllamacpp package; install it, or name an endpoint.",
    "endpoint": "The model has no endpoint; give Model(name, base_url=...), or --base-url.",
}


class Supervisor:
    def __init__(
        self,
        models: Sequence[ChatModel],
        start_parts: Callable[[], Awaitable[None]],
        stop_parts: Callable[[], Awaitable[None]],
        cancel_turns: Callable[[], None],
    ) -> None:
        self.machine = Lifecycle()
        self._models = models
        self._start_parts, self._stop_parts, self._cancel_turns = start_parts, stop_parts, cancel_turns
        self._turns = 0
        self._lock = threading.Lock()
        self._changing = asyncio.Lock()

    @property
    def state(self) -> str:
        return str(self.machine.current_state_value)

    def inspect(self) -> str | None:
        """Move to a `missing_` state if something is missing, and give the remedy. Fetches nothing."""
        missing = {model.missing() for model in self._models}
        with self._lock:
            if self.state in ("error", "missing_model", "missing_runtime"):
                self.machine.reset()
            if self.state != "not_initialized":
                return None
            for what, remedy in _REMEDIES.items():
                if what in missing:
                    self.machine.find_no_runtime()
                    return remedy
            if "weights" in missing:
                self.machine.find_no_weights()
                return "The model's weights are not on this machine; the first turn downloads them."
        return None

    async def start(self) -> None:
        if self.state not in _SERVING:
            await bridge(self._start())

    async def _start(self) -> None:
        async with self._changing:
            if self.state in _SERVING:
                return
            remedy = await asyncio.to_thread(self.inspect)
            if self.state == "missing_runtime":
                raise ModelUnavailable(remedy)
            try:
                await self._bring_up()
            except BaseException:
                self.machine.fail()
                await self._take_down()
                raise
            self.machine.pass_health_check()

    async def _bring_up(self) -> None:
        downloading = self.state == "missing_model"
        (self.machine.download if downloading else self.machine.start)()
        # A wrong folder should not cost a download, nor a wrong URL or key leave a new store behind.
        if downloading:
            await self._start_parts()
            for model in self._models:
                if model.missing() == "weights":
                    await model.download()
            self.machine.start()
        for model in self._models:
            await model.start()
        if not downloading:
            await self._start_parts()

    async def _take_down(self) -> None:
        try:
            await self._stop_parts()
        finally:
            for model in self._models:
                await model.stop()

    async def enter_turn(self) -> None:
        if self.state != "stopping":
            await self.start()
        with self._lock:
            if self.state not in _SERVING:
                raise ConfigError("The agent is shutting down, and takes no new turn until it has.")
            self._turns += 1
            if self._turns == 1:
                self.machine.begin_turns()

    def leave_turn(self) -> None:
        with self._lock:
            self._turns -= 1
            if not self._turns and self.state == "running":
                self.machine.end_turns()

    async def stop(self) -> None:
        await bridge(self._stop())

    async def _stop(self) -> None:
        async with self._changing:
            with self._lock:
                if self.state not in _SERVING:
                    return
                self.machine.stop()
            try:
                if not await self._drained(_DRAIN_SECONDS):
                    self._cancel_turns()
                    await self._drained(_DRAIN_SECONDS)
                await self._take_down()
            except BaseException:
                self.machine.fail()
                raise
            self.machine.finish_stopping()

    async def _drained(self, seconds: float) -> bool:
        deadline = asyncio.get_running_loop().time() + seconds
        while self._turns and asyncio.get_running_loop().time() < deadline:
            await asyncio.sleep(0.01)
        return not self._turns
