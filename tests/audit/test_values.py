"""Values compare by meaning."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycnnum import num2cn

from turnrail import Auditor
from turnrail.audit.language.text import Text
from turnrail.audit.values.scanning import scan

FACTS = Auditor("off")


async def spans(answer, evidence, question=""):
    return [issue.span for issue in (await FACTS.acheck(answer, [evidence], question)).issues]


@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        ("The fee is 1,200.50.", "1200.5", "1200.6"),
        ("The fee is 1200.5.", "一千二百点五", "一千二百点六"),
        ("The fee is 1200.5.", "１２００．５", "１２１０．５"),
        ("The fee is $1,200.", "one thousand two hundred dollars", "one thousand three hundred dollars"),
        ("The fee is $12.50.", "1250 cents", "1205 cents"),
        ("The fee is $12.50.", "twelve dollars and fifty cents", "twelve dollars and fifteen cents"),
        ("The fee is $12.50.", "USD 12.5", "€12.50"),
        ("费用是12.5元。", "十二元五角", "十二元八角"),
        ("The fee is $0.99.", "$.99", "$99"),
        ({"refunded_cents": 1250}, "$12.50", "$1,250"),
        ({"amount": 1250, "currency": "usd"}, "$12.50", "$125"),
        ({"balance": 20.5, "currency": "EUR"}, "€20.50", "$20.50"),
        ({"price": "47.84"}, "$48", "$47.48"),
        ("It holds 120.", "120", "100"),
        ("It holds 1,187.", "about 1,200", "1,200"),
        ("Sales were 2,340,000.", "2.3 million", "2.4 million"),
        ("Sales were $2.34 billion.", "$2.34B", "$2.34M"),
        ("Sales were 2,340,000.", "234万", "243万"),
        ("Sales were 2 to 3 million.", "2,000,000", "4,000,000"),
        ("Tax is 15%.", "百分之十五", "百分之五十"),
        ("Tax is fifteen per cent.", "15%", "$15"),
        ({"rate": 0.075}, "7.5%", "75%"),
        ("It takes 14 days.", "two weeks", "three weeks"),
        ("It takes 3-5 business days.", "3 days", "3 hours"),
        ("It lasts 24 months.", "两年", "三年"),
        ("It lasts two years.", "24 months", "one year"),
        ({"window_days": 30}, "30 days", "30 months"),
        ("It holds 1.5L.", "1500 ml", "150 ml"),
        ("Add 6½ cups.", "6 1/2", "7 1/2"),
        ("Seven players remain.", "seven players", "six players"),
        ("Due 2024-03-05.", "March 5th, 2024", "May 3rd, 2024"),
        ("Due 2024-03-05.", "the 5th of March", "6 March"),
        ("Due March 5, 2024.", "03/05/2024", "03/05/2023"),
        ("Due March 5, 2024.", "5.3.2024", "5.4.2024"),
        ("Due 5 Mar 2024.", "2024年3月5日", "2024年3月6日"),
        ("截止日期是二〇二四年三月五日。", "March 2024", "April 2024"),
        ("Open 3-5 March.", "March 3", "March 7"),
        ({"created": 1709649000}, "March 5, 2024", "March 8, 2024"),
        ("It began in 1979.", "the 1970s", "the 1980s"),
        ("It began in the 1970s.", "20世纪70年代", "20世纪80年代"),
        ({"at": "2024-03-05T14:30:00Z"}, "2:30 p.m.", "2:30 a.m."),
        ({"at": "14:30"}, "下午两点半", "上午两点半"),
        ("Reading 1:3pm, dry.", "3 pm", "1 pm"),
        ("It is 50 degrees Fahrenheit.", "10°C", "20°C"),
        ("Open 5-9 pm.", "17:00", "18:00"),
        ("It closes at noon.", "12 pm", "1 pm"),
        ({"order_id": "#W2611340"}, "w2611340", "W2611341"),
        ("Use form A 17.", "A-17", "A-71"),
        ({"tracking": 357962501027}, "357962501027", "357962501028"),
        ({"card": "credit_card_1725971"}, "the card ending in 5971", "the card ending in 5917"),
        ("Call (555) 010-9999.", "555-010-9999", "555-010-9998"),
        ("Write to help@shop.example.", "HELP@shop.example", "support@shop.example"),
        (
            "See https://shop.example/returns.",
            "https://shop.example/returns/",
            "https://shop.example/refunds",
        ),
        ("Version 1.12.3 is out.", "1.12.3", "1.12.4"),
    ],
)
async def test_a_value_passes_in_any_spelling_and_another_does_not(evidence, right, wrong):
    assert await spans(f"It is {right}.", evidence) == []
    assert await spans(f"It is {wrong}.", evidence) != []


@pytest.mark.parametrize(
    "answer",
    [
        "1. Pack it.\n2. Label it.\n3) Post it.",
        "Do this: 1) pack it, 2) label it.",
        "**Step 4:** post it, as passage 2 says.",
        "<h2>Pack it</h2> &#8212; post it",
        "1、包装\n2、邮寄",
        "| 1 | Pack |\n| 2 | Post |",
        "One of the two options is open 24/7.",
        "这是一个十分简单的流程，万一有问题，请一定告诉我们，四川也一样。",
    ],
)
async def test_numbering_and_figures_of_speech_are_not_values(answer):
    assert await spans(answer, "Pack it and post it.") == []


async def test_a_number_that_opens_the_answer_is_not_numbering():
    assert await spans("42. That is the count.", "The count is 24.") == ["42"]


async def test_values_that_the_user_gave_are_not_errors():
    assert await spans("Your 17 boxes ship today.", "Boxes ship today.", question="I have 17 boxes.") == []


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("", "A room is $120 and breakfast $15, so $135.", "A room is $120 and breakfast $15, so $145."),
        ("What do 3 nights cost?", "They cost $360.", "They cost $370."),
        ("", "With 10% off $120 you pay $108.", "With 10% off $120 you pay $106."),
        (
            "",
            "Booked on March 5, you can cancel until April 4.",
            "Booked on March 5, you can cancel until April 9.",
        ),
    ],
)
async def test_simple_arithmetic_is_not_an_error(question, right, wrong):
    evidence = "A room is $120 and breakfast $15. Members get 10% off. Booked March 5; cancel within 30 days."
    assert await spans(right, evidence, question) == []
    assert len(await spans(wrong, evidence, question)) == 1


async def test_an_issue_names_the_value_its_kind_and_the_evidence():
    (issue,) = (await FACTS.acheck("It costs $15.20 today.", [{"price": 12.5}])).issues
    assert (issue.code, issue.severity, issue.fact_kind) == ("exact_value_mismatch", "critical", "money")
    assert (issue.span, issue.evidence) == ("$15.20", "price: 12.5")


@given(st.integers(11, 99_999_999))
def test_an_integer_reads_the_same_in_digits_and_in_chinese(amount):
    for spelling in (f"${amount:,}", f"{amount}元", f"{num2cn(amount)}元"):
        assert [value.amount for value in scan(Text(f"共 {spelling}。"))] == [amount]


PIECES = [
    *"0159.,:/-$%#@ \n[]()½万点年月日十两零百分之İ²٣",
    "March ",
    " pm",
    "twenty ",
    "hundred ",
    "A-",
    "年代",
    "9" * 400,
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_scans_in_order_and_supports_itself(text):
    values = scan(Text(text))
    assert all(first.end <= second.start for first, second in pairwise(values))
    FACTS.check(f"It is {text}", ["Something else: 5 days, $3, March 4."])
    issues = FACTS.check(f"It is {text}".replace("[", ""), [f"It is {text}".replace("[", "")]).issues
    assert not issues


@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        ("Fees for 2024-2025.", "It is for 2024-25.", "It is for 2024-26."),
        ("Fees for 2024-25.", "It is for 2024-2025.", "It is for 2024-2026."),
        ("The plan for 2024. We open in March.", "We open in March 2024.", "We open in April 2024."),
    ],
)
async def test_a_year_may_be_cut_short_or_stand_apart_from_its_month(evidence, right, wrong):
    assert (await FACTS.acheck(right, [evidence])).passed
    assert not (await FACTS.acheck(wrong, [evidence])).passed


async def test_only_a_monthly_price_makes_a_yearly_one():
    assert (await FACTS.acheck("That is $720 a year.", ["It costs $60 a month."])).passed
    assert not (await FACTS.acheck("That is $720 a year.", ["It costs $60 a week."])).passed
    assert not (await FACTS.acheck("The annual fee is $5.", ["The annual fee is $60."])).passed


@pytest.mark.parametrize(
    "days", ["December 24, 25 and 26", "24, 25 and 26 December", "December 24-26", "24 to 26 December 2026"]
)
def test_each_day_of_a_list_is_a_date(days):
    def passes(day):
        answer, evidence = (
            f"We are closed on December {day}.",
            [f"We are closed on {days}. Lines open at 27."],
        )
        return Auditor(claims="off").check(answer, evidence=evidence).passed

    assert (passes(24), passes(26), passes(27)) == (True, True, False)
