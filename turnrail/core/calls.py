"""Tool declarations, calls, approvals and results."""

from enum import StrEnum, auto
from typing import Any, Literal

from turnrail.core.evidence import Evidence, Fact
from turnrail.core.record import Record


class Effect(StrEnum):
    READ_ONLY = auto()
    IDEMPOTENT = auto()
    MUTATING = auto()
    EXTERNAL_ACTION = auto()

    @property
    def repeatable(self) -> bool:
        return self in (Effect.READ_ONLY, Effect.IDEMPOTENT)


class Risk(StrEnum):
    LOW = auto()
    MEDIUM = auto()
    HIGH = auto()


class Trust(StrEnum):
    LOCAL = auto()
    HOST = auto()
    UNTRUSTED = auto()


class ToolSpec(Record):
    """The contract of a tool. The broker decides from this alone."""

    name: str
    description: str = ""
    parameters: dict[str, Any]
    """A JSON Schema that refuses extra properties."""
    effect: Effect = Effect.MUTATING
    risk: Risk = Risk.LOW
    trust: Trust = Trust.HOST
    parallel: bool = True
    private: bool = False
    network: bool = False
    url_argument: str | None = None
    """The argument that names an address to fetch."""
    max_result_chars: int = 16_000
    oversize: Literal["trim", "fail"] = "trim"
    timeout: float = 30.0
    retries: int = 0

    @property
    def declaration(self) -> dict[str, Any]:
        """The part that a model is shown."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


class Call(Record):
    """A tool call as the model asked for it."""

    id: str
    tool: str
    args: dict[str, Any] = {}
    unparsed: str | None = None
    """The argument text, when it is not a JSON object. Such a call never runs."""
    extra: dict[str, Any] | None = None
    """What the server attached as `extra_content` and wants back unchanged."""


class CallStatus(StrEnum):
    OK = auto()
    FAILED = auto()
    DENIED = auto()
    REJECTED = auto()
    TIMED_OUT = auto()
    UNKNOWN = auto()
    CANCELLED = auto()


class Envelope(Record):
    """How a call ended. Every call gets one."""

    id: str
    tool: str
    args: dict[str, Any] = {}
    """The arguments that were used, which are the approver's after an edit."""
    status: CallStatus
    result: Any = None
    """JSON, within the tool's result budget."""
    error: str | None = None
    evidence: tuple[Evidence, ...] = ()
    """Passages that the model can cite, as a search gives them."""
    facts: tuple[Fact, ...] = ()
    trimmed: bool = False
    untrusted: bool = False
    private: bool = False
    invalid: bool = False
    """The name or the arguments were wrong, so nothing ran."""
    edited: bool = False
    changed_world: bool = False
    """A side effect ran or may have."""

    @classmethod
    def of(cls, call: Call, status: CallStatus, **details: Any) -> "Envelope":
        return cls(id=call.id, tool=call.tool, args=call.args, status=status, **details)


class Permission(StrEnum):
    RUN = auto()
    APPROVAL = auto()
    DENY = auto()


class Ruling(Record):
    """What a policy says of one call."""

    permission: Permission
    reason: str = ""


class Exposure(Record):
    """What the model had seen when it asked for a call."""

    untrusted: bool = False
    private: bool = False
    url_given: bool = True
    """The call's URL, if it has one, came verbatim from the user or a search result."""


class Choice(StrEnum):
    APPROVE = auto()
    EDIT = auto()
    REJECT = auto()
    EXPIRE = auto()


class Decision(Record):
    choice: Choice
    args: dict[str, Any] | None = None
    by: str | None = None
    reason: str | None = None
    at: float = 0.0


class Approval(Record):
    """A request for permission, bound to one call and its arguments."""

    schema_name: Literal["turnrail.approval.v1"] = "turnrail.approval.v1"
    id: str
    turn: str
    session: str
    user: str | None = None
    """Who the call would act for, which a tool that reads its context has in no argument."""
    call: str
    tool: str
    args: dict[str, Any]
    risk: Risk
    effect: Effect
    reason: str = ""
    """Why the policy asks."""
    exposure: Exposure = Exposure()
    warning: str | None = None
    """Set when the same call ran before, or may have."""
    problem: str | None = None
    """Why the last edit was refused."""
    requested_at: float
    expires_at: float | None = None
    decision: Decision | None = None

    @property
    def granted_args(self) -> dict[str, Any] | None:
        """The arguments that may run, or None when none may."""
        if self.decision is None:
            return None
        return {Choice.APPROVE: self.args, Choice.EDIT: self.decision.args}.get(self.decision.choice)
