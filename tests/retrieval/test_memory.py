from contextlib import closing

import pytest

from turnrail import Agent
from turnrail.core.errors import InputError
from turnrail.retrieval import memory as limits
from turnrail.retrieval.memory import StoredMemory
from turnrail.store import Store
from turnrail.testing import ScriptedModel, call

WRITE = call("memory_write", key="diet", text="Eats no peanuts")


@pytest.fixture
def memory(store):
    with closing(Store(store)) as opened:
        yield StoredMemory(opened)


def last_prompt(model):
    prompt = model.requests[-1].prompt
    return prompt.system + "".join(message.text for message in prompt.messages)


def test_a_memory_follows_its_user_across_sessions_until_it_is_forgotten(store):
    forget = call("memory_forget", key="diet")
    model = ScriptedModel(WRITE, "Noted.", "Sure.", forget, "Sorry.", forget, "Done.", "Sure.")
    with Agent(model, memory=True, store=store) as agent:

        def approved(turn):
            return agent.resume(turn.id, {turn.pending[0].id: "approve"}).calls[0].status

        assert agent.run("Remember that", user="ann").calls[0].status == "ok"
        agent.run("Suggest a dinner", user="ann")
        assert "peanuts" in last_prompt(model)
        assert approved(agent.run("Forget my diet", user="bob")) == "failed"
        assert "peanuts" not in last_prompt(model)
        assert approved(agent.run("Forget my diet", user="ann")) == "ok"
        agent.run("diet, peanuts", user="ann")
        assert "Eats no" not in last_prompt(model)


def test_with_no_user_the_tools_fail_and_share_nothing(store):
    model = ScriptedModel([WRITE, call("memory_get")], "Sorry.")
    with Agent(model, memory=True, store=store) as agent:
        calls = agent.run("Remember that").calls
    assert [(each.status, "user=" in each.error) for each in calls] == [("failed", True)] * 2


async def test_an_old_memory_that_matches_comes_before_newer_ones(memory):
    await memory.write("ann", "地址", "住在苏州")
    for number in range(60):
        await memory.write("ann", f"note{number}", "Something else that was said one day")
    recalled = await memory.recall("ann", "苏州天气")
    assert [each.source for each in recalled[:2]] == ["地址", "note59"]
    assert len(recalled) < 40


async def test_a_key_is_replaced_and_limits_are_named(memory, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORIES", 1)
    await memory.write("ann", "city", "Oslo")
    await memory.write("ann", "city", "Bergen")
    for key, text, words in [("pet", "cat", "forget one"), ("", "x", "key"), ("city", "x" * 1001, "1000")]:
        with pytest.raises(InputError, match=words):
            await memory.write("ann", key, text)
    assert [each.text for each in await memory.recall("ann", "")] == ["Bergen"]
