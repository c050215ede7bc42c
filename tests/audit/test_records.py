"""JSON results are checked field by field, and a value against its own record."""

import json

import pytest

from tests.audit.cases import called, codes
from turnrail import Auditor

FACTS = Auditor("off")
ORDERS = [
    {
        "order_id": "A-17",
        "total": 536.65,
        "tax": 41.2,
        "shipping": 9.95,
        "gift_wrapped": False,
        "items": [
            {"name": "Water Bottle", "item_id": "6469567736", "price": 47.84},
            {"name": "Office Chair", "item_id": "8426249116", "price": 488.81},
        ],
    },
    {
        "order_id": "B-20",
        "total": 217.06,
        "tax": 16.1,
        "shipping": 4.5,
        "gift_wrapped": True,
        "items": [{"name": "Skateboard", "item_id": "6956751343", "price": 217.06}],
    },
]
SHAPES = {
    "results": ORDERS,
    "texts": [json.dumps(order) for order in ORDERS],
    "list": [{"orders": ORDERS}],
    "mapping": [{order["order_id"]: {k: v for k, v in order.items() if k != "order_id"} for order in ORDERS}],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("Order A-17 comes to {}.", "$536.65", "$217.06"),
        ("You paid {} for order B-20.", "$217.06", "$536.65"),
        ("I found order B-20. Its total is {}.", "$217.06", "$536.65"),
        ("A-17 is $536.65, while B-20 is {}.", "$217.06", "$536.65"),
        ("订单A-17共{}。", "536.65元", "217.06元"),
        ("The Water Bottle is $47.84 and the Office Chair is {}.", "$488.81", "$47.84"),
        ("You paid $47.84 for the water bottle and {} for the office chair.", "$488.81", "$47.84"),
        (
            "The Water Bottle and the Office Chair cost {} respectively.",
            "$47.84 and $488.81",
            "$488.81 and $47.84",
        ),
        ("The Water Bottle is item {}.", "6469567736", "8426249116"),
        ("Order {}:\n- Skateboard: $217.06", "B-20", "A-17"),
        ("For A-17, the tax is {}.", "$41.20", "$9.95"),
        ("Order A-17 has {} items.", "2", "7"),
        ("Order A-17 has {} items.", "two", "three"),
        ("Both orders come to {}.", "$753.71", "$753.17"),
        ("The Office Chair costs {} more than the Water Bottle.", "$440.97", "$404.97"),
        ("Order {} is gift wrapped.", "B-20", "A-17"),
    ],
)
async def test_a_value_must_be_its_own_records(shape, template, right, wrong):
    assert (await FACTS.acheck(template.format(right), SHAPES[shape])).issues == ()
    issues = (await FACTS.acheck(template.format(wrong), SHAPES[shape])).issues
    assert {issue.code for issue in issues} == {"exact_value_mismatch"}


@pytest.mark.parametrize(
    "answer",
    [
        "You have orders A-17 and B-20.",
        "Orders A-17 and B-20 come to $536.65 and $217.06.",
        "Order A-17 comes to $536.65. Your other order is $217.06.",
        "The Water Bottle is $47.84, and the seat is $488.81.",
        "Order A-17 has a Water Bottle, and order B-20 comes to $217.06.",
        "Including tax, A-17 is $536.65.",
        "Order A-17 is not gift wrapped.",
        "Order A-17 can be gift wrapped.",
    ],
)
async def test_other_ways_to_speak_of_records_pass(answer):
    assert (await FACTS.acheck(answer, ORDERS)).issues == ()


async def test_the_issue_shows_what_the_named_record_holds():
    (issue,) = (await FACTS.acheck("B-20 comes to $536.65.", ORDERS)).issues
    assert (issue.span, issue.evidence) == ("$536.65", "total: 217.06")


async def test_an_answer_that_names_no_record_is_about_the_one_asked_for():
    assert (await FACTS.acheck("It is $536.65.", ORDERS, "What is the total of A-17?")).passed
    assert not (await FACTS.acheck("It is $217.06.", ORDERS, "What is the total of A-17?")).passed


async def test_rows_of_text_are_records_too():
    rows = ["order: A-17; total: $40", "order: B-20; total: $55"]
    assert (await FACTS.acheck("B-20 is $55.", rows)).passed
    assert not (await FACTS.acheck("B-20 is $40.", rows)).passed


async def test_a_result_belongs_to_the_record_that_its_call_named():
    first, second = (
        called("total", {"order_id": id}, {"total": total}) for id, total in (("A-17", 40), ("B-20", 55))
    )
    both = {part: [*first[part], *second[part]] for part in first}
    assert await codes("B-20 is $55.", **both) == []
    assert await codes("B-20 is $40.", **both) == ["exact_value_mismatch"]


async def test_deep_json_is_still_a_source():
    deep = "[" * 500 + '{"total": 77}' + "]" * 500
    assert (await FACTS.acheck("It is 77.", [deep])).passed
    assert not (await FACTS.acheck("It is 78.", [deep])).passed


@pytest.mark.parametrize(
    ("evidence", "answer"),
    [
        (ORDERS, "I found the Water Bottle. The chair costs $488.81."),
        (ORDERS, "The average total is $376.86."),
        (ORDERS, "A-17 has $41.20 for the tax and $9.95 for shipping."),
        ([{"rating": 4.2}], "It is rated 4.2 out of 5."),
        ([{"余额": 16.8, "是否欠费": False}], "您的余额是16.8元。"),
    ],
)
async def test_fair_readings_of_data_pass(evidence, answer):
    assert (await FACTS.acheck(answer, evidence)).issues == ()


async def test_an_amount_passed_for_one_record_does_not_vouch_for_another():
    first, second = (
        called("refund", {"order_id": id, "amount": amount}, {"refunded": amount})
        for id, amount in (("A-17", 40), ("B-20", 55))
    )
    both = {part: [*first[part], *second[part]] for part in first}
    assert await codes("B-20 got $55.", "off", **both) == []
    assert await codes("B-20 got $40.", "off", **both) == ["exact_value_mismatch"]


@pytest.mark.parametrize(
    ("record", "wrong", "right"),
    [
        ({"total": 120, "shipping": 20}, "The total is $100.", "It is $100 before shipping."),
        ({"in_stock": 12, "reserved": 5}, "There are 7 in stock.", "There are 7 available."),
        ({"refund": 49.99, "quantity": 2}, "Your refund is $47.99.", "Your refund is $49.99."),
    ],
)
async def test_one_field_less_another_passes_only_as_a_remainder(record, wrong, right):
    assert not (await FACTS.acheck(wrong, [record])).passed
    assert (await FACTS.acheck(right, [record])).passed


async def test_a_discount_does_not_say_that_a_switch_is_off():
    offer = [{"free_shipping": False, "discount_percent": 10}]
    assert not (await FACTS.acheck("You get free shipping and 10% off.", offer)).passed
    assert (await FACTS.acheck("Free shipping is off.", offer)).passed


async def test_many_numbers_in_data_leave_room_for_a_period_in_prose():
    order = {"lines": [{"quantity": 1, "price": 100 + n} for n in range(15)], "delivered": "2026-05-07"}
    evidence = [order, "Returns are taken for 30 days."]
    assert (await FACTS.acheck("You can return it until June 6.", evidence)).passed
    assert not (await FACTS.acheck("You can return it until June 9.", evidence)).passed
