import pytest
from pydantic import BaseModel

from tests.prompts.building import PROMPTS
from turnrail.core.errors import UNREADABLE_REPLY, Fault
from turnrail.core.messages import ModelRequest, Reply
from turnrail.prompts.asking import Asker
from turnrail.testing import ScriptedModel

INPUTS = {"lines": ["User: hello"], "words": 9}


class Count(BaseModel):
    count: int
    note: str = ""


def asker_for(*replies):
    model = ScriptedModel(*replies)
    return Asker(lambda prompt: model.complete(ModelRequest(prompt)), PROMPTS, "en"), model


@pytest.mark.parametrize(
    "reply",
    ['{"count": 2}', '```json\n{"count": 2}\n```', 'Here:\n```\n{"count": 2, "note": "```"}\n```\nDone.'],
)
async def test_json_is_read_bare_or_in_a_fence(reply):
    asker, model = asker_for(reply)
    assert (await asker("history_summary", INPUTS, Count)).count == 2
    (request,) = model.requests
    assert request.prompt.shape == Count.model_json_schema()
    assert '"required":["count"]' in request.prompt.system


async def test_an_unreadable_reply_is_asked_for_again_with_the_reason():
    asker, model = asker_for('{"count": "many"}', '{"count": 3}')
    assert (await asker("history_summary", INPUTS, Count)).count == 3
    assert "/count" in model.requests[1].prompt.messages[-1].text


@pytest.mark.parametrize(
    "reply", ["The count is 2.", 'I would say {"count": 2}.', '```json\n{"count": 2', ""]
)
async def test_prose_twice_is_a_fault_of_the_model(reply):
    asker, model = asker_for(reply, reply)
    with pytest.raises(Fault) as caught:
        await asker("history_summary", INPUTS, Count)
    assert (caught.value.code, caught.value.actor) == (UNREADABLE_REPLY, "llm")
    model.assert_finished()


async def test_a_reply_that_spent_its_allowance_on_reasoning_is_asked_for_without_one():
    asker, model = asker_for(Reply(reasoning="Hm.", truncated=True), "A greeting.")
    assert await asker.text("history_summary", INPUTS) == "A greeting."
    assert [request.prompt.max_tokens for request in model.requests] == [1024, None]
