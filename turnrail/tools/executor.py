"""The side of the broker that touches the world: the host's code, the stored approval and the ledger."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from turnrail.core.calls import Call, Effect, Envelope, Exposure, Ruling, ToolSpec
from turnrail.core.errors import ConfigError
from turnrail.core.turn import TurnState
from turnrail.store import ledger
from turnrail.store.hold import Hold
from turnrail.tools.context import ToolContext
from turnrail.tools.declaration import Tool
from turnrail.tools.policy import Policy
from turnrail.tools.running import run_tool


@dataclass(frozen=True, slots=True)
class Executor:
    tools: Mapping[str, Tool]
    policy: Policy
    hold: Hold
    flush: Callable[[], None]
    """Hands the turn's tape and checkpoints to the hold, for its next write."""
    is_alive: Callable[[str], Awaitable[bool]]

    def rule(self, call: Call, spec: ToolSpec, exposure: Exposure) -> Ruling:
        ruling = self.policy(call, spec, exposure)
        if not isinstance(ruling, Ruling):
            raise ConfigError(f"The policy returned {type(ruling).__name__}; it must return a Ruling.")
        return ruling

    async def doubts(self, call: Call) -> list[str]:
        """The keys of the same call's earlier runs whose end nobody will ever report."""
        runs = await self.hold.store.aread(ledger.unfinished, call)
        return [key for key, holder in runs if not (holder and await self.is_alive(holder))]

    async def perform(self, turn: TurnState, call: Call, key: str, approval: str | None) -> Envelope:
        tool, request, hold = self.tools[call.tool], turn.request, self.hold
        context = ToolContext(
            user=request.user,
            groups=request.groups,
            session=request.session,
            turn=turn.id,
            idempotency_key=key,
            cancellation=hold.cancellation,
        )
        if tool.spec.effect is Effect.READ_ONLY:
            if approval:
                await hold.check_approval(approval, call)
            return await run_tool(tool, call, context, hold.store.secrets)
        self.flush()
        if earlier := await hold.begin_effect(turn, key, call, approval):
            return earlier
        envelope = await run_tool(tool, call, context, hold.store.secrets)
        await hold.end_effect(key, envelope)
        return envelope
