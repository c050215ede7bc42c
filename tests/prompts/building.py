"""Small builders of the states that a prompt is assembled from."""

from turnrail.core.calls import Call, CallStatus, Envelope, ToolSpec
from turnrail.core.evidence import Evidence
from turnrail.core.messages import Capabilities
from turnrail.core.plan import TurnPlan
from turnrail.core.session import Exchange, Round, Session
from turnrail.core.setup import Setup
from turnrail.core.states import State
from turnrail.core.turn import Request, TurnState
from turnrail.prompts.assembly import assemble
from turnrail.prompts.library import Prompts, load_sources

PROMPTS = Prompts(load_sources())
ORDER_ID = {"type": "object", "properties": {"order_id": {"type": "string"}}, "additionalProperties": False}
TOOLS = tuple(
    ToolSpec(name=name, description=f"Does {name}.", parameters=ORDER_ID) for name in ("lookup", "refund")
)


def setup_of(**fields):
    return Setup(
        **{"instructions": "You help at a shop.", "tools": TOOLS, "prompts": PROMPTS.sources, **fields}
    )


def turn_of(text="Where is A-17?", *, model=None, plan=None, request=None, **fields):
    capabilities = Capabilities(model="m", **(model or {}))
    return TurnState(
        **{
            "id": "t",
            "started_at": 0,
            "at": State.BUILD_PROMPT,
            "request": Request(text=text, session="s", **(request or {})),
            "plan": TurnPlan(
                **{"capabilities": capabilities, "candidates": ("lookup", "refund"), **(plan or {})}
            ),
            **fields,
        }
    )


def round_of(result=None, *, tool="lookup", id="c1", status=CallStatus.OK, **details):
    call = Call(id=id, tool=tool, args={"order_id": "A-17"})
    envelope = Envelope.of(call, status, result=result).but(**details)
    return Round(calls=(call,), envelopes=(envelope,))


def passage(number, text, kind="knowledge", **fields):
    return Evidence(**{"kind": kind, "source": f"{kind}.md", "text": text, "number": number, **fields})


def exchange_of(question="Hello?", answer="Hello.", **fields):
    return Exchange(turn="earlier", question=question, answer=answer, **fields)


def session_of(*exchanges, **fields):
    return Session(id="s", exchanges=exchanges, **fields)


def prompt_for(turn, session=None, setup=None):
    return assemble(PROMPTS, setup or setup_of(), session or session_of(), turn)


def all_text(prompt, history=()):
    return "\n".join([prompt.system, *(message.text for message in (*history, *prompt.messages))])
