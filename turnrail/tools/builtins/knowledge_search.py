"""Searching the knowledge base again, in the model's own words."""

from typing import Annotated

from pydantic import Field

from turnrail.core.sources import KnowledgeSource
from turnrail.tools.context import ToolContext, ToolResult
from turnrail.tools.declaration import Tool, tool


def knowledge_search_tool(source: KnowledgeSource) -> Tool:
    async def knowledge_search(
        query: Annotated[str, Field(min_length=1)], context: ToolContext
    ) -> ToolResult:
        """Search the company's documents for passages that the evidence so far lacks."""
        findings = await source.find([query], groups=context.groups)
        return ToolResult(evidence=findings.evidence)

    return tool(knowledge_search, effect="read_only", trust="local")
