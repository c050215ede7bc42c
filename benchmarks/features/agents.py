"""One agent for each large input. The benchmark, the command line and the server all load them from here."""

import os

from turnrail import Agent, Auditor, Knowledge, Model, tool

MODEL_URL = "FEATURES_MODEL_URL"
"""The variable that names the scripted server. Files are in the working folder."""


def _agent(store: str = "agent.db", **parts) -> Agent:
    model = Model("scripted", base_url=os.environ[MODEL_URL])
    return Agent(model, auditor=Auditor(claims="lexical"), store=store, **parts)


def finders(count: int) -> list:
    def find(name: str, limit: int = 10) -> dict:
        """Find records by name."""
        return {"name": name, "found": limit}

    return [tool(find, name=f"find_{number}", effect="read_only") for number in range(count)]


def plain() -> Agent:
    return _agent()


def few_tools() -> Agent:
    return _agent(tools=finders(2))


def many_tools() -> Agent:
    return _agent(tools=finders(200))


def large_result() -> Agent:
    rows = [{"id": f"A-{number}", "total": number / 4, "note": "packed " * 8} for number in range(50_000)]

    @tool(effect="read_only")
    def orders() -> list:
        """List the orders."""
        return rows

    return _agent(tools=[orders])


def documents() -> Agent:
    return _agent(knowledge=Knowledge("500.pdf", index="index-500"))


def refunds() -> Agent:
    @tool(effect="mutating")
    def refund(order_id: str) -> str:
        """Refund an order."""
        return "refunded"

    return _agent(tools=[refund])


def full_store() -> Agent:
    return _agent("full.db")
