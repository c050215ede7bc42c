import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.desk import LOOKUP
from turnrail import ConfigError
from turnrail.core.errors import Fault
from turnrail.core.messages import Reply, Usage
from turnrail.trace.otel import OpenTelemetry

service = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2")
sdk = pytest.importorskip("opentelemetry.sdk.trace")
pytest.importorskip("opentelemetry.exporter.otlp.proto.http")


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, self.headers.get("x-team"), body))
        for resource in service.ExportTraceServiceRequest.FromString(body).resource_spans:
            self.server.spans += [span for scope in resource.scope_spans for span in scope.spans]
        self.send_response(200)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver():
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.spans, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def named(receiver, name):
    span = [span for span in receiver.spans if span.name == name][-1]
    return span, {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in span.attributes}


def test_a_turn_arrives_as_one_trace_in_the_genai_conventions(desk, receiver):
    otel = OpenTelemetry(receiver.url, headers={"x-team": "support"}, name="desk")
    answer = Reply(text="It has shipped.", usage=Usage(input_tokens=120, output_tokens=7, model_calls=1))
    turn = desk.agent(LOOKUP, answer, observers=[otel]).run("Where is my teapot?", session="s1")
    otel.flush()

    assert {post[:2] for post in receiver.posts} == {("/v1/traces", "support")}
    assert len(receiver.spans) == len(turn.trace.spans) + 1
    assert len({span.trace_id for span in receiver.spans}) == 1
    root, about = named(receiver, "invoke_agent desk")
    assert (about["gen_ai.conversation.id"], about["turnrail.outcome"]) == ("s1", "committed")
    chat, about = named(receiver, "chat scripted")
    assert (chat.parent_span_id, chat.kind) == (root.span_id, chat.SPAN_KIND_CLIENT)
    assert (about["gen_ai.usage.input_tokens"], about["gen_ai.usage.output_tokens"]) == (120, 7)
    assert (about["gen_ai.operation.name"], about["turnrail.actor"]) == ("chat", "llm")
    assert named(receiver, "execute_tool lookup")[1]["gen_ai.tool.call.id"] == turn.calls[0].id
    assert not any(
        words in body for _, _, body in receiver.posts for words in (b"teapot", b"shipped", b"A-17")
    )

    from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

    used = {each.key for span in receiver.spans for each in span.attributes if each.key.startswith("gen_ai.")}
    assert used <= {name for name in vars(gen_ai_attributes).values() if isinstance(name, str)}


def test_content_is_sent_when_asked_for_and_is_redacted(desk, receiver):
    otel = OpenTelemetry(f"{receiver.url}/v1/traces", content=True)
    desk.agent(LOOKUP, "It has shipped.", observers=[otel]).run("I am ann@example.org")
    otel.flush()
    about = named(receiver, "chat scripted")[1]
    asked = json.loads(about["gen_ai.input.messages"])
    assert [message["parts"][0]["type"] for message in asked] == ["text", "tool_call", "tool_call_response"]
    assert "I am (redacted-email-a)" in asked[0]["parts"][0]["content"]
    assert json.loads(about["gen_ai.output.messages"])[0]["parts"][0]["content"] == "It has shipped."


def test_a_failure_marks_the_turn_and_the_call(desk, receiver):
    otel = OpenTelemetry(receiver.url)
    desk.agent(Fault("model_error", "Overloaded."), observers=[otel]).run("Hi")
    otel.flush()
    for name in ("invoke_agent turnrail", "chat scripted"):
        span, about = named(receiver, name)
        assert (span.status.code, about["error.type"]) == (span.status.STATUS_CODE_ERROR, "model_error")


def test_a_turn_joins_the_trace_of_its_caller(desk):
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, kept = sdk.TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    otel = OpenTelemetry(tracer_provider=provider)
    with provider.get_tracer("host").start_as_current_span("POST /chat") as request:
        desk.agent("Hello.", observers=[otel]).run("Hi")
    otel.flush()
    (root,) = (span for span in kept.get_finished_spans() if span.name.startswith("invoke_agent"))
    assert root.parent.span_id == request.context.span_id


def test_a_script_that_just_exits_still_sends_its_turn(receiver, store):
    script = (
        "import sys; from turnrail import Agent; from turnrail.testing import ScriptedModel\n"
        "from turnrail.trace.otel import OpenTelemetry\n"
        "Agent(ScriptedModel('Hello.'), store=sys.argv[2], observers=[OpenTelemetry(sys.argv[1])]).run('Hi')"
    )
    done = subprocess.run([sys.executable, "-c", script, receiver.url, store], capture_output=True, text=True)
    assert done.stderr == ""
    assert named(receiver, "invoke_agent turnrail")[1]["turnrail.outcome"] == "committed"


def test_an_endpoint_must_be_a_url():
    with pytest.raises(ConfigError, match="http://localhost:4318"):
        OpenTelemetry("collector")
