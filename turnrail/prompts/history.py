"""The history that goes with a prompt, and folding its old part into a summary."""

from collections.abc import Sequence

from turnrail.core.messages import Message
from turnrail.core.session import Exchange, Session, Summary
from turnrail.core.setup import Setup
from turnrail.core.sizes import Size, as_json, text_size
from turnrail.core.turn import TurnState
from turnrail.prompts.asking import Asker
from turnrail.prompts.budget import clipped, even_share, room_for_prompt
from turnrail.prompts.exchanges import Past, Written
from turnrail.prompts.fencing import Rendered
from turnrail.prompts.library import Prompts
from turnrail.prompts.results import Presenter
from turnrail.prompts.standing import standing

MAX_EXCHANGES = 220
"""However short they are, more than this many are folded, which bounds the work of a turn."""

_FULL = 0.8
# A fold costs a model call and empties the provider's cache, so it is rare and takes most of the history.
_KEPT = 0.25
_SUMMARY_SHARE = 0.1
_SUMMARY_TOKENS = 800
_INPUT_SHARE = 0.7
_LEAST_LINE = Size(120, 30)


def history_messages(prompts: Prompts, session: Session, turn: TurnState, count: int) -> Sequence[Message]:
    """The last `count` exchanges."""
    return Past(prompts, session, turn).messages(count) if count else ()


def needs_summary(prompts: Prompts, setup: Setup, session: Session, turn: TurnState) -> bool:
    if turn.summary is not None or not session.exchanges:
        return False
    past, room = Past(prompts, session, turn), _room(prompts, setup, turn)
    is_full = len(past) > MAX_EXCHANGES or not past.size(len(past)).fits(room * _FULL)
    return is_full and Size().fits(room) and _kept(past, room) < len(past)


async def summarise(
    asker: Asker, prompts: Prompts, setup: Setup, session: Session, turn: TurnState
) -> Summary:
    """Fold the oldest exchanges and the last summary into a new one, in one request that fits the window."""
    past, locale = Past(prompts, session, turn), turn.request.locale
    room, mark = room_for_prompt(setup.limits, turn.capabilities), prompts.mark(locale)
    longest = (room * _SUMMARY_SHARE).capped(Size(4 * _SUMMARY_TOKENS, _SUMMARY_TOKENS))
    kept = _kept(past, _room(prompts, setup, turn))
    # What is left of the room holds the instructions, and a second try after an empty reply.
    input_room = room * _INPUT_SHARE
    count = _foldable(past.written[: max(1, len(past) - kept)], input_room)
    earlier = ""
    if past.summary:
        presenter = Presenter(prompts, locale, remote=turn.capabilities.remote)
        earlier = clipped(presenter.text(past.summary.text, past.summary.private), longest, mark)
    lines = [_line(prompts, locale, message) for each in past.written[:count] for message in each.messages]
    cap = even_share([text_size(line) for line in lines], input_room - Size(len(lines), len(lines)))
    inputs = {
        "earlier": earlier,
        "lines": [clipped(line, cap, mark) for line in lines],
        "words": max(10, longest.tokens // 2),
    }
    text = await asker.text("history_summary", inputs)
    sources: list[Exchange | Summary] = [*past.exchanges[:count], *filter(None, [past.summary])]
    return Summary(
        text=clipped(text, longest, mark),
        covers=past.folded + count,
        untrusted=any(source.untrusted for source in sources),
        private=any(source.private for source in sources),
    )


def _room(prompts: Prompts, setup: Setup, turn: TurnState) -> Size:
    """What is there for history and evidence."""
    system = standing(prompts, setup, turn, turn.planned.candidates)
    return room_for_prompt(setup.limits, turn.capabilities) - system.size


def _kept(past: Past, room: Size) -> int:
    """How many of the latest exchanges a fold leaves whole."""
    # The account of what an interrupted turn did is not left to a model's summary.
    keep_last = past.exchanges[-1].answer is None or past.size(1).fits(room * _FULL)
    return max(int(keep_last), min(past.fitting(room * _KEPT), int(MAX_EXCHANGES * _KEPT)))


def _foldable(oldest: Sequence[Written], room: Size) -> int:
    """How many leave each line some length. A backlog, as after a change of model, takes several folds."""
    for count, each in enumerate(oldest):
        room -= (_LEAST_LINE * len(each.messages)).capped(each.size)
        if not Size().fits(room):
            return max(1, count)
    return len(oldest)


def _line(prompts: Prompts, locale: str, message: Message) -> Rendered:
    calls = [f"{call.tool} {as_json(call.args)}" for call in message.calls]
    files = [each.name for each in message.attachments]
    text = Rendered(message.text)
    return prompts.part("history_line", locale, speaker=message.role, text=text, calls=calls, files=files)
