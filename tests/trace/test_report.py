from tests.desk import LOOKUP, REFUND, approve_all
from turnrail.core.errors import Fault
from turnrail.core.redaction import TRACE_CHARS
from turnrail.testing import call
from turnrail.trace.report import TraceReport


def test_a_report_holds_prompts_calls_approvals_and_rejected_drafts(desk):
    agent = desk.agent([LOOKUP, REFUND, call("nothing")], "Here:\n```json\n[1, 2]", "Order A-17 is refunded.")
    paused = agent.run("Refund A-17.")
    assert (paused.trace.outcome, paused.trace.path) == (None, paused.path)
    turn = approve_all(agent, paused, by="u9")
    report = turn.trace

    assert report.schema_name == "turnrail.trace.v1"
    assert TraceReport.model_validate_json(report.model_dump_json()) == report
    assert (report.path, report.answer, report.failed_step) == (turn.path, turn.answer, None)
    assert "Refund A-17." in report.model_calls[0].prompt.messages[0].text
    assert [each.reply.text for each in report.model_calls] == ["", "Here:\n```json\n[1, 2]", turn.answer]
    assert [(each.tool, each.status, each.span is not None) for each in report.tool_calls] == [
        ("lookup", "ok", True),
        ("refund", "ok", True),
        ("nothing", "failed", False),
    ]
    assert report.approvals[0].decision.by == "u9"
    assert [issue.code for issue in report.attempts[0].verdict.issues] == ["structurally_incomplete"]
    assert (report.metrics.tool_calls, report.metrics.regenerations, report.metrics.usage) == (
        3,
        1,
        turn.usage,
    )
    assert (1, "call_model") in [(depth, span.name) for depth, span in report.nested_spans()]


def test_a_failure_names_its_step_and_actor(desk):
    report = desk.agent(Fault("model_error", "Overloaded.")).run("Hi").trace
    assert (report.error.actor, report.path[report.failed_step]) == ("llm", "generate_or_tool")
    assert (report.model_calls[0].reply, report.model_calls[0].error.code) == (None, "model_error")


def test_long_text_is_capped_in_the_trace_and_whole_in_the_bundle(desk):
    question = "Where is my order? " * 200
    turn = desk.agent("On its way.").run(question)
    assert len(turn.trace.request.text) == TRACE_CHARS
    assert turn.bundle().recording.turn.request.text == question


def test_a_password_from_an_earlier_turn_is_masked_too(desk):
    agent = desk.agent("Noted.", "It was opensesame7.")
    agent.run("My password is opensesame7", session="s")
    turn = agent.run("What did I say?", session="s")
    assert turn.answer == "It was opensesame7."
    assert turn.trace.answer == "It was (redacted-password-a)."
