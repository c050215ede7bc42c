"""The fact check on generated answers about shop orders, right and with one value altered or swapped.

    python benchmarks/audit_orders.py DATA/tau2-retail

Each answer speaks of one or two orders, in English or Chinese, with three orders as its evidence. An altered
value has one digit changed. A swapped one is the same field of another order or item in the evidence.
"""

import argparse
import asyncio
import json
import random
import re
from collections import Counter
from pathlib import Path

from pycnnum import num2cn

from turnrail import Auditor

TEMPLATES = {
    "en": [
        "Order {order} comes to {total}.",
        "You paid {total} for order {order}, using {payment}.",
        "I found order {order}. It includes the {item} at {price}, and the total is {total}.",
        "The {item} (item {item_id}) in order {order} costs {price}.",
        "In order {order}, the {item} costs {price} and the {item2} costs {price2}.",
        "For {order} you paid {price} for the {item} and {price2} for the {item2}.",
        "In {order}, the {item} and the {item2} cost {price} and {price2} respectively.",
        "Order {order} totals {total}, while order {order2} totals {total2}.",
        "**Order {order}**\n1. {item}: {price}\n2. {item2}: {price2}\n\nTotal: {total}",
        "| Order | Total | ZIP |\n|---|---|---|\n| {order} | {total} | {zip} |\n"
        "| {order2} | {total2} | {zip2} |",
        "Order {order} is going to {city}, ZIP code {zip}. Its tracking number is {tracking}.",
    ],
    "zh": [
        "订单{order}的总金额是{total}。",
        "您为订单 {order} 支付了{total}，支付方式为 {payment}。",
        "订单{order}中，{item}的价格是{price}，{item2}的价格是{price2}。",
        "订单{order}里的{item}和{item2}分别是{price}和{price2}。",
        "订单{order}共{total}；订单{order2}共{total2}。",
        "已查到订单{order}：\n1. {item}（商品编号{item_id}），{price}\n2. {item2}，{price2}\n合计{total}。",
        "订单{order}的邮编是{zip}，快递单号为{tracking}。",
    ],
}
CHINESE_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
MONEY = {
    "en": [
        lambda amount: f"${amount:,.2f}",
        lambda amount: f"${amount}",
        lambda amount: f"USD {amount:.2f}",
        lambda amount: f"{amount:,.2f} dollars",
        lambda amount: f"{round(amount * 100)} cents",
        lambda amount: "{} dollars and {} cents".format(*divmod(round(amount * 100), 100)),
    ],
    "zh": [
        lambda amount: f"{amount}美元",
        lambda amount: f" ${amount:,.2f}",
        lambda amount: f"{amount:.2f}美元".translate(str.maketrans("0123456789.", "０１２３４５６７８９．")),
        lambda amount: f"{num2cn(int(amount))}点" + f"{amount:.2f}"[-2:].translate(CHINESE_DIGITS) + "美元",
    ],
}
ORDER_IDS = [str, lambda order: order.lstrip("#"), str.lower]
MUTABLE = ("total", "price", "price2", "total2", "item_id", "tracking", "zip", "payment", "order")


def values_of(order: dict, other: dict, rng: random.Random) -> dict:
    first, second = rng.sample(order["items"], 2)
    values = {"item": first["name"], "item2": second["name"], "item_id": first["item_id"]}
    values |= {"price": first["price"], "price2": second["price"], "item_id2": second["item_id"]}
    for suffix, each in (("", order), ("2", other)):
        values |= {
            f"order{suffix}": each["order_id"],
            f"total{suffix}": each["payment_history"][0]["amount"],
            f"payment{suffix}": each["payment_history"][0]["payment_method_id"],
            f"zip{suffix}": each["address"]["zip"],
            f"city{suffix}": each["address"]["city"],
            f"tracking{suffix}": each["fulfillments"][0]["tracking_id"][0],
        }
    return values


def altered(value: str | float, rng: random.Random) -> str | float:
    text = value if isinstance(value, str) else f"{value:.2f}"
    at = rng.choice([digit.start() for digit in re.finditer(r"\d", text)])
    return type(value)(text[:at] + rng.choice([d for d in "123456789" if d != text[at]]) + text[at + 1 :])


def written(template: str, values: dict, language: str, seed: float) -> str:
    rng = random.Random(seed)
    money, order_id = rng.choice(MONEY[language]), rng.choice(ORDER_IDS)
    spelled = {
        name: money(value) if isinstance(value, float) else order_id(value) if "order" in name else value
        for name, value in values.items()
    }
    return template.format(**spelled)


def answers(orders: list[dict], rng: random.Random):
    """Yields the language, the kind of answer, the answer and its evidence."""
    shipped = [order for order in orders if order["fulfillments"]]
    for order in shipped:
        if len(order["items"]) < 2 or len({item["name"] for item in order["items"]}) < len(order["items"]):
            continue
        others = rng.sample([each for each in shipped if each is not order], 2)
        evidence = [json.dumps(each) for each in rng.sample([order, *others], 3)]
        for language, templates in TEMPLATES.items():
            for template in rng.sample(templates, 3):
                values, seed = values_of(order, others[0], rng), rng.random()
                name = rng.choice([name for name in MUTABLE if f"{{{name}}}" in template])
                swapped = values[name.removesuffix("2") if name.endswith("2") else f"{name}2"]
                yield language, "right", written(template, values, language, seed), evidence
                for kind, wrong in (("altered", altered(values[name], rng)), ("swapped", swapped)):
                    if wrong != values[name]:
                        yield (
                            language,
                            kind,
                            written(template, values | {name: wrong}, language, seed),
                            evidence,
                        )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each answer that was misjudged")
    options = parser.parse_args()
    lines = (options.folder / "orders.jsonl").read_text(encoding="utf-8").splitlines()
    auditor, total, rejected = Auditor(), Counter(), Counter()
    for language, kind, answer, evidence in answers(
        list(map(json.loads, lines)), random.Random(options.seed)
    ):
        verdict = await auditor.acheck(answer, evidence)
        total[language, kind] += 1
        rejected[language, kind] += not verdict.passed
        if options.show and verdict.passed != (kind == "right"):
            print(kind, repr(answer), [issue.message for issue in verdict.issues])
    print("| Language | Right, rejected | Altered, caught | Swapped, caught |\n" + "|---" * 4 + "|")
    for language in TEMPLATES:
        keys = [(language, kind) for kind in ("right", "altered", "swapped")]
        cells = (f"{rejected[key] / total[key]:.1%} ({rejected[key]}/{total[key]})" for key in keys)
        print(f"| {language} | {' | '.join(cells)} |")


if __name__ == "__main__":
    asyncio.run(main())
