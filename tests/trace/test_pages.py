import pytest

from tests.desk import LOOKUP, REFUND, approve_all
from tests.trace.browser import MARKUP
from turnrail.core.errors import Fault
from turnrail.evals import Case, run_evals
from turnrail.evals.dashboard import dashboard_page
from turnrail.graph.table import TABLE
from turnrail.testing import call
from turnrail.trace.diagram import waterfall
from turnrail.trace.pages import trace_page


@pytest.fixture
def visit(browser, tmp_path):
    def visit(html, **options):
        page = tmp_path / f"{hash(html)}.html"
        page.write_text(html, encoding="utf-8")
        browser.open(page, **options)
        assert browser.requests == [page.as_uri()]
        assert browser.each("script, img") == []
        assert browser.value("document.documentElement.scrollWidth <= innerWidth")
        return browser

    return visit


def test_the_trace_page_draws_the_path_and_colours_spans_by_actor(desk, visit):
    agent = desk.agent(REFUND, "Here:\n```json\n[1, 2]", "Refunded.")
    turn = approve_all(agent, agent.run("Refund A-17."), by="u9")
    page = visit(trace_page(turn.trace, TABLE))

    assert page.each(".state .name") == list(TABLE)
    assert set(page.each(".state.visited .name")) == set(turn.path)
    drawn = {title.split(":")[0] for title in page.each(".arrow.taken")}
    assert drawn == {f"{a} → {b}" for a, b in zip(turn.path, turn.path[1:], strict=False)}
    assert all(page.each(".state", "e.children[1].getBBox().width < e.children[0].getBBox().width"))
    colours = page.each(".span i", "getComputedStyle(e).getPropertyValue('--tone')")
    actors = [span.actor for _, span in turn.trace.nested_spans()]
    assert len(set(colours)) == len(set(zip(colours, actors, strict=True))) == 3
    assert page.each(".attempt .pill") == ["rejected", "passed"]
    assert page.each(".attempt .issue code") == ["structurally_incomplete"]
    assert "by u9" in page.each(".approval")[0]


def test_a_failed_turn_shows_its_step_and_actor_even_on_a_phone(desk, visit):
    turn = desk.agent(Fault("model_error", "Overloaded.")).run("Hi " + "x" * 500)
    page = visit(trace_page(turn.trace, TABLE), width=390)
    assert page.each("#error .pill") == ["actor: llm"]
    assert page.each(".state.failed .name") == ["generate_or_tool"]
    assert page.each(".arrow.branching") == ["generate_or_tool → abort_turn: aborted"]


def test_a_paused_turn_has_a_page(desk, visit):
    page = visit(trace_page(desk.agent(REFUND).run("Refund A-17.").trace, TABLE))
    assert page.each("#outcome, .approval .pill") == ["paused", "undecided"]


def test_a_long_wait_leaves_room_for_the_work(desk):
    agent = desk.agent(REFUND, "Refunded.")
    report = approve_all(agent, agent.run("Refund A-17.")).trace
    (wait,) = (span for span in report.spans if span.name == "await_approval")
    spans = [
        span.but(start=span.start + 3600 * (span.id > wait.id), end=span.end + 3600 * (span.id >= wait.id))
        for span in report.spans
    ]
    metrics = report.metrics.but(waiting_seconds=report.metrics.waiting_seconds + 3600)
    assert waterfall(report.but(spans=spans, metrics=metrics))[wait.step][0].width == pytest.approx(
        10, abs=0.1
    )


def test_markup_in_a_trace_stays_text(desk, visit):
    asked = call("refund", order_id=MARKUP, cents=1)
    agent = desk.agent(asked, Fault("model_error", MARKUP, partial=MARKUP), instructions=MARKUP)
    turn = approve_all(agent, agent.run(MARKUP, session=MARKUP, user=MARKUP), by=MARKUP, reason=MARKUP)
    page = visit(trace_page(turn.trace, TABLE))
    assert page.each("#question, #error p") == [MARKUP, MARKUP]
    assert page.value("document.title") == f"Turn {turn.id} · Turnrail"


def test_the_dashboard_shows_rates_spans_and_what_worsened_with_markup_as_text(desk, visit):
    cases = [
        Case(name="hello", question="Hi", tags=["chat", MARKUP], expect={"contains": "hello"}),
        Case(name="status", question="Where is A-17?", tags="orders", expect={"calls": ["lookup"]}),
    ]
    runs = [
        run_evals(cases, desk.agent("Hello.", LOOKUP, "Shipped."), version="v1", concurrency=1),
        run_evals(cases, desk.agent("Hello.", MARKUP), version=MARKUP, concurrency=1),
    ]
    page = visit(dashboard_page(runs))
    assert page.each("#history .rate") == ["100%", "50%"]
    assert page.each("#tags td:first-child") == ["orders", MARKUP, "chat"]
    assert page.each("#tags td:nth-child(4)") == ["0%", "100%", "100%"]
    assert page.each("#slowest td:first-child")
    assert page.each("#worsened summary b") == ["status"]
    assert '- call lookup(order_id="A-17"): ok' in page.each("#worsened .diff .bad")
    assert page.each("#worsened .diff .good") == [f"+ answer: {MARKUP}"]
    assert visit(dashboard_page(runs[:1]), width=390).each("#pass-rate") == ["100%"]
