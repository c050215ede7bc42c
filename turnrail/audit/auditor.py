"""The public auditor: settings for an agent, and a check that needs none."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

import orjson
from pydantic import BaseModel

from turnrail.audit.case import Case
from turnrail.audit.review import review
from turnrail.core import background
from turnrail.core.errors import ConfigError, InputError
from turnrail.core.evidence import Evidence, EvidenceKind, Fact
from turnrail.core.messages import ChatModel, ModelRequest
from turnrail.core.recording import OpenSpan
from turnrail.core.setup import AuditSettings
from turnrail.core.states import Actor, SpanName
from turnrail.core.verdict import ClaimCheck, Verdict

if TYPE_CHECKING:
    from turnrail.prompts.asking import Asker
    from turnrail.prompts.library import Prompts


MAX_ANSWER_CHARS = 200_000
MAX_EVIDENCE_CHARS = 5_000_000


class Auditor:
    """Passes or rejects answers. It never writes or edits one.

    `claims` is "model", "lexical" or "off"; left out, it is "model" where a model can judge and "lexical"
    elsewhere. `judge` takes what `Agent(model=)` takes, and checks claims in place of the answering model.
    `facts=False` turns the value checks off. `require_citations` rejects an answer that uses numbered
    evidence and marks none.
    """

    def __init__(
        self,
        claims: ClaimCheck | None = None,
        *,
        judge: Any = None,
        facts: bool = True,
        require_citations: bool = False,
    ) -> None:
        if claims is not None and claims not in get_args(ClaimCheck):
            raise ConfigError(f'claims={claims!r} is not a claim check; use "model", "lexical" or "off".')
        if judge is not None and claims in ("lexical", "off"):
            raise ConfigError(f'claims="{claims}" never asks the judge; use claims="model" or drop judge=.')
        self.judge: ChatModel | None = None
        if judge is not None:
            from turnrail.models.resolve import resolve_model

            self.judge = resolve_model(judge)
        self.settings = AuditSettings(
            claims=claims, facts=facts, require_citations=require_citations, has_judge=judge is not None
        )
        self._judge_started = False

    def check(self, answer: str, evidence: Any = (), question: str = "") -> Verdict:
        """Audit an answer with no agent.

        `evidence` is a list of texts, JSON values, `Evidence` and `Fact`s, or one of them. The first is what
        the answer cites as [1]. A judge's outage or unreadable verdict raises a `Fault`.
        """
        return background.wait(self.acheck(answer, evidence, question))

    async def acheck(self, answer: str, evidence: Any = (), question: str = "") -> Verdict:
        if not isinstance(answer, str) or not isinstance(question, str):
            raise InputError("The answer and the question must be text; pass each as a str.")
        if self.settings.claims == "model" and self.judge is None:
            raise ConfigError('claims="model" needs a model; pass judge=Model(...) or use claims="lexical".')
        items = evidence if isinstance(evidence, list | tuple | Iterator) else [evidence]
        numbered = [_as_evidence(item, number) for number, item in enumerate(items, 1) if item is not None]
        if len(answer) > MAX_ANSWER_CHARS or sum(len(item.text) for item in numbered) > MAX_EVIDENCE_CHARS:
            raise InputError(
                f"The limits are {MAX_ANSWER_CHARS:,} characters of answer and {MAX_EVIDENCE_CHARS:,} of "
                "evidence; check it in parts."
            )
        asker = await self._asker(self.judge) if self.judge else None
        return await review(Case(answer, question, evidence=numbered), self.settings, asker, untraced)

    async def _asker(self, judge: ChatModel) -> "Asker":
        from turnrail.prompts.asking import Asker

        if not self._judge_started:
            await asyncio.to_thread(lambda: self._prompts.warm())
            if judge.missing() == "weights":
                await judge.download()
            await judge.start()
            self._judge_started = True
        return Asker(lambda prompt: judge.complete(ModelRequest(prompt)), self._prompts, "en")

    @cached_property
    def _prompts(self) -> "Prompts":
        from turnrail.prompts.library import Prompts, load_sources

        return Prompts(load_sources())


def _as_evidence(item: Any, number: int) -> Evidence:
    source = "evidence"
    if isinstance(item, Evidence):
        return item if item.number else item.but(number=number)
    if isinstance(item, str):
        return Evidence(source=source, text=item, number=number)
    if isinstance(item, Fact):
        return Evidence(kind=EvidenceKind.DATA, source=item.name, text="", number=number, facts=(item,))
    try:
        text = orjson.dumps(item, default=_plain, option=orjson.OPT_NON_STR_KEYS).decode()
    except TypeError as error:
        raise InputError(f"Evidence {number} is not JSON ({error}); pass text or a JSON value.") from None
    return Evidence(kind=EvidenceKind.DATA, source=source, text=text, number=number)


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Decimal):
        return float(value)
    raise TypeError


class _Unrecorded:
    def set(self, **attributes: Any) -> None:
        pass

    def log(self, name: str, /, **attributes: Any) -> None:
        pass


@contextmanager
def untraced(name: SpanName, actor: Actor = Actor.FSM, /, **attributes: Any) -> Iterator[OpenSpan]:
    yield _Unrecorded()
