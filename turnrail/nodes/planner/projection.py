"""What a router sees: the message, and a compact view of the tools and skills."""

from collections.abc import Sequence

from turnrail.core.calls import Effect
from turnrail.core.plan import Skill
from turnrail.core.record import Record
from turnrail.core.session import Exchange
from turnrail.core.setup import Setup
from turnrail.core.turn import Request

_SUMMARY_CHARS = 160
_RECENT_EXCHANGES = 3


class ToolView(Record):
    """A tool without its schema."""

    name: str
    summary: str
    read_only: bool


class Routing(Record):
    """One message to route. Forbidden tools, and skills that require one, are left out."""

    text: str
    user: str | None = None
    groups: tuple[str, ...] = ()
    locale: str = "en"
    recent: tuple[Exchange, ...] = ()
    """The session's last few exchanges, oldest first."""
    tools: tuple[ToolView, ...] = ()
    skills: tuple[Skill, ...] = ()


def project(request: Request, setup: Setup, recent: Sequence[Exchange]) -> Routing:
    if ToolView not in setup.memo:
        setup.memo[ToolView] = [
            ToolView(
                name=spec.name, summary=_summary(spec.description), read_only=spec.effect is Effect.READ_ONLY
            )
            for spec in setup.tools
        ]
    forbidden = set(request.forbid)
    return Routing(
        text=request.text,
        user=request.user,
        groups=request.groups,
        locale=request.locale,
        recent=tuple(recent[-_RECENT_EXCHANGES:]),
        tools=tuple(tool for tool in setup.memo[ToolView] if tool.name not in forbidden),
        skills=tuple(skill for skill in setup.skills if forbidden.isdisjoint(skill.requires)),
    )


def _summary(description: str) -> str:
    first_paragraph = description.strip().partition("\n\n")[0]
    return " ".join(first_paragraph.split())[:_SUMMARY_CHARS]
