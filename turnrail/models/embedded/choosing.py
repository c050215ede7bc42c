"""Tool choice for a model that would call a tool for any message at all.

Offered tools, such a model almost always starts a call, but it is measurably less sure when none fits.
So it calls only when it is sure, and otherwise answers from a prompt that shows no tools.
"""

import math
from dataclasses import replace

from turnrail.core.errors import ModelUnavailable
from turnrail.core.messages import Listener, ModelRequest, Reply, Usage
from turnrail.models.embedded.processes import Server
from turnrail.models.model import Model


async def call_or_answer(
    server: Server, model: Model, request: ModelRequest, listener: Listener | None, threshold: float
) -> Reply:
    assert request.prompt.otherwise
    confidence, spent = await _call_confidence(server, model, request)
    notes = [f"tool call confidence {confidence:.3f}"]
    if confidence >= threshold:
        reply = await model.complete(request)
        made = [(call.tool, call.args) for message in request.prompt.messages for call in message.calls]
        if reply.broken_markup or any((call.tool, call.args) not in made for call in reply.calls):
            return reply.but(usage=reply.usage + spent, notes=(*notes, *reply.notes))
        notes.append("no new call")
        spent += reply.usage
    reply = await model.complete(replace(request, prompt=request.prompt.otherwise, tools=()), listener)
    return reply.but(usage=reply.usage + spent, notes=(*notes, *reply.notes))


async def _call_confidence(server: Server, model: Model, request: ModelRequest) -> tuple[float, Usage]:
    """How likely the reply is to open with call markup. The server keeps the prompt for the call itself."""
    body = {"messages": model.wire_messages(request), "max_tokens": 1, "temperature": 0, "logprobs": True}
    try:
        probe = await server.ask("/v1/chat/completions", body)
    except ModelUnavailable:
        # The request itself will meet the same trouble, such as an overflow, and `Model` knows what it means.
        return 1.0, Usage()
    first = (probe["choices"][0].get("logprobs") or {}).get("content") or []
    confidence = sum(math.exp(token["logprob"]) for token in first if token["token"].startswith("<"))
    return confidence, Usage(input_tokens=probe["usage"]["prompt_tokens"], output_tokens=1, model_calls=1)
