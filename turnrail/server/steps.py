"""The graph's nodes on a LangGraph server, which owns the checkpoints while our store stays the authority."""

import asyncio
import math
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import RemoveMessage
from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, interrupt

from turnrail.agent.agent import Agent
from turnrail.agent.requests import TurnOptions
from turnrail.agent.turns import new_turn
from turnrail.core.cancellation import cancelled
from turnrail.core.errors import AlreadyDecided, InputError, NotFound, SessionBusy
from turnrail.core.states import State
from turnrail.core.turn import TurnError, TurnState
from turnrail.graph.admission import Admission
from turnrail.graph.build import node_name
from turnrail.graph.interrupts import interrupt_value, read_resume
from turnrail.graph.passage import Passage
from turnrail.nodes.branching import Halt
from turnrail.server.redelivery import may_start_over, names_this_pause, turn_of_run
from turnrail.server.thread import Caller, ThreadValues, caller_of, question_of, update_of
from turnrail.store import ledger, sessions, turns
from turnrail.store.database import Tx

_IDLE_SECONDS = 10.0
"""How long a turn waits for its next node. A run that is cancelled between two nodes never says so."""


@dataclass
class _Waiting:
    passage: Passage
    timer: asyncio.TimerHandle


class ServedSteps:
    def __init__(
        self, load: Callable[[], Agent], user: str | None = None, groups: Sequence[str] = ()
    ) -> None:
        self._load = load
        self._user, self._groups = user, tuple(groups)
        self._loading = threading.Lock()
        self._loaded: Agent | None = None
        self._waiting: dict[tuple[str, str | None], _Waiting] = {}
        """Turns between two nodes, by session and run."""
        self._closing: set[asyncio.Task[None]] = set()

    @property
    def _agent(self) -> Agent:
        with self._loading:
            self._loaded = self._loaded or self._load()
            return self._loaded

    async def step(self, state: State, values: ThreadValues, config: RunnableConfig) -> Command[Any]:
        try:
            caller = caller_of(config)
            if caller.user is None:
                caller = caller._replace(user=self._user, groups=caller.groups or self._groups)
            command = await self._route(state, values, caller)
        except InputError as error:
            # The server tells its client the message of a few built-in exceptions only.
            raise ValueError(str(error)) from error
        if command.update:
            command.update["turn"]["run"] = caller.run
        return command

    async def _route(self, state: State, values: ThreadValues, caller: Caller) -> Command[Any]:
        if waiting := self._waiting.pop((caller.session, caller.run), None):
            waiting.timer.cancel()
            return await self._advance(waiting.passage, caller)
        # The run enters here: with new input, a resume, a fork or edited values, or after a crash.
        agent = self._loaded or await asyncio.to_thread(lambda: self._agent)
        if state is State.PLAN_TURN:
            return await self._begin(agent, values, caller)
        turn = await agent.store.aread(_turn_shown, values.get("turn") or {}, caller.session)
        if turn and state is State.AWAIT_APPROVAL:
            return await self._await_approval(agent, turn, values["turn"], caller)
        if turn and (turn.at or _is_own(values["turn"], caller)):
            return await self._report(agent, turn.id)
        return Command(goto=State.PLAN_TURN.value)

    async def _begin(self, agent: Agent, values: ThreadValues, caller: Caller) -> Command[Any]:
        message, files = question_of(values)
        options = TurnOptions(
            session=caller.session, user=caller.user, groups=caller.groups, attachments=files
        )
        turn, data = await new_turn(agent.runtime, str(message.text), options, agent.locale)
        if await agent.store.aread(_has_unseen_effects, values.get("turn") or {}, caller.session):
            turn = turn.but(request=turn.request.but(ask_first=True))
        if caller.run:
            name, begun = await agent.store.aread(turn_of_run, caller.session, caller.run)
            if begun:
                return await self._report(agent, name)
            turn = turn.but(id=name)
        try:
            passage = await self._admit(agent, lambda admission: admission.begin(turn, data))
        except SessionBusy:
            paused = await agent.store.aread(_paused_turn, caller.session)
            if not paused:
                raise
            # New input is never consent: it is dropped, and the same approvals are asked for again.
            update = update_of(paused) | {"messages": [RemoveMessage(id=str(message.id))]}
            return Command(update=update, goto=State.AWAIT_APPROVAL.value)
        return await self._advance(passage, caller)

    async def _await_approval(
        self, agent: Agent, turn: TurnState, view: dict[str, Any], caller: Caller
    ) -> Command[Any]:
        # A resume answers what this checkpoint asked, though the turn may have moved on since.
        asked = [approval for approval in turn.approvals if approval.id in view.get("pending", ())]
        # From the turn's second pause on, a decision that names nothing may be a retry of an earlier one.
        paused_before = asked[:1] != list(turn.approvals[:1])
        try:
            value = interrupt(interrupt_value(asked, view.get("problem")) | {"needs_id": paused_before})
        except GraphInterrupt:
            if asked and asked == list(turn.pending):
                raise
            if turn.at or _is_own(view, caller):
                return await self._report(agent, turn.id)
            return Command(goto=State.PLAN_TURN.value)
        if _is_own(view, caller):
            # This run asked, so the decisions that it came with were meant for earlier approvals.
            return await self._report(agent, turn.id)
        needs_ids = paused_before and not names_this_pause(get_config())
        try:
            answers, reason = read_resume(value, asked, needs_ids=needs_ids)
            passage = await self._admit(agent, lambda to: to.resume(turn.id, answers, caller.user, reason))
        except AlreadyDecided:
            return await self._report(agent, turn.id)
        except (InputError, NotFound) as error:
            return Command(update={"turn": view | {"problem": str(error)}}, goto=State.AWAIT_APPROVAL.value)
        return await self._advance(passage, caller)

    async def _admit(self, agent: Agent, admit: Callable[[Admission], Awaitable[Passage]]) -> Passage:
        await agent.runtime.supervisor.enter_turn()
        try:
            passage = await admit(await agent.runtime.admission())
        except BaseException:
            agent.runtime.supervisor.leave_turn()
            raise
        # The interrupt is raised above, where the session is not held.
        passage.run.wait = lambda _: None
        return passage

    async def _report(self, agent: Agent, turn_id: str) -> Command[Any]:
        """Follow a turn that another run carries, or carried, to its pause or end."""
        turn = await (await agent.runtime.admission()).follow(turn_id)
        if may_start_over(turn):
            return Command(goto=State.PLAN_TURN.value)
        return Command(update=update_of(turn), goto=node_name(turn.at))

    async def _advance(self, passage: Passage, caller: Caller) -> Command[Any]:
        task = asyncio.create_task(self._step(passage))
        try:
            turn = await asyncio.shield(task)
        except asyncio.CancelledError:
            passage.run.world.hold.cancellation.set()
            await asyncio.wait([task])
            if not task.cancelled() and not task.exception() and not _is_at_rest(passage.turn):
                await asyncio.shield(self._close_soon(passage))
            raise
        if not _is_at_rest(turn):
            key = caller.session, caller.run
            timer = asyncio.get_running_loop().call_later(
                _IDLE_SECONDS, lambda: self._close_soon(self._waiting.pop(key).passage)
            )
            self._waiting[key] = _Waiting(passage, timer)
        return Command(update=update_of(turn), goto=node_name(turn.at))

    async def _step(self, passage: Passage, halt: Halt | None = None) -> TurnState:
        """One step, or with `halt` all that remain. A turn that comes to rest is committed and let go."""
        runtime = self._agent.runtime
        engine = (await runtime.admission()).engine
        try:
            await (engine.wind_down(passage, halt) if halt else passage.advance())
        except BaseException:
            engine.abandon(passage)
            runtime.supervisor.leave_turn()
            raise
        if _is_at_rest(passage.turn):
            try:
                await engine.settle(passage)
            finally:
                runtime.supervisor.leave_turn()
        return passage.turn

    def _close_soon(self, passage: Passage) -> asyncio.Task[Any]:
        task: asyncio.Task[Any] = asyncio.create_task(
            self._step(passage, Halt(error=TurnError.of(cancelled())))
        )
        self._closing.add(task)
        task.add_done_callback(self._closing.discard)
        return task


def _is_own(view: dict[str, Any], caller: Caller) -> bool:
    """Whether this very run wrote the view."""
    return caller.run is not None and view.get("run") == caller.run


def _is_at_rest(turn: TurnState) -> bool:
    return turn.at in (None, State.AWAIT_APPROVAL)


def _turn_shown(tx: Tx, view: dict[str, Any], session: str) -> TurnState | None:
    """The turn that the thread's values name, if it is really this session's."""
    row = turns.find(tx, str(view.get("id")))
    return turns.state(tx, row.id) if row and row.session == session else None


def _has_unseen_effects(tx: Tx, view: dict[str, Any], session: str) -> bool:
    """Whether the session has done more than the thread's values show, as it has at a fork."""
    row = turns.find(tx, str(view.get("id")))
    since = row.started_at if row and row.session == session else 0.0
    return ledger.any_since(tx, session, math.nextafter(since, math.inf) if view.get("outcome") else since)


def _paused_turn(tx: Tx, session: str) -> TurnState | None:
    row = sessions.get(tx, session)
    return turns.state(tx, row.open_turn) if row.open_turn and not row.holder else None
