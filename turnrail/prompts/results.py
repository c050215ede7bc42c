"""Evidence and tool results, as the text that a model reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from turnrail.core.calls import Call, CallStatus, Envelope
from turnrail.core.evidence import Evidence, EvidenceKind, Fact
from turnrail.core.messages import Message
from turnrail.core.redaction import Redactor
from turnrail.core.session import Round
from turnrail.core.sizes import as_json
from turnrail.prompts.budget import Piece, Tier
from turnrail.prompts.fencing import Rendered
from turnrail.prompts.library import Prompts

_TIERS = {
    EvidenceKind.MEMORY: Tier.MEMORY,
    EvidenceKind.WEB: Tier.WEB,
    EvidenceKind.KNOWLEDGE: Tier.KNOWLEDGE,
    EvidenceKind.DATA: Tier.DATA,
    EvidenceKind.TOOL: Tier.DATA,
}


@dataclass(slots=True)
class Result:
    """An envelope, split into what the model must always be told and what may be trimmed."""

    envelope: Envelope
    notes: list[str]
    pieces: list[Piece]


class Presenter:
    """Escapes, fences and masks. One serves one exchange, in which a masked value keeps its placeholder.

    Only the current turn's passages are `numbered`: an earlier turn's numbers would collide with them.
    """

    def __init__(self, prompts: Prompts, locale: str, *, remote: bool, numbered: bool = False) -> None:
        self._prompts = prompts
        self._locale = locale
        self._remote = remote
        self._numbered = numbered
        self._fence = prompts.fence

    @cached_property
    def _redactor(self) -> Redactor:
        return Redactor(for_model=True)

    def masked(self, value: Any, private: bool) -> Any:
        return self._redactor.value(value) if private and self._remote else value

    def text(self, value: Any, private: bool = False) -> str:
        value = self.masked(value, private)
        return self._fence.text(value if isinstance(value, str) else as_json(value))

    def passage(self, evidence: Evidence, private: bool = False, untrusted: bool = False) -> Piece:
        private = private or evidence.private
        number = evidence.number if self._numbered else 0
        source, location, text = self.masked([evidence.source, evidence.location, evidence.text], private)
        if evidence.kind is EvidenceKind.MEMORY:
            line: str = self._prompts.part("memory_line", self._locale, number=number, key=source, text=text)
        else:
            heading = " ".join(f"{source} ({location})".split() if location else source.split())
            lines = (
                f"[{number}] {heading}" if number else heading,
                *self._facts(evidence.facts, private),
                text,
            )
            line = self._fence.text("\n".join(lines))
        return Piece(_TIERS[evidence.kind], line, number, untrusted or evidence.untrusted)

    def result(self, envelope: Envelope) -> Result:
        private, untrusted = envelope.private, envelope.untrusted
        # Facts come first, because a cut takes the end.
        lines = [self._fence.text(line) for line in self._facts(envelope.facts, private)]
        if envelope.error:
            lines.append(self.text(envelope.error, private))
        if envelope.result is not None and envelope.result != "":
            lines.append(self.text(envelope.result, private))
        pieces = [Piece(Tier.DATA, "\n".join(lines), untrusted=untrusted)] if lines else []
        pieces += [self.passage(each, private, untrusted) for each in envelope.evidence]
        return Result(envelope, self.notes(envelope, empty=not pieces), pieces)

    def notes(self, envelope: Envelope, *, empty: bool = False) -> list[str]:
        notes = []
        if envelope.invalid:
            notes.append(self._say("result.invalid"))
        elif envelope.status is not CallStatus.OK:
            notes.append(self._say(f"result.{envelope.status}"))
        elif empty:
            notes.append(self._say("result.empty"))
        if envelope.edited:
            notes.append(self._say("result.edited", args=self.text(envelope.args, envelope.private)))
        if envelope.trimmed:
            notes.append(self._say("result.trimmed"))
        return notes

    def body(self, result: Result) -> str:
        """A result's text, with what is left of its pieces."""
        kept = [piece for piece in result.pieces if piece.text]
        parts = [*result.notes, *(piece.text for piece in kept if not piece.untrusted)]
        if outside := [piece.text for piece in kept if piece.untrusted]:
            parts.append(self.section("result", outside, untrusted=True))
        if len(kept) < len(result.pieces):
            parts.append(self._prompts.mark(self._locale))
        return "\n".join(parts)

    def call_line(self, result: Result) -> Rendered:
        """A call and its result as plain text, for a request in which no tool can be called."""
        envelope = result.envelope
        call = f"{self.text(envelope.tool)} {self.text(envelope.args, envelope.private)}"
        return Rendered(f"{call}\n{self.body(result)}")

    def section(self, name: str, entries: Iterable[str], *, untrusted: bool = False) -> Rendered:
        """`entries` are escaped already."""
        entries = [Rendered(entry) for entry in entries]
        return self._prompts.part(
            "section_block", self._locale, name=name, entries=entries, untrusted=untrusted
        )

    def round_messages(self, round: Round, results: Sequence[Result], private: bool = False) -> list[Message]:
        """The calls that have a result, and those results. A call never goes without its own."""
        if not results:
            return []
        asked = {call.id: call for call in round.calls}
        request = Message(
            role="assistant",
            text=self.text(round.text, private),
            calls=tuple(self._call(asked[result.envelope.id], private) for result in results),
            reasoning=round.reasoning,
            reasoning_field=round.reasoning_field,
        )
        return [request, *(Message(role="tool", call_id=r.envelope.id, text=self.body(r)) for r in results)]

    def _call(self, call: Call, private: bool) -> Call:
        # A model can copy a chat token from what it read into what it writes.
        tool, args = self._fence.text(call.tool), self._fence.value(self.masked(call.args, private))
        unparsed = call.unparsed and self.text(call.unparsed, private)
        if (tool, args, unparsed) == (call.tool, call.args, call.unparsed):
            return call
        return call.but(tool=tool, args=args, unparsed=unparsed)

    def _facts(self, facts: Sequence[Fact], private: bool) -> list[str]:
        lines = []
        for fact in sorted(facts, key=lambda fact: not fact.required):
            # As a pair, so that the redactor can judge the value by its name.
            (value,) = self.masked({fact.name: fact.value}, private).values()
            bounds = (f"≥ {fact.minimum}", fact.minimum), (f"≤ {fact.maximum}", fact.maximum)
            words = [self.masked(fact.subject, private), f"{fact.name}:", value]
            words += [*(text for text, bound in bounds if bound is not None), fact.unit]
            line = " ".join(str(word) for word in words if word is not None)
            lines.append(self._say("result.required_fact", fact=line) if fact.required else line)
        return lines

    def _say(self, key: str, **values: Any) -> str:
        return self._prompts.text(key, self._locale, **values)
