"""What the server serves: each agent, and a bare graph of one node as the floor."""

import time

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from benchmarks.features import agents
from turnrail.server import serve


async def answer(values: MessagesState) -> dict:
    """It calls no model. The answer is the time at which the node ran."""
    if values["messages"][-1].content == "Refund":
        interrupt("Approve?")
    return {"messages": [("ai", str(time.time()))]}


bare = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
plain = serve(agents.plain)
few_tools = serve(agents.few_tools)
many_tools = serve(agents.many_tools)
large_result = serve(agents.large_result)
documents = serve(agents.documents)
refunds = serve(agents.refunds)
full_store = serve(agents.full_store)
