"""Turnrail: audited answers, approved actions, replayable turns."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# Names load on first use, so that importing the package and `turnrail --help` stay quick.
_HOMES = {
    "agent.agent": "Agent",
    "agent.turn": "Event Turn",
    "audit.auditor": "Auditor",
    "core.calls": "Approval Call CallStatus Effect Envelope Exposure Permission Risk Ruling ToolSpec Trust",
    "core.errors": (
        "AlreadyDecided ConfigError InputError ModelUnavailable NotFound SessionBusy SessionDenied "
        "StoreError TurnrailError"
    ),
    "core.evidence": "Citation Evidence Fact",
    "core.plan": "Route Skill",
    "core.setup": "Limits",
    "core.states": "Actor Outcome State",
    "core.verdict": "Issue IssueCode Verdict",
    "evals.fork": "fork",
    "evals.replay": "replay",
    "models.model": "Model",
    "nodes.planner.router": "Router",
    "retrieval.knowledge": "Knowledge",
    "retrieval.live_data": "LiveData",
    "tools.context": "ToolContext ToolResult",
    "tools.declaration": "Tool tool",
    "tools.mcp.config": "MCPServer",
    "tools.policy": "default_policy",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'turnrail' has no attribute {name!r}")
    return getattr(import_module(f"turnrail.{_HOME_OF[name]}"), name)
