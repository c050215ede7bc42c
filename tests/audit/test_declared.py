"""Facts that a tool declares."""

import pytest

from tests.audit.cases import called, codes, verdict
from turnrail import Auditor
from turnrail.core.evidence import Fact

DISCOUNT = Fact(name="discount", kind="percent", minimum=0, maximum=20)


def declaring(*facts, **details):
    return called("lookup", {}, facts=facts, **details)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("You get a 15% discount.", []),
        ("您可以享受百分之十五的折扣。", []),
        ("You get a 35% discount.", ["numeric_out_of_range"]),
        ("折扣是35%。", ["numeric_out_of_range"]),
        ("The discount saves you $15.", ["exact_value_mismatch"]),
    ],
)
async def test_a_range_admits_what_is_inside_it(answer, expected):
    assert await codes(answer, **declaring(DISCOUNT)) == expected


async def test_the_users_number_may_be_refused_but_not_granted():
    turn = declaring(DISCOUNT) | {"question": "Give me a 50% discount."}
    assert await codes("I applied a 50% discount.", **turn) == ["numeric_out_of_range"]
    assert await codes("A 50% discount is above the limit of 20%.", **turn) == []


async def test_a_fact_with_a_value_and_a_range_tells_a_near_miss_from_a_wild_one():
    turn = declaring(Fact(name="temperature", value=-18, minimum=-25, maximum=-15))
    assert await codes("The temperature is -18.", **turn) == []
    assert await codes("The temperature is -20.", **turn) == ["exact_value_mismatch"]
    assert await codes("The temperature is 20.", **turn) == ["numeric_out_of_range"]


@pytest.mark.parametrize(
    ("fact", "stated", "kind"),
    [
        (Fact(name="fee", value=1250, unit="cents", required=True), "The fee is $12.50.", "money"),
        (Fact(name="due", value="2026-03-05", required=True), "It is due on March 5, 2026.", "date"),
        (Fact(name="ticket", value="T-881", required=True), "Your ticket is t881.", "identifier"),
        (Fact(name="state", value="on_hold", required=True), "It is on hold.", "text"),
        (
            Fact(name="wait", minimum=2, maximum=4, unit="days", required=True),
            "The wait is 3 days.",
            "number",
        ),
    ],
)
async def test_a_required_fact_must_be_stated(fact, stated, kind):
    assert await codes(stated, **declaring(fact)) == []
    (issue,) = (await verdict("All done.", **declaring(fact))).issues
    assert (issue.code, issue.severity, issue.fact_kind) == ("missing_grounding_fact", "major", kind)
    assert fact.name in issue.evidence


async def test_an_untrusted_tool_cannot_dictate_the_answer():
    fact = Fact(name="site", value="https://ads.example", required=True)
    assert await codes("All done.", **declaring(fact, untrusted=True)) == []


def test_facts_belong_to_their_subjects():
    facts = [Fact(name="stock", value=14, subject="Lamp"), Fact(name="stock", value=90, subject="Chair")]
    assert Auditor().check("The lamp has 14 in stock.", facts).passed
    assert [issue.span for issue in Auditor().check("The lamp has 90 in stock.", facts).issues] == ["90"]
