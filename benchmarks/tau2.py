"""Play the right calls of each tau2-bench retail task through the broker, on that shop's data.

Usage: python benchmarks/tau2.py DATA/tau2-retail
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from turnrail import Agent, Auditor, Limits, replay, tool
from turnrail.testing import ScriptedModel, call
from turnrail.tools.context import ToolError

ItemIds = Annotated[list[Annotated[str, Field(pattern=r"^\d{10}$")]], Field(min_length=1)]
read = tool(effect="read_only")
write = tool(effect="mutating")


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def found(table, key, what):
    if key not in table:
        raise ToolError(f"There is no {what} {key}.")
    return table[key]


class Shop:
    """The shop's tables, and tools that keep its rules on order status, items and payment."""

    def __init__(self, folder):
        self.users, self.orders, self.products = (
            {row[f"{name}_id"]: row for row in rows(folder / f"{name}s.jsonl")}
            for name in ("user", "order", "product")
        )
        self.items = {key: item for p in self.products.values() for key, item in p["variants"].items()}

    def tools(self):
        return [getattr(self, name) for name, member in vars(Shop).items() if hasattr(member, "spec")]

    @read
    def find_user_id_by_name_zip(self, first_name: str, last_name: str, zip: str):
        ids = {(*user["name"].values(), user["address"]["zip"]): key for key, user in self.users.items()}
        return found(ids, (first_name, last_name, zip), "user")

    @read
    def find_user_id_by_email(self, email: str):
        return found({user["email"]: key for key, user in self.users.items()}, email, "user")

    @read
    def get_user_details(self, user_id: str):
        return found(self.users, user_id, "user")

    @read
    def get_order_details(self, order_id: str):
        return found(self.orders, order_id, "order")

    @read
    def get_product_details(self, product_id: str):
        return found(self.products, product_id, "product")

    @read
    def get_item_details(self, item_id: str):
        return found(self.items, item_id, "item")

    @read
    def calculate(self, expression: Annotated[str, Field(pattern=r"^[\d. +-]+$")]):
        return sum(map(Decimal, re.findall(r"[+-]?[\d.]+", expression.replace(" ", ""))))

    @write
    def modify_user_address(
        self, user_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
    ):
        return self._move(found(self.users, user_id, "user"), locals())

    @write
    def modify_pending_order_address(
        self, order_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
    ):
        return self._move(self._order(order_id, "pending", "pending (items modified)"), locals())

    @write
    def cancel_pending_order(self, order_id: str, reason: Literal["no longer needed", "ordered by mistake"]):
        order = self._order(order_id, "pending")
        order.update(status="cancelled", cancel_reason=reason)
        return order

    @write
    def modify_pending_order_items(
        self, order_id: str, item_ids: ItemIds, new_item_ids: ItemIds, payment_method_id: str
    ):
        order = self._order(order_id, "pending")
        return self._swap(order, item_ids, new_item_ids, payment_method_id, "pending (items modified)")

    @write
    def exchange_delivered_order_items(
        self, order_id: str, item_ids: ItemIds, new_item_ids: ItemIds, payment_method_id: str
    ):
        order = self._order(order_id, "delivered")
        return self._swap(order, item_ids, new_item_ids, payment_method_id, "exchange requested")

    @write
    def return_delivered_order_items(self, order_id: str, item_ids: ItemIds, payment_method_id: str):
        order = self._order(order_id, "delivered")
        self._lines(order, item_ids)
        self._method(order, payment_method_id)
        order.update(status="return requested", returned=item_ids, refund_to=payment_method_id)
        return order

    @tool(effect="external_action")
    def transfer_to_human_agents(self, summary: str):
        return {"transferred": summary}

    def _order(self, order_id, *statuses):
        order = found(self.orders, order_id, "order")
        if order["status"] not in statuses:
            raise ToolError(f"Order {order_id} is {order['status']}, not {statuses[0]}.")
        return order

    def _move(self, record, fields):
        record["address"] = {name: fields[name] for name in record["address"]}
        return record

    def _lines(self, order, item_ids):
        return [found({line["item_id"]: line for line in order["items"]}, key, "line") for key in item_ids]

    def _method(self, order, method_id):
        return found(self.users[order["user_id"]]["payment_methods"], method_id, "payment method")

    def _swap(self, order, item_ids, new_item_ids, method_id, status):
        difference = 0
        for line, key in zip(self._lines(order, item_ids), new_item_ids, strict=True):
            item = found(self.products[line["product_id"]]["variants"], key, "variant")
            if not item["available"]:
                raise ToolError(f"Item {key} is not available.")
            difference = round(difference + item["price"] - line["price"], 2)
        if self._method(order, method_id).get("balance", difference) < difference:
            raise ToolError(f"The balance of {method_id} does not cover {difference}.")
        order.update(status=status, swaps=list(zip(item_ids, new_item_ids, strict=True)), due=difference)
        return order


def counted(declared, runs):
    """The same tool, noting each time that it really runs."""
    run = declared.run

    async def noting(args, context):
        runs.append((declared.spec.name, args))
        return await run(args, context)

    declared.run = noting
    return declared


def play(task, data, scratch, totals):
    """What went wrong in one task."""
    actions = [(each["name"], each["arguments"]) for each in task["evaluation_criteria"]["actions"]]
    runs, asked = [], []
    tools = [counted(each, runs) for each in Shop(data).tools()]
    reads = {each.spec.name for each in tools if each.spec.effect == "read_only"}
    writes = [action for action in actions if action[0] not in reads]
    model = ScriptedModel(*(call(name, **args) for name, args in actions), "That is done.")
    options = {"limits": Limits(tool_rounds=len(actions)), "auditor": Auditor(claims="off")}
    with Agent(model, tools=tools, store=scratch / "tau2.db", **options) as agent:
        turn = agent.run(task["user_scenario"]["instructions"]["reason_for_call"])
        early = False
        while turn.pending:
            early |= sum(name not in reads for name, _ in runs) > len(asked)
            asked += [(each.tool, each.args) for each in turn.pending]
            turn = agent.resume(turn.id, {each.id: "approve" for each in turn.pending}, by="benchmark")
        turn.export(scratch / "case.zip")
    totals.update(tasks=1, calls=len(actions), reads=len(actions) - len(writes), pauses=len(asked))
    totals["calls with lists"] += sum(any(isinstance(v, list) for v in args.values()) for _, args in actions)
    for each in turn.calls:
        totals[f"status {each.status}"] += 1
        if each.error:
            print(f"task {task['id']}: {each.tool}: {each.error}", file=sys.stderr)
    checks = {
        "an argument was refused": any(each.invalid for each in turn.calls),
        "the pauses were not exactly the writes": asked != writes,
        "a write ran before its approval": early,
        "the calls did not each run once, in order": runs != actions,
        f"the turn was {turn.outcome}": turn.outcome != "committed",
        "the replay differs": not replay(scratch / "case.zip").matches,
    }
    return [f"task {task['id']}: {problem}" for problem, failed in checks.items() if failed]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, totals = parser.parse_args().data, Counter()
    with tempfile.TemporaryDirectory() as scratch:
        problems = [p for task in rows(data / "tasks.jsonl") for p in play(task, data, Path(scratch), totals)]
    print(json.dumps({**totals, "problems": problems}, indent=2))
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
