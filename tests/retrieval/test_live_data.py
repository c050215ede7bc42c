import datetime
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest

from turnrail import Agent, ToolContext
from turnrail.core.calls import Call
from turnrail.core.errors import ConfigError
from turnrail.core.evidence import Fact
from turnrail.retrieval.live_data import LiveData
from turnrail.testing import ScriptedModel, call
from turnrail.tools.builtins.local_data import local_data_tool
from turnrail.tools.running import run_tool

MINE = "SELECT id, total FROM orders WHERE owner = :user AND id = :order_id AND id NOT LIKE '%:x' -- :y"


def connect(database):
    if "://" not in database:
        return sqlite3.connect(database, isolation_level=None)
    import psycopg

    return psycopg.connect(database, autocommit=True)


@pytest.fixture
def orders(store):
    """Makes live data on a database of either kind."""
    with closing(connect(store)) as connection:
        connection.execute("CREATE TABLE orders (id TEXT, owner TEXT, total NUMERIC)")
        connection.execute("INSERT INTO orders VALUES ('A-17', 'ann', 42.5), ('B-2', 'bob', 99)")
    return lambda sql, **options: LiveData(sql=sql, database=store, description="Orders.", **options)


async def fetch(data, user="ann", groups=(), **args):
    asked = Call(id="c", tool=data.name, args=args)
    return await run_tool(local_data_tool(data), asked, ToolContext(user=user, groups=groups))


async def test_parameters_are_bound_and_the_user_is_the_hosts_to_set(orders):
    data = orders(MINE, subject="id", facts=[Fact(name="total", unit="USD")])
    assert list(local_data_tool(data).spec.parameters["properties"]) == ["order_id"]
    facts = (await fetch(data, order_id="A-17")).facts
    assert [(f.name, f.value, f.unit, f.subject) for f in facts] == [
        ("id", "A-17", None, "A-17"),
        ("total", 42.5, "USD", "A-17"),
    ]
    assert (await fetch(data, order_id="B-2")).result == []
    assert (await fetch(data, order_id="x' OR '1'='1")).result == []
    assert "user=" in (await fetch(data, user=None, order_id="A-17")).error


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders RETURNING id",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "VACUUM INTO 'copy.db'",
    ],
)
async def test_sql_cannot_write(orders, sql, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "only reads" in (await fetch(orders(sql))).error
    assert (await fetch(orders("SELECT count(*) AS n FROM orders"))).result == [{"n": 2}]
    assert not (tmp_path / "copy.db").exists()


async def test_rows_time_and_groups_are_limited(orders):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    some = await fetch(orders(endless.format("i"), max_rows=2))
    assert (some.result, some.trimmed) == ([{"i": 1}, {"i": 2}], True)
    assert (await fetch(orders(endless.format("max(i)"), timeout=0.1))).status in ("timed_out", "failed")
    closed = orders(
        "SELECT id FROM orders WHERE total > :least", parameters={"least": int}, groups=["finance"]
    )
    assert (await fetch(closed, least=50)).status == "failed"
    assert (await fetch(closed, groups=("finance",), least=50)).result == [{"id": "B-2"}]


async def test_a_function_gives_typed_facts():
    async def stock(sku: str, context: ToolContext):
        """Stock of an article."""
        return [
            {"price": Decimal("9.90"), "due": datetime.date(2027, 1, 5), "for": context.user},
            Fact(name="n", maximum=5),
        ]

    facts = {f.name: (f.value, f.kind) for f in (await fetch(LiveData(stock), sku="A")).facts}
    assert facts == {
        "n": (None, None),
        "price": (9.9, "number"),
        "due": ("2027-01-05", "date"),
        "for": ("ann", None),
    }


def test_facts_are_audited_and_kept_for_the_next_question(orders, tmp_path):
    data = orders(MINE, subject="id", facts=[Fact(name="total", unit="USD", required=True)])
    lookup = call("local_data_summary", order_id="A-17")
    model = ScriptedModel(lookup, "Order A-17 comes to $45.", "Order A-17 comes to $42.50.", "It was $42.50.")
    with Agent(model, tools=[data], store=str(tmp_path / "turns.db")) as agent:
        first = agent.run("What is my total?", session="s", user="ann")
        assert first.answer == "Order A-17 comes to $42.50."
        assert agent.turn(first.id).calls[0].facts[1].value == 42.5
        assert agent.run("Say that again", session="s", user="ann").outcome == "committed"
    assert any("42.5" in message.text for message in model.requests[-1].history if message.role == "tool")


def test_a_wrong_declaration_is_refused_at_once(orders, tmp_path):
    with pytest.raises(ConfigError, match="no :user for the model"):
        orders(MINE, parameters={"user": str})
    with pytest.raises(ConfigError, match="no database"):
        LiveData(sql="SELECT 1", database=tmp_path / "absent.db", description="x")
    with pytest.raises(ConfigError, match="takes a function"):
        LiveData("SELECT 1")


@pytest.mark.parametrize("mistake", [{"subject": "order"}, {"facts": [Fact(name="order", required=True)]}])
async def test_a_column_that_the_query_lacks_is_not_silently_unchecked(orders, mistake):
    assert (
        "no column 'order', only id, total" in (await fetch(orders(MINE, **mistake), order_id="A-17")).error
    )
