"""Past exchanges as messages. Each is written and measured once, so a long session stays cheap."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from turnrail.core.evidence import EvidenceKind
from turnrail.core.messages import Message
from turnrail.core.session import Exchange, Session, Summary
from turnrail.core.sizes import Size, messages_size
from turnrail.core.turn import TurnState
from turnrail.prompts.fencing import Rendered
from turnrail.prompts.library import Prompts
from turnrail.prompts.results import Presenter


@dataclass(frozen=True, slots=True)
class Written:
    messages: tuple[Message, ...]
    size: Size


class Past:
    """A session's summary, and the exchanges after it, as this turn's model would read them."""

    def __init__(self, prompts: Prompts, session: Session, turn: TurnState) -> None:
        key = (prompts, turn.request.locale, turn.capabilities.remote, turn.capabilities.images)
        session = session.summarised(turn.summary)
        self.summary: Summary | None = session.summary
        self.folded = session.folded
        self.exchanges = session.exchanges
        found = session.memo.get(key)
        if found is None:
            found = session.memo[key] = _measured(session.exchanges, key)
        self.written: list[Written] = found[0]
        self._chars: list[int] = found[1]
        self._tokens: list[int] = found[2]

    def __len__(self) -> int:
        return len(self.written)

    def size(self, count: int) -> Size:
        """Of the last `count` exchanges."""
        return Size(self._chars[count], self._tokens[count])

    def fitting(self, room: Size) -> int:
        """How many of the last exchanges fit."""
        return max(0, min(bisect_right(self._chars, room.chars), bisect_right(self._tokens, room.tokens)) - 1)

    def messages(self, count: int) -> list[Message]:
        messages: list[Message] = []
        for each in self.written[max(0, len(self) - count) :]:
            messages += each.messages
        return messages


def _measured(exchanges: tuple[Exchange, ...], key: Any) -> tuple[list[Written], list[int], list[int]]:
    written = [each.memo.get(key) or each.memo.setdefault(key, _write(each, *key)) for each in exchanges]
    chars = accumulate([each.size.chars for each in reversed(written)], initial=0)
    tokens = accumulate([each.size.tokens for each in reversed(written)], initial=0)
    return written, list(chars), list(tokens)


def _write(exchange: Exchange, prompts: Prompts, locale: str, remote: bool, images: bool) -> Written:
    presenter = Presenter(prompts, locale, remote=remote)
    question = "\n\n".join((*_live_data(exchange, presenter), presenter.text(exchange.question)))
    files = tuple(each for each in exchange.attachments if images or not each.media_type.startswith("image/"))
    messages = [Message(role="user", text=question, attachments=files)]
    for round in exchange.rounds:
        results = [presenter.result(envelope) for envelope in round.envelopes]
        messages += presenter.round_messages(round, results, exchange.private)
    if exchange.answer is None:
        ending = str(interruption(prompts, locale, presenter, exchange))
    else:
        ending = presenter.text(exchange.answer, exchange.private)
    messages.append(Message(role="assistant", text=ending))
    return Written(tuple(messages), messages_size(messages))


def _live_data(exchange: Exchange, presenter: Presenter) -> Iterator[str]:
    """Data that was fetched ahead of the model is in no round, and a follow-up question needs it."""
    in_rounds = {
        source
        for round in exchange.rounds
        for envelope in round.envelopes
        for source in (envelope.tool, *(each.source for each in envelope.evidence))
    }
    for evidence in exchange.evidence:
        if evidence.kind in (EvidenceKind.DATA, EvidenceKind.TOOL) and evidence.source not in in_rounds:
            yield presenter.section("data", [presenter.passage(evidence).text], untrusted=evidence.untrusted)


def interruption(prompts: Prompts, locale: str, presenter: Presenter, exchange: Exchange) -> Rendered:
    """What ran in a turn that ended with no answer."""
    actions = [
        {"tool": each.tool, "args": presenter.text(each.args, exchange.private), "status": each.status}
        for round in exchange.rounds
        for each in round.envelopes
        if each.changed_world
    ]
    return prompts.part("truncated_turn", locale, error=exchange.error or "", actions=actions)
