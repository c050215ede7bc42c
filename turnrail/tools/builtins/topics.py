"""Forwarding a call, by topic, to a service that the host names."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

from pydantic import ValidationError

from turnrail.core.calls import CallStatus
from turnrail.core.errors import ConfigError
from turnrail.core.evidence import Fact
from turnrail.core.record import Record
from turnrail.tools.builtins.http import Response, request
from turnrail.tools.context import OutcomeUnknown, ToolContext, ToolError, ToolResult
from turnrail.tools.credentials import checked_url, secrets_in
from turnrail.tools.declaration import Contract, Tool, declare


class TopicRequest(Record):
    schema_name: Literal["turnrail.topic_request.v1"] = "turnrail.topic_request.v1"
    topic: str
    payload: dict[str, Any]
    user: str | None
    groups: tuple[str, ...]
    session: str
    turn: str
    idempotency_key: str


class TopicReply(Record):
    status: CallStatus
    result: Any = None
    error: str | None = None
    facts: tuple[Fact, ...] = ()


def remote_topic(
    url: str,
    topics: Mapping[str, str],
    /,
    *,
    headers: Mapping[str, str] | None = None,
    **contract: Unpack[Contract],
) -> Tool:
    """Posts each call to `url`. `topics` describes each topic to the model; all share one contract."""
    checked_url(url, "remote_topic")
    if not isinstance(topics, Mapping) or not topics:
        raise ConfigError('remote_topic needs topics with descriptions, as in {"stock": "Stock of a SKU."}.')
    if "effect" not in contract:
        # It would count as mutating, and so be denied every time.
        raise ConfigError('remote_topic needs effect="read_only", or for writes an effect and trust="host".')
    properties = {"topic": {"type": "string", "enum": list(topics)}, "payload": {"type": "object"}}
    lines = (f"{topic}: {description}" for topic, description in topics.items())
    defaults = {
        "name": "remote_topic",
        "description": "\n".join(["Send a request to the service for one of these topics:", *lines]),
        "parameters": {"properties": properties, "required": ["topic"]},
        "trust": "untrusted",
        "network": True,
    }
    spec = declare({**defaults, **contract})
    service = f"The service behind {spec.name}"

    async def run(args: Mapping[str, Any], context: ToolContext) -> ToolResult:
        asker = {
            name: getattr(context, name) for name in ("user", "groups", "session", "turn", "idempotency_key")
        }
        body = TopicRequest(topic=args["topic"], payload=args.get("payload", {}), **asker).model_dump(
            mode="json"
        )
        sent = {**(headers or {}), "Idempotency-Key": context.idempotency_key}
        return _result(service, await request(service, "POST", url, json=body, headers=sent))

    return Tool(spec, run, secrets=secrets_in(url, headers), origin=service)


def _result(service: str, response: Response) -> ToolResult:
    try:
        reply = TopicReply.model_validate(response.json())
    except ValidationError:
        if 300 <= response.status < 500:
            raise response.failure(service) from None
        raise OutcomeUnknown(f"{service} answered HTTP {response.status} without an envelope.") from None
    if reply.status is CallStatus.OK and response.status < 300:
        return ToolResult(reply.result, facts=reply.facts)
    refused = reply.status in (CallStatus.FAILED, CallStatus.DENIED, CallStatus.REJECTED)
    cause = reply.error or f"HTTP {response.status}"
    raise (ToolError if refused else OutcomeUnknown)(f"{service} answered {reply.status}: {cause}")
