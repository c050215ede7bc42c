"""A server's allow-listed tools as declared tools, and `mcp_call`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import orjson

from turnrail.core.calls import Call, CallStatus, Effect, Risk, ToolSpec, Trust
from turnrail.core.errors import ConfigError
from turnrail.tools.arguments import schema_problem, validator_of
from turnrail.tools.context import ToolContext, ToolError, ToolResult, UnusableResult
from turnrail.tools.declaration import Tool, declare
from turnrail.tools.mcp.connection import Connection
from turnrail.tools.running import run_tool
from turnrail.tools.trimming import cut

_MAX_DESCRIPTION_CHARS = 4_000
_MAX_CATALOGUE_LINE_CHARS = 160


def exposed_tools(connection: Connection) -> Iterator[Tool]:
    server, link = connection.server, connection.link
    listed = link.listed if link and not link.problem else None
    for remote in server.allow:
        if listed is not None and remote not in listed:
            offered = cut(", ".join(listed), 1_000) or "nothing"
            raise ConfigError(f"{server.label} has no tool {remote!r}; correct allow=. It offers {offered}.")
        tool = _Remote(connection, remote)
        spec = tool.contracts(listed[remote])[0] if listed else tool.blind_contract()
        yield Tool(spec, tool.run, secrets=server.secrets, origin=server.label)


class _Remote:
    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name
        self._label, self._contract = connection.server.label, connection.server.contract(name)
        self._known: tuple[Any, ToolSpec, ToolSpec | None] | None = None

    def blind_contract(self) -> ToolSpec:
        """For a server that was down at start. `run` checks the arguments once the server says how."""
        url = self._contract.get("url_argument")
        schema = {"properties": {url: {"type": "string"}} if url else {}, "additionalProperties": True}
        return declare({"description": f"A tool of {self._label}.", "parameters": schema, **self._contract})

    def contracts(self, listed: Any) -> tuple[ToolSpec, ToolSpec | None]:
        """The tool's own, and one that holds the schema of its result."""
        if self._known is None or self._known[0] is not listed:
            description = cut(listed.description or "", _MAX_DESCRIPTION_CHARS)
            spec = declare({"description": description, "parameters": listed.input_schema, **self._contract})
            result = spec.but(parameters=listed.output_schema) if listed.output_schema else None
            try:
                validator_of(spec)
                validator_of(result or spec)
            except ConfigError as error:
                raise ConfigError(f"{self._label}: {error}") from None
            self._known = listed, spec, result
        return self._known[1:]

    async def run(self, args: Mapping[str, Any], context: ToolContext) -> Any:
        link = await self._connection.live()
        if self._name not in link.listed:
            raise ToolError(f"{self._label} does not offer {self._name}.")
        spec, shape = self.contracts(link.listed[self._name])
        if problem := schema_problem(spec, args):
            raise ToolError(problem)
        result = await self._connection.call(link, self._name, args)
        if result.is_error:
            texts = (block.text for block in result.content if block.type == "text")
            raise UnusableResult(f"is an error from {self._label}: {' '.join(texts)}")
        if shape and (problem := schema_problem(shape, result.structured_content)):
            raise UnusableResult(f"breaks the schema that {self._label} gave for it: {problem}")
        if result.structured_content is not None:
            return result.structured_content
        parts = [_content(block) for block in result.content]
        return parts[0] if len(parts) == 1 else parts


def _content(block: Any) -> Any:
    if block.type == "text":
        if block.text.lstrip().startswith(("{", "[")):
            with suppress(orjson.JSONDecodeError):
                return orjson.loads(block.text)
        return block.text
    # Bytes of images and audio would fill the budget with base64.
    omitted = {"data": True, "meta": True, "annotations": True, "resource": {"blob", "meta"}}
    return block.model_dump(mode="json", exclude=omitted, exclude_none=True)


def fold_reads(tools: Sequence[Tool]) -> list[Tool]:
    """The tools, with the plain reads among them replaced by one `mcp_call`, which keeps the prompt short.

    The broker rules on `mcp_call`'s contract alone, so that is the strictest of those behind it, and a
    tool that could need an approval of its own keeps its own declaration and is out of its reach.
    """
    reads = {t.spec.name: t for t in tools if _is_plain_read(t.spec)}
    if not reads:
        raise ConfigError(
            "mcp_call reaches only read-only MCP tools; allow some as read_only, or leave it out."
        )
    specs = [t.spec for t in reads.values()]

    def validate(args: Mapping[str, Any]) -> None:
        spec = reads[args["tool"]].spec
        if problem := schema_problem(spec, args.get("arguments", {})):
            raise ToolError(f"{problem}. The schema of {spec.name}: {orjson.dumps(spec.parameters).decode()}")

    async def run(args: Mapping[str, Any], context: ToolContext) -> ToolResult:
        call = Call(id="", tool=args["tool"], args=args.get("arguments", {}))
        envelope = await run_tool(reads[call.tool], call, context)
        if envelope.status is not CallStatus.OK:
            raise ToolError(envelope.error or envelope.status)
        return ToolResult(envelope.result, trimmed=envelope.trimmed)

    properties = {"tool": {"type": "string", "enum": list(reads)}, "arguments": {"type": "object"}}
    contract = {
        "name": "mcp_call",
        "description": "\n".join(["Call one of these tools:", *map(_catalogue_line, specs)]),
        "parameters": {"properties": properties, "required": ["tool"]},
        "effect": Effect.READ_ONLY,
        "trust": max((s.trust for s in specs), key=list(Trust).index),
        "risk": max((s.risk for s in specs), key=list(Risk).index),
        "network": any(s.network for s in specs),
        "private": any(s.private for s in specs),
        "parallel": all(s.parallel for s in specs),
        # Each tool keeps its own limits, inside these.
        "timeout": max((s.timeout + 3) * (s.retries + 1) for s in specs),
        "max_result_chars": max(s.max_result_chars for s in specs),
    }
    return [*(t for t in tools if t.spec.name not in reads), Tool(declare(contract), run, validate)]


def _is_plain_read(spec: ToolSpec) -> bool:
    return spec.effect is Effect.READ_ONLY and spec.risk is not Risk.HIGH and spec.url_argument is None


def _catalogue_line(spec: ToolSpec) -> str:
    required = spec.parameters.get("required", ())
    names = (name if name in required else f"{name}?" for name in spec.parameters["properties"])
    purpose = cut(" ".join(spec.description.split()), _MAX_CATALOGUE_LINE_CHARS)
    return f"{spec.name}({', '.join(names)}): {purpose}"
