"""What holds of every turn, however the model and the approver behave."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.scenarios import Wanderer, transitions
from turnrail import Outcome, replay
from turnrail.graph.table import TRANSITIONS
from turnrail.store import sessions


async def wander(seed, count):
    wanderer, turns = Wanderer(seed, ":memory:"), []
    async with wanderer.agent as agent:
        for _ in range(count):
            wanderer.effects.clear()
            written = sum(row.length for row in agent.store.read(sessions.latest))
            turns.append(turn := await wanderer.turn())
            written = sum(row.length for row in agent.store.read(sessions.latest)) - written
            granted = [each for each in turn.approvals if each.granted_args is not None]
            assert wanderer.effects.count("refund") <= len(granted)
            assert written == (turn.outcome in ("committed", "interrupted_committed"))
            assert written or not wanderer.effects
            assert (turn.answer is None) == (turn.error is not None)
            assert "45" not in (turn.answer or "")
            assert not turn.error or turn.error.code not in ("internal_error", "engine_error")
    return turns


@settings(max_examples=8)
@given(st.integers())
def test_any_turn_keeps_the_promises_and_replays_from_its_bundle(seed):
    for turn in asyncio.run(wander(seed, 8)):
        assert replay(turn.bundle()).difference is None


async def test_every_transition_and_outcome_is_reached():
    turns = await wander(1, 500)
    assert set().union(*map(transitions, turns)) == {(source, trigger) for source, trigger, _ in TRANSITIONS}
    assert {turn.outcome for turn in turns} == set(Outcome)
