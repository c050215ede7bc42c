import pytest
from statemachine.exceptions import TransitionNotAllowed

from turnrail import Agent, ModelUnavailable
from turnrail.graph.lifecycle import Lifecycle
from turnrail.testing import ScriptedModel


class Staged(ScriptedModel):
    """Notes the lifecycle's state at each stage of its own life."""

    lacks = None
    broken = False

    def missing(self):
        return self.lacks

    async def download(self):
        self.seen.append(self.agent.lifecycle)
        self.lacks = None

    async def start(self):
        self.seen.append(self.agent.lifecycle)
        if self.broken:
            raise ModelUnavailable("No answer.")

    async def stop(self):
        self.seen.append(self.agent.lifecycle)


@pytest.fixture
def model():
    model = Staged("Hello.")
    model.seen, model.agent = [], Agent(model, store=":memory:")
    return model


def test_missing_weights_are_downloaded_before_the_start(model):
    model.lacks = "weights"
    assert "download" in model.agent.runtime.supervisor.inspect()
    assert (model.agent.lifecycle, model.seen) == ("missing_model", [])
    with model.agent as agent:
        assert (agent.run("Hi").answer, agent.lifecycle) == ("Hello.", "ready")
    assert model.seen == ["downloading", "starting", "stopping"]


def test_no_turn_starts_without_a_runtime(model):
    model.lacks = "runtime"
    with pytest.raises(ModelUnavailable, match="xllamacpp"):
        model.agent.run("Hi")
    assert (model.agent.lifecycle, model.requests) == ("missing_runtime", [])


def test_a_failed_health_check_is_tried_again_by_the_next_turn(model):
    model.broken = True
    with pytest.raises(ModelUnavailable):
        model.agent.run("Hi")
    assert model.agent.lifecycle == "error"
    model.broken = False
    assert model.agent.run("Hi").answer == "Hello."


def test_an_illegal_move_raises():
    with pytest.raises(TransitionNotAllowed):
        Lifecycle().begin_turns()
