"""Trying a past turn again, live, from one of its checkpoints."""

import time

from turnrail.agent.agent import Agent
from turnrail.agent.turn import Turn
from turnrail.agent.turns import carry
from turnrail.core.background import wait
from turnrail.core.ids import new_id
from turnrail.core.messages import Usage
from turnrail.core.states import State
from turnrail.core.turn import TurnState
from turnrail.evals.replay import Source, as_bundle, checkpoint
from turnrail.graph.admission import Admission
from turnrail.graph.passage import Passage
from turnrail.nodes.run import Emit
from turnrail.store import blobs, sessions
from turnrail.trace.bundle import Bundle

_ENTRIES = (
    State.PLAN_TURN,
    State.GATHER_EVIDENCE,
    State.BUILD_PROMPT,
    State.AUDIT_ANSWER,
    State.REGENERATE_FROM_EVIDENCE,
)
"""Where a fork can begin. Any other state holds a prompt or a permission that belongs to the old turn."""


def fork(agent: Agent, source: Source, *, start: int = 0) -> Turn:
    """Run a new turn on this agent, in a copy of the old turn's session. Every side effect asks again."""
    return wait(_fork(agent, source, start))


async def _fork(agent: Agent, source: Source, start: int) -> Turn:
    bundle = as_bundle(source)
    recording = bundle.recording
    old = await _entry(source if isinstance(source, Turn) else bundle, start or len(recording.origin.steps))
    session = recording.session.but(id=new_id(12))
    request = old.request.but(session=session.id, ask_first=True)
    fresh = old.but(id=new_id(12), request=request, started_at=time.time(), usage=Usage())

    async def admit(admission: Admission, emit: Emit | None) -> Passage:
        kit, turn = admission.kit, fresh
        if turn.plan:
            turn = turn.but(
                plan=turn.plan.within(kit.setup.specs).but(capabilities=kit.parts.model.capabilities)
            )
        attached = (request.attachments, *(exchange.attachments for exchange in session.exchanges))
        files = await agent.store.aread(blobs.files, {file.sha256 for each in attached for file in each})
        await agent.store.awrite(sessions.seed, session)
        passage = await admission.begin(turn, files, emit)
        passage.run.tape.rare("origin", TurnState, turn)
        return passage

    return await carry(agent.runtime, fresh.id, admit, fresh=True)


async def _entry(source: Turn | Bundle, step: int) -> TurnState:
    state = await checkpoint(source, step)
    while state.at not in _ENTRIES:
        state = await checkpoint(source, len(state.steps) - 1)
    return state
