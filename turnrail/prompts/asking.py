"""Side calls: one template, one model reply, read into a type."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from turnrail.core.errors import UNREADABLE_REPLY, Fault
from turnrail.core.messages import Message, Prompt, Reply
from turnrail.core.states import Actor
from turnrail.prompts.library import Prompts

T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_ECHO_CHARS = 600


class Asker:
    """Asks once more when a reply cannot be read, then raises the `unreadable_reply` fault."""

    def __init__(self, complete: Callable[[Prompt], Awaitable[Reply]], prompts: Prompts, locale: str) -> None:
        self._complete = complete
        self.prompts = prompts
        self.locale = locale

    async def __call__(self, name: str, inputs: Mapping[str, Any], shape: type[Shape]) -> Shape:
        schema, spelled = _schema(shape)
        prompt = self.prompts.render(name, self.locale, **inputs)
        # Some servers ignore `response_format`, so the schema is in the words too.
        rule = self.prompts.text("asking.shape", self.locale, schema=spelled)
        prompt = prompt.but(system=f"{prompt.system}\n\n{rule}".lstrip(), shape=schema)
        return await self._ask(prompt, lambda reply: _read_json(reply, shape))

    async def text(self, name: str, inputs: Mapping[str, Any]) -> str:
        return await self._ask(self.prompts.render(name, self.locale, **inputs), _read_text)

    async def _ask(self, prompt: Prompt, read: Callable[[Reply], T]) -> T:
        reply = await self._complete(prompt)
        try:
            return read(reply)
        except ValueError as problem:
            again = self._corrected(prompt, reply, str(problem))
        reply = await self._complete(again)
        try:
            return read(reply)
        except ValueError as problem:
            message = f"The model's reply to {prompt.purpose} could not be read, twice ({problem})."
            if prompt.purpose.startswith("claim_"):
                message += ' Give the Auditor a stronger judge=, or use claims="lexical".'
            raise Fault(UNREADABLE_REPLY, message, Actor.LLM) from None

    def _corrected(self, prompt: Prompt, reply: Reply, problem: str) -> Prompt:
        escape = self.prompts.fence.text
        echo = escape(reply.text.strip()[:_ECHO_CHARS]) or self.prompts.mark(self.locale)
        note = self.prompts.text("asking.again", self.locale, problem=escape(problem))
        messages = (*prompt.messages, Message(role="assistant", text=echo), Message(role="user", text=note))
        # A reasoning model can spend a template's whole allowance before it writes a word.
        return prompt.but(messages=messages, max_tokens=None if reply.truncated else prompt.max_tokens)


@lru_cache(maxsize=64)
def _schema(shape: type[BaseModel]) -> tuple[dict[str, Any], str]:
    schema = shape.model_json_schema()
    return schema, json.dumps(schema, ensure_ascii=False, separators=(",", ":"))


def _read_text(reply: Reply) -> str:
    if not reply.text.strip():
        raise ValueError("empty reply")
    return reply.text.strip()


def _read_json(reply: Reply, shape: type[Shape]) -> Shape:
    text = _read_text(reply)
    if not text.startswith("{") and (opening := _FENCE.search(text)):
        text = text[opening.end() : text.rindex("```")]
    try:
        return shape.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        raise ValueError(f"/{'/'.join(map(str, first['loc']))}: {first['msg']}") from None
