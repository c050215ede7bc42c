"""The names that a turn is described in."""

from enum import StrEnum, auto


class Actor(StrEnum):
    """Who does a step, and so who is named when it fails."""

    FSM = auto()
    LLM = auto()
    LANGGRAPH = auto()


class State(StrEnum):
    PLAN_TURN = auto()
    GATHER_EVIDENCE = auto()
    BUILD_PROMPT = auto()
    GENERATE_OR_TOOL = auto()
    AWAIT_APPROVAL = auto()
    EXECUTE_TOOLS = auto()
    AUDIT_ANSWER = auto()
    REGENERATE_FROM_EVIDENCE = auto()
    COMMIT_TURN = auto()
    INTERRUPTED_COMMIT = auto()
    ABORT_TURN = auto()


class Trigger(StrEnum):
    PLANNED = auto()
    EVIDENCE_GATHERED = auto()
    PROMPT_BUILT = auto()
    ANSWER_DRAFTED = auto()
    TOOLS_REQUESTED = auto()
    APPROVAL_NEEDED = auto()
    TOOL_REQUIRED = auto()
    TRUNCATED = auto()
    CONTEXT_OVERFLOW = auto()
    CALLS_DECIDED = auto()
    CALLS_UNDECIDED = auto()
    INVALID_EDIT = auto()
    TOOLS_RAN = auto()
    AUDIT_PASSED = auto()
    AUDIT_REJECTED = auto()
    INTERRUPTED = auto()
    ABORTED = auto()
    FINISHED = auto()


class Outcome(StrEnum):
    COMMITTED = auto()
    INTERRUPTED_COMMITTED = auto()
    STOPPED = auto()
    FAILED = auto()


class SpanName(StrEnum):
    ACCEPT_REQUEST = auto()
    LOAD_SESSION = auto()
    SNAPSHOT_CAPABILITIES = auto()
    ACTIVATE_SKILLS = auto()
    ROUTE_INTENT = auto()
    PLAN_TOOLS = auto()
    PLAN_EXECUTION = auto()
    REWRITE_QUERY = auto()
    PREFILL_TOOLS = auto()
    SUMMARIZE_HISTORY = auto()
    ASSEMBLE_PROMPT = auto()
    CALL_MODEL = auto()
    NORMALIZE_TOOL_CALLS = auto()
    AUTHORIZE_TOOLS = auto()
    AWAIT_APPROVAL = auto()
    RUN_TOOLS = auto()
    CHECK_REQUIRED_TOOLS = auto()
    CHECK_FACTS = auto()
    CHECK_CLAIMS = auto()
    REGENERATE_ANSWER = auto()
    FINALIZE_TURN = auto()
