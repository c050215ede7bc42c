import pytest

from tests.tools.rig import Site
from turnrail import Agent, Auditor
from turnrail.testing import ScriptedModel


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Site() as serving:
        yield serving


@pytest.fixture
def agent_with(tmp_path):
    """Makes agents that play the given replies. Each has its scripted model as `.script`."""
    made = []

    def make(tools, *replies, **options):
        model = options.pop("model", None) or ScriptedModel(*replies)
        agent = Agent(
            model, tools=tools, store=tmp_path / "agent.db", auditor=Auditor(claims="off"), **options
        )
        agent.script = model
        made.append(agent)
        return agent

    yield make
    for agent in made:
        agent.close()
