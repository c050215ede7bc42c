"""Reading, writing and forgetting what is remembered of the turn's user."""

from turnrail.core.errors import InputError
from turnrail.core.sources import MemorySource
from turnrail.tools.context import ToolContext, ToolError, ToolResult
from turnrail.tools.declaration import Tool, tool


def memory_tools(source: MemorySource) -> tuple[Tool, ...]:
    async def memory_get(context: ToolContext, query: str = "") -> ToolResult:
        """Recall what was saved about this user, by key or by topic."""
        return ToolResult(evidence=await source.recall(_user(context), query))

    async def memory_write(key: str, text: str, context: ToolContext) -> dict[str, str]:
        """Save one lasting fact about this user under a short key. The same key replaces it."""
        try:
            await source.write(_user(context), key, text)
        except InputError as error:
            raise ToolError(str(error)) from None
        return {"saved": key}

    async def memory_forget(key: str, context: ToolContext) -> dict[str, str]:
        """Delete the memory with this key for good."""
        if not await source.forget(_user(context), key):
            raise ToolError(f"No memory has the key {key!r}; find the key with memory_get.")
        return {"forgotten": key}

    return (
        tool(memory_get, effect="read_only", trust="local"),
        tool(memory_write, effect="idempotent", trust="local"),
        tool(memory_forget, effect="mutating", trust="local"),
    )


def _user(context: ToolContext) -> str:
    if not context.user:
        raise ToolError("Memory is kept for each user, and this turn has none; the host must pass user=.")
    return context.user
