"""Serving a small model that would call a tool for any message at all.

Offered tools, such a model almost always starts a call, but it is measurably less sure when none fits.
So it calls only when it is sure, and otherwise answers from a prompt that shows no tools.
"""

import math
from dataclasses import dataclass, replace

from turnrail.core.errors import ModelUnavailable
from turnrail.core.messages import Listener, ModelRequest, Reply, Usage
from turnrail.models.embedded.processes import Server
from turnrail.models.model import Model

PROSE_GRAMMAR = r'root ::= " "? [^<\[{ \t\r\n] .*'
"""Any text that does not open with markup, which the model otherwise copies from the tags in its prompt."""


@dataclass(frozen=True, slots=True)
class Chooser:
    server: Server
    model: Model
    writer: Model
    """The same model, held to `PROSE_GRAMMAR`."""
    threshold: float

    async def complete(self, request: ModelRequest, listener: Listener | None) -> Reply:
        if request.prompt.otherwise is None:
            return await self._plainly(request, listener)
        confidence, spent = await self._call_confidence(request)
        notes = [f"tool call confidence {confidence:.3f}"]
        if confidence >= self.threshold:
            reply = await self.model.complete(request)
            made = [(call.tool, call.args) for message in request.prompt.messages for call in message.calls]
            if new := tuple(call for call in reply.calls if (call.tool, call.args) not in made):
                reply = reply.but(calls=new)
            if new or reply.broken_markup:
                return reply.but(usage=reply.usage + spent, notes=(*notes, *reply.notes))
            notes.append("no new call")
            spent += reply.usage
        reply = await self._plainly(replace(request, prompt=request.prompt.otherwise, tools=()), listener)
        return reply.but(usage=reply.usage + spent, notes=(*notes, *reply.notes))

    async def _plainly(self, request: ModelRequest, listener: Listener | None) -> Reply:
        if request.tools or request.prompt.shape:
            return await self.model.complete(request, listener)
        reply = await self.writer.complete(request, listener)
        # No tool was on offer, so stray markup must not be taken as a wish to call one.
        return reply.but(calls=(), broken_markup=None)

    async def _call_confidence(self, request: ModelRequest) -> tuple[float, Usage]:
        """How likely the reply is to open with markup. The server keeps the prompt for the call itself."""
        messages = self.model.wire_messages(request)
        body = {"messages": messages, "max_tokens": 1, "temperature": 0, "logprobs": True}
        try:
            probe = await self.server.ask("/v1/chat/completions", body)
        except ModelUnavailable:
            # The request itself will meet the same trouble, such as an overflow, and `Model` can name it.
            return 1.0, Usage()
        first = (probe["choices"][0].get("logprobs") or {}).get("content") or []
        confidence = sum(math.exp(token["logprob"]) for token in first if token["token"].startswith("<"))
        return confidence, Usage(input_tokens=probe["usage"]["prompt_tokens"], output_tokens=1, model_calls=1)
