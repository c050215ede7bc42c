"""The model that every contender talks to: OpenAI's chat API on loopback, in a process of its own."""

import asyncio
import socket
from dataclasses import dataclass
from functools import cache

import orjson
import uvloop
from aiohttp import web

from benchmarks.peers import workload
from turnrail.core.ids import new_id

SIDE_CALL = {"side_call": True}
_USAGE = {"prompt_tokens": 0, "completion_tokens": workload.CHUNKS, "total_tokens": workload.CHUNKS}


@dataclass(frozen=True)
class Script:
    facts: str = ""
    call_tool: bool = False
    delay: float = 0.0
    """Seconds before each reply."""
    gap: float = 0.0
    """Seconds between chunks."""
    whole: bool = False
    """Send the answer as one chunk, to fill a session quickly."""
    evidence: str = ""
    """Text that must reach the model before it answers."""


def _frame(delta: dict | None, finish: str | None = None, **rest) -> bytes:
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
    chunk = {
        "id": "c",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "gpt-4.1",
        "choices": choices,
    }
    return b"data: " + orjson.dumps(chunk | rest) + b"\n\n"


def _text_frames(pieces: list[str]) -> list[bytes]:
    opening = _frame({"role": "assistant", "content": ""})
    return [opening, *(_frame({"content": piece}) for piece in pieces), _frame({}, "stop")]


@cache
def _answer_frames(facts: str, whole: bool) -> list[bytes]:
    pieces = workload.answer(facts)
    return _text_frames(["".join(pieces)] if whole else pieces)


def _call_frames(name: str, **args: str) -> list[bytes]:
    function = {"name": name, "arguments": orjson.dumps(args).decode()}
    call = {"index": 0, "id": new_id(), "type": "function", "function": function}
    return [_frame({"role": "assistant", "tool_calls": [call]}), _frame({}, "tool_calls")]


def _text(message: dict) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _judgement(body: dict) -> str:
    """The reply to one of Turnrail's two claim calls."""
    claims = {"The order was shipped on 2026-03-14.": "2026-03-14", "Its total is 129.50.": "129.5"}
    if "<claims>" not in _text(body["messages"][-1]):
        return orjson.dumps({"claims": list(claims)}).decode()
    verdicts = [
        {"claim": number, "quote": quote, "verdict": "grounded"}
        for number, quote in enumerate(claims.values(), 1)
    ]
    return orjson.dumps({"verdicts": verdicts}).decode()


class Model:
    def __init__(self) -> None:
        self.script = Script()
        self.seen: list[dict] = []

    async def direct(self, request: web.Request) -> web.Response:
        """Take the next script, and say what was asked under the last."""
        seen, self.seen = self.seen, []
        self.script = Script(**await request.json())
        return web.json_response(seen)

    async def models(self, request: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": "gpt-4.1", "object": "model"}]})

    async def complete(self, request: web.Request) -> web.StreamResponse:
        raw = await request.read()
        frames = self._reply(orjson.loads(raw))
        script = self.script
        if script.delay:
            await asyncio.sleep(script.delay)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for frame in frames:
            await response.write(frame)
            if script.gap:
                await asyncio.sleep(script.gap)
        usage = _USAGE | {"prompt_tokens": len(raw) // 4, "total_tokens": len(raw) // 4 + workload.CHUNKS}
        await response.write_eof(_frame(None, usage=usage) + b"data: [DONE]\n\n")
        return response

    def _reply(self, body: dict) -> list[bytes]:
        script, messages = self.script, body["messages"]
        tools = [tool["function"]["name"] for tool in body.get("tools", ())]
        if not tools:
            self.seen.append(SIDE_CALL)
            return _text_frames([_judgement(body)])
        if messages[-1]["role"] == "user":
            if "search_handbook" in tools:
                return _call_frames("search_handbook", query=_text(messages[-1]))
            if script.call_tool:
                return _call_frames("look_up_order", order_id=workload.ORDER["id"])
        self.seen.append(self._account(messages, tools))
        return _answer_frames(script.facts, script.whole)

    def _account(self, messages: list[dict], tools: list[str]) -> dict:
        """What a request for an answer held, for the runner to check."""
        answer = "".join(workload.answer(self.script.facts))
        texts = [(message["role"], _text(message)) for message in messages]
        return {
            "tools": sum(name.startswith("look_up") for name in tools),
            "questions": sum(role == "user" for role, _ in texts),
            "answers": texts.count(("assistant", answer)),
            "results": sum(role == "tool" and workload.ORDER["carrier"] in text for role, text in texts),
            "evidence": any(self.script.evidence in text for _, text in texts),
        }


if __name__ == "__main__":
    model = Model()
    app = web.Application(client_max_size=2**26)
    app.add_routes(
        [
            web.post("/script", model.direct),
            web.get("/v1/models", model.models),
            web.post("/v1/chat/completions", model.complete),
        ]
    )
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, backlog=1024, print=None, access_log=None, loop=uvloop.new_event_loop())
