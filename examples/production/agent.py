"""A support desk that any number of workers can run, because all that it keeps is on servers."""

import os

import psycopg

from turnrail import Agent, Knowledge, Model, ToolContext, ToolError, tool

DATABASE = os.environ["DATABASE_URL"]


@tool(effect="mutating", risk="high")
def refund(order_id: str, cents: int, context: ToolContext) -> dict:
    """Refund part or all of an order."""
    # On a server, callers decide their own threads' approvals. Who may refund at all is decided here.
    if "refunds" not in context.groups:
        raise ToolError("Only members of the refunds group may refund.")
    with psycopg.connect(DATABASE, autocommit=True) as database:
        database.execute(
            "INSERT INTO refunds VALUES (%s, %s, %s, %s)",
            (context.idempotency_key, order_id, cents, context.user),
        )
    return {"order_id": order_id, "refunded_cents": cents}


agent = Agent(
    Model(
        os.environ["MODEL_NAME"], base_url=os.environ["MODEL_URL"], api_key=os.environ.get("MODEL_API_KEY")
    ),
    instructions="You help the support staff of a shop.",
    tools=[refund],
    knowledge=Knowledge(chroma=os.environ["CHROMA_URL"]),
    store=DATABASE,
)
