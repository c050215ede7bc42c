import queue
import sys

import pytest

from tests.desk import LOOKUP
from turnrail import ConfigError


def test_events_come_as_they_happen(desk):
    events, seen_by_the_model = [], []

    def answer(request):
        seen_by_the_model.append((events[-1].type, events[-1].span.name))
        return "Shipped."

    turn = desk.agent(LOOKUP, answer, observers=[events.append]).run(
        "Where is A-17?", session="ann@example.org"
    )
    assert seen_by_the_model == [("span_started", "call_model")]
    for kind in ("span_started", "span_ended"):
        assert sorted(e.span.id for e in events if e.type == kind) == [span.id for span in turn.trace.spans]
    assert {(event.turn, event.session) for event in events} == {(turn.id, "(redacted-email-a)")}
    assert (events[-1].type, events[-1].outcome, events[-1].report) == ("turn_ended", "committed", turn.trace)
    assert events[0].report is None


def test_a_broken_observer_is_logged_once_and_stops_nothing(desk, caplog):
    def broken(event):
        raise RuntimeError("password=hunter22")

    events = []
    turn = desk.agent("Hello.", observers=[broken, lambda event: sys.exit(), events.append]).run("Hi")
    assert (turn.outcome, events[-1].type) == ("committed", "turn_ended")
    assert len(caplog.records) == 2
    assert "password=(redacted-password-a)" in caplog.text


def test_an_async_observer_is_awaited(desk):
    ended = queue.Queue()

    async def observer(event):
        if event.type == "turn_ended":
            ended.put(event.turn)

    turn = desk.agent("Hello.", observers=[observer]).run("Hi")
    assert ended.get(timeout=60) == turn.id


def test_what_is_no_function_is_refused(desk):
    with pytest.raises(ConfigError, match="observers= takes functions"):
        desk.agent("Hello.", observers=["log"]).run("Hi")
