import pytest
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableLambda
from langchain_openai import ChatOpenAI
from langgraph.graph import MessagesState, StateGraph

from tests.models.overflows import OVERFLOWS, error
from tests.models.shop import ANSWER, FIND, QUESTION, find_order, fragment, request
from tests.models.written import WRITTEN
from turnrail import Agent, Auditor
from turnrail.core.errors import Fault
from turnrail.models import callbacks
from turnrail.models.resolve import resolve_model
from turnrail.testing import chunk, sse

KEY = "sk-test-4f9a8b7c6d5e4f3a2b1c"


def stock(server):
    return ChatOpenAI(model="scripted", base_url=server.url, api_key=KEY, stream_usage=True, max_retries=0)


class Thinker(BaseChatModel):
    """Does not stream, and signs its reasoning."""

    seen: list = []
    _llm_type = "thinker"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.seen.append(messages)
        thinking = {"type": "thinking", "thinking": "Look it up.", "signature": "c2ln"}
        asking = AIMessage([thinking], tool_calls=[{"id": "toolu_1", "name": FIND.tool, "args": FIND.args}])
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(ANSWER) if self.seen[1:] else asking)]
        )


class Listening(BaseCallbackHandler):
    def __init__(self):
        self.heard = []

    def on_chat_model_start(self, serialized, messages, *, tags, **_):
        self.heard.append((messages[0][-1].content, "nostream" in tags))

    def on_llm_end(self, response, **_):
        self.heard.append(response.generations[0][0].message)

    def on_llm_error(self, error, **_):
        self.heard.append(error)


async def turn_of(chat, tmp_path, **options):
    async with Agent(
        chat, tools=[find_order], store=str(tmp_path / "db"), auditor=Auditor(claims="lexical")
    ) as agent:
        return await agent.arun(QUESTION, **options)


async def test_a_langchain_model_runs_a_turn_with_what_was_bound_to_it(serve, tmp_path):
    server = serve(FIND, ANSWER)
    turn = await turn_of(stock(server).bind(seed=7), tmp_path, require=["find_order"])
    assert (turn.answer, turn.calls[0].args, turn.usage.model_calls) == (ANSWER, FIND.args, 2)
    assert turn.usage.input_tokens
    assert (server.requests[0]["tool_choice"]["function"]["name"], server.requests[0]["seed"]) == (
        FIND.tool,
        7,
    )


async def test_a_prompts_reply_limit_is_passed_on(serve):
    server = serve("Hi.")
    await resolve_model(stock(server)).complete(request(max_tokens=50))
    assert server.requests[0]["max_completion_tokens"] == 50


async def test_one_without_tools_is_prompted_and_normalised(tmp_path):
    turn = await turn_of(
        FakeListChatModel(responses=[f"<think>Hm.</think>{WRITTEN['Hermes'][0]}", ANSWER]), tmp_path
    )
    assert (turn.answer, turn.calls[0].args, turn.reasoning) == (ANSWER, FIND.args, "Hm.")


async def test_signed_reasoning_goes_back_to_its_provider(tmp_path):
    chat = Thinker()
    assert (await turn_of(chat, tmp_path)).answer == ANSWER
    assert chat.seen[1][-2].content[0]["signature"] == "c2ln"


def test_its_key_is_secret_and_an_unknown_address_counts_as_remote(serve):
    model = resolve_model(stock(serve()))
    assert (model.secrets, model.capabilities.remote) == ((KEY,), False)
    assert resolve_model(Thinker()).capabilities.remote


async def test_arguments_that_langchain_would_repair_never_run(serve):
    cut = sse(fragment('{"order_id":"B-22', FIND.tool, index=0, id="a"), chunk("tool_calls"), "[DONE]")
    reply = await resolve_model(stock(serve(cut))).complete(request())
    assert (reply.calls, reply.truncated) == ((), True)


@pytest.mark.parametrize(
    ("response", "code", "window"),
    [
        *((OVERFLOWS[name][0], "context_overflow", 4096) for name in ("OpenAI", "llama.cpp", "SGLang")),
        (error(f"Bad key {KEY}", 401), "model_unauthorized", None),
        (sse(chunk(role="assistant", content="So")), "stream_broken", None),
    ],
)
async def test_its_errors_get_the_same_codes(serve, response, code, window):
    with pytest.raises(Fault) as raised:
        await resolve_model(stock(serve(response))).complete(request())
    assert (raised.value.code, raised.value.window) == (code, window)
    assert KEY not in raised.value.message


async def test_handlers_see_each_calls_messages_and_its_reply_or_fault(serve):
    handler = Listening()
    model = serve(FIND, error("No.")).model(callbacks=[handler])
    await model.complete(request())
    with pytest.raises(Fault) as raised:
        await model.complete(request())
    asked, reply, _, fault = handler.heard
    assert (asked, reply.tool_calls[0]["args"], fault) == ((QUESTION, True), FIND.args, raised.value)


async def test_handlers_of_the_surrounding_run_see_a_turns_calls(serve, tmp_path):
    handler, model = Listening(), serve(FIND, ANSWER).model()

    async def ask(_):
        return await turn_of(model, tmp_path)

    with get_usage_metadata_callback() as counter:
        turn = await RunnableLambda(ask).ainvoke(None, {"callbacks": [handler]})
    assert handler.heard[-1].content == ANSWER
    assert counter.usage_metadata["scripted"]["total_tokens"] == turn.usage.total_tokens


@pytest.mark.parametrize("kind", ["endpoint", "watched endpoint", "adapter"])
async def test_drafts_stay_out_of_a_graphs_messages_stream(serve, kind):
    server = serve("A draft.")
    handlers = [Listening()] if kind == "watched endpoint" else []
    model = resolve_model(stock(server) if kind == "adapter" else server.model(callbacks=handlers))

    async def node(state):
        assert not callbacks.is_watched()
        await model.complete(request())
        return {"messages": [AIMessage("Committed.")]}

    graph = StateGraph(MessagesState).add_node(node).set_entry_point("node").compile()
    streamed = [
        message.content async for message, _ in graph.astream({"messages": []}, stream_mode="messages")
    ]
    assert streamed == ["Committed."]
