"""Live data as a read-only tool, whose rows come with typed facts."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from turnrail.core.errors import TurnrailError
from turnrail.core.evidence import Fact
from turnrail.retrieval.live_data import LiveData
from turnrail.retrieval.sql import HOST_PARAMETER, ReadOnlyQuery
from turnrail.tools.context import ToolContext, ToolError, ToolResult
from turnrail.tools.declaration import Contract, Tool, tool
from turnrail.tools.serialising import fields_of


def local_data_tool(data: LiveData) -> Tool:
    contract = Contract(name=data.name, effect="read_only", private=data.private, timeout=data.timeout)
    if data.description:
        contract["description"] = data.description
    inner = tool(_as_function(data, data.query) if data.query else data.function, **contract)

    async def run(args: Mapping[str, Any], context: ToolContext) -> ToolResult:
        if data.groups and not set(data.groups) & set(context.groups):
            raise ToolError("This user is in none of the groups that may read this data.")
        return _with_facts(data, await inner.run(args, context))

    return Tool(inner.spec, run, inner.validate, secrets=data.query.secrets if data.query else ())


def _as_function(data: LiveData, query: ReadOnlyQuery) -> Callable[..., Any]:
    def select(_context: ToolContext, **args: Any) -> list[dict[str, Any]]:
        if HOST_PARAMETER in query.parameters and not _context.user:
            raise ToolError(
                "This data is kept for each user, and this turn has none; the host must pass user=."
            )
        values = to_jsonable_python(args) | {HOST_PARAMETER: _context.user}
        try:
            rows = query.rows(values, data.max_rows + 1, data.timeout, _context.cancellation)
        except TurnrailError as error:
            raise ToolError(str(error)) from None
        if rows and (missing := data.named_columns - rows[0].keys()):
            raise ToolError(
                f"The query gives no column {min(missing)!r}, only {', '.join(rows[0])}; "
                "the host must correct facts= or subject=."
            )
        return rows

    # With a signature, the schema and the checks of the arguments are those of any other tool.
    types = {"_context": ToolContext, **data.parameters}
    select.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind)
            for name, kind in types.items()
        ]
    )
    return select


def _with_facts(data: LiveData, returned: Any) -> ToolResult:
    if isinstance(returned, ToolResult):
        return returned
    many = isinstance(returned, list | tuple) and not hasattr(returned, "_asdict")
    items = list(returned) if many else [returned]
    trimmed, items = len(items) > data.max_rows, items[: data.max_rows]
    given = [item for item in items if isinstance(item, Fact)]
    plain = [fields_of(item) or item for item in items if not isinstance(item, Fact)]
    facts = [*given, *data.facts_of([row for row in plain if isinstance(row, Mapping)])]
    value = None if given and not plain else plain if many else plain[0]
    return ToolResult(value, facts, trimmed=trimmed)
