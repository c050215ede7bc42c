"""What a node is handed beside the turn's state."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel
from typing_extensions import TypeForm

from turnrail.core.errors import InvariantViolation
from turnrail.core.messages import ChatModel, Usage
from turnrail.core.session import Exchange, Session
from turnrail.core.setup import Setup
from turnrail.core.sources import KnowledgeSource, MemorySource
from turnrail.core.states import Trigger
from turnrail.core.turn import TurnState
from turnrail.prompts.library import Prompts
from turnrail.store.hold import Hold
from turnrail.tools.broker import Broker
from turnrail.tools.declaration import Tool
from turnrail.tools.executor import Executor
from turnrail.tools.policy import Policy, default_policy
from turnrail.trace.tape import Tape

if TYPE_CHECKING:
    from turnrail.nodes.planner.router import Router

T = TypeVar("T")


class Move(NamedTuple):
    """A node's result. The table picks the next state from the trigger."""

    turn: TurnState
    trigger: Trigger


class Emit(Protocol):
    def __call__(self, type: str, /, **fields: Any) -> None: ...


@dataclass(frozen=True, slots=True)
class Parts:
    """An agent's live parts."""

    model: ChatModel
    tools: Mapping[str, Tool] = field(default_factory=dict)
    policy: Policy = default_policy
    knowledge: KnowledgeSource | None = None
    memory: MemorySource | None = None
    router: "Router | None" = None
    judge: ChatModel | None = None


@dataclass(frozen=True, slots=True)
class World:
    """All that lies outside a turn. Nodes reach it only inside recorded work."""

    parts: Parts
    hold: Hold
    flush: Callable[[], None]
    is_alive: Callable[[str], Awaitable[bool]]
    output: type[BaseModel] | None = None


@dataclass(slots=True)
class Run:
    setup: Setup
    prompts: Prompts
    session: Session
    tape: Tape
    wait: Callable[[TurnState], None]
    """Suspends the graph until somebody has acted on the turn's approvals."""
    secrets: tuple[str, ...] = ()
    emit: Emit | None = None
    live: World | None = None
    """None in a replay."""
    usage: Usage = field(default_factory=Usage)
    exchange: Exchange | None = None
    """What the last node wants the committer to add to the session."""

    @property
    def world(self) -> World:
        if self.live is None:
            raise InvariantViolation("A replay tried to reach outside its recording.")
        return self.live

    @property
    def broker(self) -> Broker:
        return Broker(self.setup, self.tape, self._executor)

    def _executor(self) -> Executor:
        world = self.world
        return Executor(world.parts.tools, world.parts.policy, world.hold, world.flush, world.is_alive)

    async def fetch(self, key: str, shape: TypeForm[T], work: Callable[[Parts], Awaitable[T]]) -> T:
        """Record slow outside work, which a cancel interrupts."""
        return await self.tape.outside(
            key, shape, lambda: self.world.hold.cancellation.guard(work, self.world.parts)
        )
