"""Form, citations, earlier turns and the public check."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from tests.audit.cases import called, codes, found, verdict
from turnrail import Auditor, Evidence, Fact
from turnrail.core.calls import Call
from turnrail.core.errors import ConfigError, InputError
from turnrail.core.session import Exchange, Round

PAGES = found("Returns are accepted within 30 days.", "Shipping costs $4.99.", "The warehouse is in Leeds.")
SCHEMA = {
    "type": "object",
    "properties": {"days": {"type": "integer"}, "confidence": {"type": "number", "minimum": 0, "maximum": 1}},
    "required": ["days"],
}


@pytest.mark.parametrize(
    "answer", ["", " \n", "<think>hm</think>", "<think>hm", "** **", "[1]", "```\n```", "..."]
)
async def test_an_answer_of_markup_alone_is_empty(answer):
    assert await codes(answer, grounded=False) == ["empty_answer"]


@pytest.mark.parametrize("answer", ['{"days": 30', '[{"a": 1},', "Run:\n```sh\nls", '```json\n{"a": }\n```'])
async def test_broken_json_and_open_fences_are_incomplete(answer):
    assert await codes(answer, grounded=False) == ["structurally_incomplete"]


@pytest.mark.parametrize(
    "answer",
    ["0", "👍", '{"a": 1} is the reply.', "[Returns](x) says so.", "{name} is a slot.", "````\n```x y\n````"],
)
async def test_whole_answers_are_whole(answer):
    assert await codes(answer, grounded=False) == []


async def test_a_turn_with_no_search_or_tool_gets_the_structural_checks_alone():
    assert await codes("Water boils at 100°C [4].", grounded=False) == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('{"days": 30, "confidence": 0.85}', []),
        ('```json\n{"days": 30}\n```', []),
        ('{"days": 60}', ["exact_value_mismatch"]),
        ('{"days": "30"}', ["structurally_incomplete"]),
        ("30 days", ["structurally_incomplete"]),
    ],
)
async def test_a_structured_answer_is_checked_for_form_and_values(answer, expected):
    assert await codes(answer, output=SCHEMA, **PAGES) == expected


@pytest.mark.parametrize("claims", ["lexical", "off"])
@pytest.mark.parametrize(
    ("answer", "numbers"),
    [
        ("Shipping costs $4.99 [2].", [2]),
        ("It is in Leeds【3】, and shipping costs $4.99 [1-2].", [3, 1, 2]),
        ("Shipping costs $4.99.", [2]),
        ("退货期限是30天。", [1]),
        ("Returns are accepted within 30 days, at the warehouse in Leeds.", [1, 3]),
        ("Hello! How can I help?", []),
        ("I could not find anything about shipping costs for bicycles.", []),
    ],
)
async def test_citations_are_what_was_marked_or_else_what_was_used(claims, answer, numbers):
    result = await verdict(answer, claims, **PAGES)
    assert result.passed
    assert [citation.number for citation in result.citations] == numbers


async def test_a_tool_result_is_cited_by_its_tool():
    result = await verdict("I refunded $12.50.", **called("refund", {}, {"refunded_cents": 1250}))
    assert [citation.source for citation in result.citations] == ["refund"]


async def test_a_marker_that_points_at_nothing_is_an_issue_and_no_value():
    (issue,) = (await verdict("Shipping costs $4.99 [7].", **PAGES)).issues
    assert (issue.code, issue.span) == ("missing_fact_reference", "[7]")


async def test_an_index_in_code_is_no_marker():
    assert await codes("Read `row[7]`.", **found("Read item 7 of the row.")) == []


def test_citations_can_be_required():
    auditor, evidence = Auditor(require_citations=True), ["Shipping costs $4.99."]
    assert auditor.check("Shipping costs $4.99 [1].", evidence).passed
    assert auditor.check("I don't know.", evidence).passed
    (issue,) = auditor.check("Shipping costs $4.99.", evidence).issues
    assert issue.code == "missing_fact_reference"


async def test_earlier_evidence_is_a_source_and_an_earlier_answer_is_not():
    (envelope,) = called("order", {"id": "A-17"}, {"total": 40, "carrier": "UPS"})["envelopes"]
    round = Round(calls=(Call(id="call", tool="order"),), envelopes=(envelope,))
    earlier = [
        Exchange(turn="1", question="A-17?", rounds=(round,), answer="Found it."),
        Exchange(turn="2", question="Returns?", evidence=tuple(PAGES["evidence"]), answer="It took 99 days."),
    ]
    assert (
        await codes("A-17 was $40, sent by UPS. Returns are accepted within 30 days [1].", earlier=earlier)
        == []
    )
    assert await codes("It took 99 days.", earlier=earlier) == ["exact_value_mismatch"]


async def test_history_is_left_unread_when_this_turn_suffices():
    earlier = [Exchange(turn="1", question="Hello", answer="Hello")]
    assert await codes("Shipping costs $4.99.", earlier=earlier, **PAGES) == []
    assert earlier[0].memo == {}


@pytest.mark.parametrize(
    "evidence", ["It is 12.5.", ['{"a": 12.5}'], {"a": Decimal("12.5")}, [12.5], iter(["12.5"])]
)
def test_check_takes_evidence_in_any_form(evidence):
    assert [issue.span for issue in Auditor().check("It is 12.5, or 31.", evidence).issues] == ["31"]


def test_each_check_can_be_turned_off():
    answer, evidence = "Bicycles carry a 9-year warranty.", ["Shipping is free."]

    def found_by(auditor):
        return [issue.code for issue in auditor.check(answer, evidence).issues]

    assert found_by(Auditor()) == ["exact_value_mismatch", "claim_grounding_failed"]
    assert found_by(Auditor("off")) == ["exact_value_mismatch"]
    assert found_by(Auditor(facts=False)) == ["claim_grounding_failed"]


@pytest.mark.parametrize(
    ("misuse", "error", "remedy"),
    [
        (lambda: Auditor("strict"), ConfigError, '"lexical"'),
        (lambda: Auditor("off", judge="local:x"), ConfigError, "drop judge="),
        (lambda: Auditor("model").check("Hi"), ConfigError, "pass judge="),
        (lambda: Auditor().check(None), InputError, "str"),
        (lambda: Auditor().check("Hi", [object()]), InputError, "Evidence 1"),
        (lambda: Auditor().check("Hi " * 70_000), InputError, "in parts"),
    ],
)
def test_misuse_names_the_remedy(misuse, error, remedy):
    with pytest.raises(error, match=remedy):
        misuse()


def test_a_check_without_a_model_imports_nothing_heavy():
    script = (
        "import sys; from turnrail import Auditor; Auditor().check('三十天, or thirty days', ['30 days']);"
        "print({'openai', 'numpy', 'langchain_core', 'langgraph', 'dotpromptz'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("subject", [False, True])
def test_a_fact_that_repeats_a_field_stays_with_its_record(subject):
    rows = [{"id": "A-17", "total": 42.5}, {"id": "A-18", "total": 99}]
    facts = [Fact(name=k, value=row[k], subject=row["id"] if subject else None) for row in rows for k in row]
    evidence = [Evidence(source="orders", text=json.dumps(rows), data=rows, facts=tuple(facts))]
    assert Auditor().check("Order A-18 comes to $99.", evidence).passed
    assert not Auditor().check("Order A-17 comes to $99.", evidence).passed


def test_a_chinese_discount_is_a_value():
    assert Auditor().check("会员打九折。", ["会员打9折。"]).passed
    assert not Auditor().check("会员打八折。", ["会员打九折。"]).passed
