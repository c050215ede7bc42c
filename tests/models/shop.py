"""Two tools, and one real turn against a scripted server."""

from dataclasses import dataclass

from turnrail import Agent, tool
from turnrail.core.messages import Message, ModelRequest, Prompt
from turnrail.testing import ScriptedServer, call, chunk, sse

QUESTION = "Where is my order B-2207, the one with the blue teapot?"
ANSWER = "It has shipped."
FIND = call("find_order", order_id="B-2207")


@tool(effect="read_only")
def find_order(order_id: str) -> dict:
    """Find an order."""
    return {"order_id": order_id, "status": "shipped"}


@tool(effect="read_only")
def book_room(
    room: str, seats: int = 1, video: bool = False, guests: list[str] | None = None, extra: dict | None = None
) -> str:
    """Book a room."""
    return "booked"


SPECS = (find_order.spec, book_room.spec)


def request(text=QUESTION, *, tools=SPECS, history=(), files=None, attachments=(), **prompt):
    prompt.setdefault("messages", (Message(role="user", text=text, attachments=attachments),))
    return ModelRequest(Prompt(**prompt), history, tools, files or {})


def dripped(text, finish="stop"):
    """One character in each network write."""
    steps = [step for character in text for step in (chunk(content=character), 0)]
    return sse(*steps, chunk(finish), "[DONE]")


def fragment(arguments="", name=None, **fields):
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return chunk(tool_calls=[{"function": function, **fields}])


@dataclass
class Played:
    turn: object
    drafts: str
    requests: list
    """Those of the last turn only."""
    model: object

    @property
    def calls(self):
        return [(each.tool, each.args) for each in self.turn.calls if each.status == "ok"]


async def play(store, *replies, earlier=0, model=None, **run):
    """A turn that gets `replies`, after `earlier` long turns in its session."""
    with ScriptedServer(*["Noted."] * earlier, *replies) as server:
        endpoint = server.model(**model or {})
        async with Agent(endpoint, tools=[find_order, book_room], store=str(store)) as agent:
            for number in range(earlier):
                await agent.arun(f"Note {number}: " + "we sell tea and pots by mail. " * 260, session="s")
            events = [event async for event in agent.astream(QUESTION, session="s", **run)]
        server.assert_finished()
    drafts = "".join(event.text for event in events if event.type == "draft")
    return Played(events[-1].turn, drafts, server.requests[earlier:], endpoint)
