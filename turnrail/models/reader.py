"""Gathers what a model streams into one `Reply`."""

from collections.abc import Sequence

from turnrail.core.calls import Call
from turnrail.core.ids import new_id
from turnrail.core.messages import Listener, ModelRequest, Reply, Usage
from turnrail.models.failures import FILTERED, STREAM_BROKEN, Failure
from turnrail.models.fragments import Fragments, NativeCall
from turnrail.models.markup.literals import Malformed, checked, is_cut_json, whole_json
from turnrail.models.markup.scanner import CALL_OPENER, Scanner

_CUT_OFF = frozenset({"length", "max_tokens", "model_length", "model_context_window_exceeded"})
_FILTERED = frozenset({"content_filter", "safety", "refusal"})
_FAILED = frozenset({"error", "abort", "insufficient_system_resource", "network_error"})


class ReplyReader:
    """One attempt's reply so far. A transport fills it in, and `reply` judges the whole."""

    def __init__(self, request: ModelRequest, listener: Listener | None) -> None:
        prompt = request.prompt
        self.scanner = Scanner(request.tools, listener, prompt.shape is not None and not prompt.force)
        self.fragments = Fragments()
        self.finish_reason = ""
        self.input_tokens = self.output_tokens = 0
        self._listener = listener
        self._reasoning: list[str] = []
        self._field: str | None = None

    @property
    def partial(self) -> str:
        return "".join(self.scanner.prose)

    def add_reasoning(self, piece: str, field: str | None) -> None:
        self._reasoning.append(piece)
        self._field = field
        if self._listener:
            self._listener("reasoning", piece)

    def reply(self, model: str, notes: Sequence[str]) -> Reply:
        finish = self.finish_reason.lower()
        if finish in _FILTERED:
            raise Failure(FILTERED, "the provider's content filter stopped the reply")
        if finish in _FAILED:
            raise Failure(STREAM_BROKEN, f"the reply ended with the reason {finish!r}")
        scanner = self.scanner
        scanner.finish()
        text, reasoning = self.partial, "".join(self._reasoning)
        calls, broken = self._calls(), scanner.broken
        cut = next((call.unparsed for call in calls if call.unparsed and is_cut_json(call.unparsed)), None)
        truncated = finish in _CUT_OFF or cut is not None
        if truncated and calls:
            # Even arguments that parse may be cut: some servers close the JSON themselves.
            calls, broken = [], calls[-1].tool
        elif calls:
            broken = None
        elif not text and not truncated and CALL_OPENER.search(reasoning):
            broken = reasoning
        if broken is None and finish == "malformed_function_call":
            broken = finish
        return Reply(
            text=text.rstrip() if calls or broken else text,
            reasoning=reasoning or "".join(scanner.thoughts).strip(),
            reasoning_field=self._field,
            calls=tuple(calls),
            truncated=truncated,
            broken_markup=broken,
            usage=Usage(input_tokens=self.input_tokens, output_tokens=self.output_tokens, model_calls=1),
            model=model,
            notes=tuple(notes),
        )

    def _calls(self) -> list[Call]:
        native = self.fragments.calls
        if not native:
            return [Call(id=new_id(), tool=name, args=args) for name, args in self.scanner.calls]
        # Calls in the text are then left out: a server that parses them may leave their markup in as well.
        taken = {""}
        calls = []
        for each in native:
            calls.append(_parsed(each, new_id() if each.id in taken else each.id))
            taken.add(each.id)
        return calls


def _parsed(call: NativeCall, call_id: str) -> Call:
    written = "".join(call.pieces)
    try:
        args = {} if written.strip() in ("", "null") else checked(whole_json(written))
    except Malformed:
        return Call(
            id=call_id, tool=call.name, unparsed=written.encode(errors="replace").decode(), extra=call.extra
        )
    return Call(id=call_id, tool=call.name, args=args, extra=call.extra)
