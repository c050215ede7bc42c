"""The support desk of a small tea shop: a handbook, an order lookup, and refunds that need approval."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from turnrail import Agent, Knowledge, ToolContext, ToolError, tool

HERE = Path(__file__).parent

SCHEMA = """
CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, item TEXT, cents INTEGER, status TEXT);
CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, order_id TEXT UNIQUE, cents INTEGER);
INSERT OR IGNORE INTO orders VALUES
    ('A-1001', 'cast-iron teapot', 3400, 'delivered'),
    ('A-1002', 'sencha, 250 g', 1850, 'shipped'),
    ('A-1003', 'gooseneck kettle', 7900, 'delivered');
"""


@contextmanager
def database() -> Iterator[sqlite3.Connection]:
    """One transaction on orders.db, which is created on first use."""
    with closing(sqlite3.connect(HERE / "orders.db")) as db:
        db.executescript(SCHEMA)
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield db


def order_number(text: str) -> str:
    # A small model makes up a number when the customer gave none. Such a call never reaches an approver.
    if not re.fullmatch(r"A-\d{4}", text.upper()):
        raise ValueError("ask the customer for the order number")
    return text.upper()


OrderId = Annotated[
    str, AfterValidator(order_number), Field(description="The order number given by the customer.")
]


def find_order(db: sqlite3.Connection, order_id: str) -> tuple[str, int, str]:
    row = db.execute("SELECT item, cents, status FROM orders WHERE id = ?", (order_id,)).fetchone()
    if row is None:
        raise ToolError(f"There is no order {order_id}.")
    return row


@tool(effect="read_only")
def look_up_order(order_id: OrderId) -> dict:
    """Get the status, item and price of one order, by its order number."""
    with database() as db:
        item, cents, status = find_order(db, order_id)
    return {"order": order_id, "item": item, "price": f"${cents / 100:.2f}", "status": status}


@tool(effect="mutating", risk="high", timeout=10)
def refund_order(order_id: OrderId, context: ToolContext) -> dict:
    """Refund one order in full, by its order number."""
    key = context.idempotency_key
    with database() as db:
        _, cents, _ = find_order(db, order_id)
        earlier = db.execute("SELECT key FROM refunds WHERE order_id = ?", (order_id,)).fetchone()
        if earlier is None:
            db.execute("INSERT INTO refunds VALUES (?, ?, ?)", (key, order_id, cents))
            db.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", (order_id,))
        elif earlier[0] != key:  # the same key is the same call again, and gets the same result
            raise ToolError(f"Order {order_id} was refunded before.")
    return {"order": order_id, "status": "refunded", "amount": f"${cents / 100:.2f}"}


agent = Agent(
    instructions="You are the support desk of Fernhill Tea, an online shop. Answer in one or two sentences.",
    tools=[look_up_order, refund_order],
    knowledge=Knowledge(HERE / "handbook"),
    store=HERE / "turnrail.db",
)
