"""One request without its history: what goes where, and which pieces may be trimmed."""

from collections.abc import Iterator
from itertools import groupby

from turnrail.core.calls import CallStatus
from turnrail.core.messages import Message
from turnrail.core.setup import Setup
from turnrail.core.sizes import Size, messages_size, text_size
from turnrail.core.turn import Retry, TurnState
from turnrail.prompts.budget import Piece, Tier, clipped, trim
from turnrail.prompts.exchanges import Past, interruption
from turnrail.prompts.fencing import Rendered
from turnrail.prompts.library import Prompts
from turnrail.prompts.notes import turn_notes
from turnrail.prompts.results import Presenter
from turnrail.prompts.standing import standing

_DRAFT_SHARE = 0.5


class Layout:
    """Built once for a request. `write` shows the pieces as they are by then, trimmed or whole."""

    def __init__(
        self, prompts: Prompts, setup: Setup, past: Past, turn: TurnState, room: Size, answer_only: bool
    ) -> None:
        self._prompts, self._past, self._turn, self._room = prompts, past, turn, room
        self._locale = turn.request.locale
        self._must_cite = setup.audit.require_citations
        # Some providers refuse tool messages in a request that declares no tools, so these get plain text.
        self._answer_only = answer_only
        self.tools = () if self._answer_only else turn.planned.candidates
        self._standing = standing(prompts, setup, turn, self.tools)
        self._presenter = show = Presenter(
            prompts, self._locale, remote=turn.capabilities.remote, numbered=True
        )
        self._gathered = [show.passage(each) for each in turn.evidence]
        self._rounds = [(round, [show.result(each) for each in round.envelopes]) for round in turn.rounds]
        self._failed = [show.result(each) for each in turn.prefilled if each.status is not CallStatus.OK]
        self._notes = turn_notes(prompts, show, turn, self.tools, room)
        self._summary = self._summary_piece()
        results = [*self._failed, *(result for _, results in self._rounds for result in results)]
        self.pieces = [self._summary, *self._gathered, *(p for result in results for p in result.pieces)]
        if allowance := turn.capabilities.passage_tokens:
            for pieces in (self._gathered, *(result.pieces for result in results)):
                self._ration(pieces, allowance)

    def write(self, *, with_history: bool) -> tuple[str, tuple[Message, ...], Size]:
        system, size = self._standing.text, self._standing.size
        if self._summary.text:
            section = f"\n\n{self._summary_section()}"
            system, size = system + section, size + text_size(section)
        text = self._user_text(with_history)
        messages = [Message(role="user", text=text, attachments=self._turn.request.attachments)]
        if not self._answer_only:
            for round, results in self._rounds:
                messages += self._presenter.round_messages(round, results)
        if self._turn.retry is Retry.CONTINUE:
            messages += self._continuation()
        return system, tuple(messages), size + messages_size(messages)

    def _summary_piece(self) -> Piece:
        summary = self._past.summary
        if summary is None:
            return Piece(Tier.SUMMARY, "")
        if summary.private and self._turn.capabilities.remote:
            if "masked" not in summary.memo:
                alone = Presenter(self._prompts, self._locale, remote=True)
                summary.memo["masked"] = alone.masked(summary.text, True)
            return Piece(Tier.SUMMARY, self._presenter.text(summary.memo["masked"]))
        return Piece(Tier.SUMMARY, self._presenter.text(summary.text))

    def _summary_section(self) -> str:
        assert self._past.summary is not None
        summary, key = self._past.summary, (self._prompts, self._locale)
        text, section = summary.memo.get(key, (None, ""))
        if text != self._summary.text:
            entries = [self._prompts.text("summary.lead", self._locale), self._summary.text]
            section = self._presenter.section("summary", entries, untrusted=summary.untrusted)
            summary.memo[key] = self._summary.text, section
        return str(section)

    def _ration(self, pieces: list[Piece], tokens: int) -> None:
        for tier in (Tier.MEMORY, Tier.WEB, Tier.KNOWLEDGE):
            if passages := [piece for piece in pieces if piece.tier is tier]:
                excess = sum(text_size(piece.text).tokens for piece in passages) - tokens
                trim(passages, Size(0, excess), self._prompts.mark(self._locale))

    def _user_text(self, with_history: bool) -> str:
        turn, past = self._turn, self._past
        sections, notes = list(self._sections()), [Rendered(note) for note in self._notes]
        if not with_history and past.exchanges and past.exchanges[-1].answer is None:
            account = interruption(self._prompts, self._locale, self._presenter, past.exchanges[-1])
            sections.insert(0, self._presenter.section("previous_turn", [account]))
        text, hints = self._presenter.text(turn.request.text), self._hints()
        if not (sections or notes or any(hints.values())):
            return text
        inputs = {"sections": sections, "text": Rendered(text), "notes": notes, **hints}
        return str(self._prompts.part("user_message", self._locale, **inputs))

    def _hints(self) -> dict[str, bool]:
        turn = self._turn
        sourced = any(piece.number and piece.text for piece in self.pieces)
        may_cite = sourced and turn.request.output is None
        found_nothing = turn.searched and all(piece.tier is not Tier.KNOWLEDGE for piece in self.pieces)
        report = self._answer_only and bool(turn.rounds) and turn.request.output is None
        # Told to cite, a small model writes only the number; told that it may not know, it says so, even to
        # a greeting. The auditor finds its sources, and rejects what it invents.
        small = turn.capabilities.tools_apart
        return {
            "report": report,
            "sourced": sourced and not small,
            "brief": small and sourced and not (report or self.tools or turn.request.output),
            "cite": may_cite and (self._must_cite or not small),
            "must_cite": may_cite and self._must_cite,
            "found_nothing": found_nothing and not (small and (bool(turn.rounds) or not turn.attempts)),
        }

    def _sections(self) -> Iterator[Rendered]:
        show = self._presenter
        kept = sorted((p for p in self._gathered if p.text), key=lambda piece: (piece.tier, piece.untrusted))
        data = []
        for (tier, untrusted), group in groupby(kept, key=lambda piece: (piece.tier, piece.untrusted)):
            section = show.section(tier.name.lower(), (piece.text for piece in group), untrusted=untrusted)
            if tier is Tier.DATA:
                data.append(section)
            else:
                yield section
        if self._failed:
            data.append(show.section("failed", map(show.call_line, self._failed)))
        if self._answer_only and (ran := [result for _, results in self._rounds for result in results]):
            data.append(show.section("results", map(show.call_line, ran)))
        if data:
            trimmed = any(each.trimmed for each in self._turn.prefilled)
            yield self._prompts.part("prefilled_results", self._locale, sections=data, trimmed=trimmed)

    def _continuation(self) -> list[Message]:
        # The model needs the end of its draft, so a long one loses its start.
        mark = self._prompts.mark(self._locale)
        backwards = self._presenter.text(self._turn.draft)[::-1]
        tail = clipped(backwards, self._room * _DRAFT_SHARE, mark[::-1])[::-1]
        note = str(self._prompts.part("continuation", self._locale))
        return [Message(role="assistant", text=tail), Message(role="user", text=note)]
