"""Sending traces to OpenTelemetry, in its conventions for generative AI."""

import json
import logging
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from turnrail.core.errors import ConfigError
from turnrail.core.messages import Message, Reply
from turnrail.core.recording import Span
from turnrail.core.states import SpanName
from turnrail.trace.observers import TraceEvent
from turnrail.trace.report import ModelCall, ToolCall, TraceReport
from turnrail.trace.wording import as_text

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import TracerProvider

MAX_BACKLOG = 1_000

_log = logging.getLogger("turnrail")

Attributes = dict[str, Any]


class OpenTelemetry:
    """An observer that exports each turn when it ends, from a thread of its own.

    Spans go to `endpoint`, the URL of an OTLP/HTTP receiver, or else to `tracer_provider`, or else to the
    application's global provider. Prompts, answers, arguments and results go only with `content=True`.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        tracer_provider: "TracerProvider | None" = None,
        name: str = "turnrail",
        provider: str = "openai",
        content: bool = False,
    ) -> None:
        if not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
            raise ConfigError("OpenTelemetry export needs the otel extra; install turnrail[otel].")
        from opentelemetry.trace import get_tracer_provider

        own = endpoint and _exporting_to(endpoint, headers, name)
        self._provider = own or tracer_provider or get_tracer_provider()
        self._name, self._content = name, content
        self._common = {"gen_ai.provider.name": provider}
        # Python joins this thread at exit, and the SDK sends its last batch after that.
        self._thread = ThreadPoolExecutor(1, "turnrail-otel")
        self._room = threading.Semaphore(MAX_BACKLOG)

    def __call__(self, event: TraceEvent) -> None:
        from opentelemetry.context import get_current

        if event.type == "turn_ended":
            if not self._room.acquire(blocking=False):
                raise OverflowError(f"{MAX_BACKLOG} turns wait for export, so this one is dropped")
            self._thread.submit(self._export, event, get_current())

    def flush(self) -> None:
        """Wait until every turn that has ended is sent."""
        self._thread.submit(getattr(self._provider, "force_flush", bool)).result()

    def _export(self, event: TraceEvent, caller: "Context") -> None:
        try:
            if event.report:
                self._emit(event.report, caller)
        except Exception as error:
            _log.warning("Turn %s was not exported to OpenTelemetry: %s", event.turn, type(error).__name__)
        finally:
            self._room.release()

    def _emit(self, report: TraceReport, caller: "Context") -> None:
        from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

        tracer = self._provider.get_tracer("turnrail")
        attributes = self._common | _turn_attributes(report) | {"gen_ai.agent.name": self._name}
        root = tracer.start_span(
            f"invoke_agent {self._name}",
            caller,
            attributes=_set(attributes),
            start_time=_ns(report.started_at),
        )
        if report.error:
            root.set_status(StatusCode.ERROR, report.error.message)
        parents: dict[int | None, Context] = {None: set_span_in_context(root)}
        for _, span in report.nested_spans():
            name, attributes = self._described(span, report)
            kind = SpanKind.CLIENT if span.name is SpanName.CALL_MODEL else SpanKind.INTERNAL
            sent = tracer.start_span(
                name, parents[span.parent], kind, _set(attributes), start_time=_ns(span.start)
            )
            for logged in span.events:
                sent.add_event(logged.name, self._flat(logged.attributes), _ns(logged.at))
            if attributes.get("error.type"):
                sent.set_status(StatusCode.ERROR, span.error)
            sent.end(_ns(span.end))
            parents[span.id] = set_span_in_context(sent)
        root.end(_ns(max((span.end for span in report.spans), default=report.started_at)))

    def _described(self, span: Span, report: TraceReport) -> tuple[str, Attributes]:
        own = {"span": span.name, "actor": span.actor, "state": span.state, "trigger": span.trigger}
        attributes = {f"turnrail.{key}": value for key, value in self._flat(span.attributes | own).items()}
        attributes["error.type"] = span.error and (report.error.code if report.error else "_OTHER")
        for asked in report.model_calls:
            if asked.span == span.id:
                attributes |= self._common | _chat_attributes(asked, report, self._content)
                return f"chat {attributes['gen_ai.request.model']}", attributes
        for call in report.tool_calls:
            if call.span == span.id:
                return f"execute_tool {call.tool}", attributes | _tool_attributes(call, self._content)
        return span.name.value, attributes

    def _flat(self, attributes: Attributes) -> Attributes:
        # Rewritten queries are the user's words.
        return {
            key: value if isinstance(value, int | float) else str(as_text(value))
            for key, value in _set(attributes).items()
            if self._content or key != "queries"
        }


def _exporting_to(endpoint: str, headers: Mapping[str, str] | None, name: str) -> "TracerProvider":
    if not endpoint.startswith(("http://", "https://")):
        raise ConfigError(f"An OTLP endpoint is a URL such as http://localhost:4318, not {endpoint!r:.60}.")
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    except ImportError:
        raise ConfigError("Export to an endpoint needs the otel extra; install turnrail[otel].") from None
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    url = endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, headers=headers)))
    return provider


def _turn_attributes(report: TraceReport) -> Attributes:
    usage, error = report.metrics.usage, report.error
    return {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.conversation.id": report.request.session,
        "gen_ai.request.model": report.plan and report.plan.capabilities.model,
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "turnrail.turn": report.turn,
        "turnrail.outcome": str(report.outcome),
        "turnrail.regenerations": report.metrics.regenerations,
        "turnrail.error.actor": error and error.actor.value,
        "error.type": error and error.code,
    }


def _chat_attributes(call: ModelCall, report: TraceReport, content: bool) -> Attributes:
    prompt, reply = call.prompt, call.reply
    own = report.plan.capabilities.model if report.plan else ""
    attributes: Attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.conversation.id": report.request.session,
        # A side call may have gone to a judge or a router, which only the reply names.
        "gen_ai.request.model": reply.model if reply and prompt.purpose != "answer" else own,
        "gen_ai.request.max_tokens": prompt.max_tokens,
        "gen_ai.output.type": "json" if prompt.shape else "text",
        "error.type": call.error and call.error.code,
    }
    if content:
        attributes["gen_ai.system_instructions"] = _json([{"type": "text", "content": prompt.system}])
        attributes["gen_ai.input.messages"] = _json([_message(each) for each in prompt.messages])
    if reply:
        finish = "length" if reply.truncated else "tool_call" if reply.calls else "stop"
        attributes |= {
            "gen_ai.response.model": reply.model,
            "gen_ai.response.finish_reasons": [finish],
            "gen_ai.usage.input_tokens": reply.usage.input_tokens,
            "gen_ai.usage.output_tokens": reply.usage.output_tokens,
            "gen_ai.output.messages": _json([_message(reply) | {"finish_reason": finish}])
            if content
            else None,
        }
    return attributes


def _tool_attributes(call: ToolCall, content: bool) -> Attributes:
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.call.arguments": _json(call.args) if content else None,
        "gen_ai.tool.call.result": _json(call.result) if content else None,
        "error.type": None if call.status == "ok" else call.status.value,
    }


def _message(message: Message | Reply) -> Attributes:
    if isinstance(message, Message) and message.role == "tool":
        response = {"type": "tool_call_response", "id": message.call_id, "response": message.text}
        return {"role": "tool", "parts": [response]}
    parts: list[Attributes] = [{"type": "text", "content": message.text}] if message.text else []
    parts += ({"type": "tool_call", "id": c.id, "name": c.tool, "arguments": c.args} for c in message.calls)
    return {"role": message.role if isinstance(message, Message) else "assistant", "parts": parts}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _set(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}


def _ns(seconds: float) -> int:
    return int(seconds * 1e9)
