"""An agent's configuration as data: all that replay needs in place of the agent."""

from functools import cached_property
from typing import Literal

from pydantic import Field

from turnrail.core.calls import ToolSpec
from turnrail.core.plan import Skill
from turnrail.core.record import Record
from turnrail.core.verdict import ClaimCheck
from turnrail.core.written import Written


class Limits(Written):
    tool_rounds: int = Field(default=6, ge=0)
    regenerations: int = Field(default=3, ge=0)
    prompt_chars: int = Field(default=400_000, gt=0)
    """The cheap first budget. The model's window is the second."""
    approval_seconds: float | None = Field(default=None, gt=0)
    """How long an approval may wait. By default, for ever."""


class PromptSources(Record):
    templates: dict[str, str]
    """Dotprompt source, by template name."""
    catalogues: dict[str, dict[str, str]]
    """Wording, by locale and then by dotted key."""


class AuditSettings(Record):
    claims: ClaimCheck | None = None
    """None picks `model` where the model can judge, else `lexical`."""
    facts: bool = True
    require_citations: bool = False
    has_judge: bool = False


class Setup(Record):
    schema_name: Literal["turnrail.setup.v1"] = "turnrail.setup.v1"
    instructions: str = ""
    tools: tuple[ToolSpec, ...] = ()
    skills: tuple[Skill, ...] = ()
    limits: Limits = Limits()
    audit: AuditSettings = AuditSettings()
    prompts: PromptSources
    has_knowledge: bool = False
    has_memory: bool = False
    has_router: bool = False
    has_policy: bool = False

    @cached_property
    def specs(self) -> dict[str, ToolSpec]:
        return {spec.name: spec for spec in self.tools}
