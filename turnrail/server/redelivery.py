"""Requests that come twice: a server delivers a dead worker's run again, and a client retries a resume.

The first must not become a second turn, nor the second answer an approval that nobody has seen.
"""

import hashlib
import itertools
from base64 import b32encode

from langchain_core.runnables import RunnableConfig
from langgraph.types import Interrupt

from turnrail.core.states import Outcome
from turnrail.core.turn import TurnState
from turnrail.store import turns
from turnrail.store.database import Tx

_RESUME_MAP = "__pregel_resume_map"
"""LangGraph has no public way to it. Were it renamed, such resumes would be refused, not let through."""


def may_start_over(turn: TurnState) -> bool:
    """Its worker died before it had changed anything or asked anybody."""
    died = turn.error is not None and turn.error.code == "worker_died"
    return died and turn.outcome is Outcome.FAILED and not turn.approvals


def turn_of_run(tx: Tx, session: str, run: str) -> tuple[str, bool]:
    """The id of the run's turn, and whether an earlier delivery has begun it."""
    for attempt in itertools.count():
        digest = hashlib.sha256(repr((session, run, attempt)).encode()).digest()
        name = b32encode(digest).decode()[:12].lower()
        row = turns.find(tx, name)
        if row is None or (row.session == session and not may_start_over(turns.state(tx, name))):
            break
    return name, row is not None


def names_this_pause(config: RunnableConfig) -> bool:
    """Whether the run names this node's interrupt by its id or, as Studio does, by its checkpoint."""
    configurable = config["configurable"]
    interrupt = Interrupt.from_ns(None, configurable["checkpoint_ns"])
    by_id = interrupt.id in configurable.get(_RESUME_MAP, ())
    return by_id or config["metadata"].get("checkpoint_id") == configurable["checkpoint_map"][""]
