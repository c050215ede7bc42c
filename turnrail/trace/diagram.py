"""Geometry for the trace page: the state diagram with a turn's path, and the waterfall."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from turnrail.core.recording import Span
from turnrail.core.states import Actor, SpanName, State, Trigger
from turnrail.trace.report import BRANCHING, TraceReport

WIDTH, HEIGHT = 188, 46
_COLUMN, _ROW, _TOP = 232, 84, 46


class Row(Protocol):
    """A row of the transition table."""

    @property
    def phase(self) -> str: ...
    @property
    def actor(self) -> Actor: ...
    @property
    def moves(self) -> Mapping[Trigger, State | None]: ...


class Box(NamedTuple):
    state: State
    actor: Actor
    x: int
    y: int
    visits: list[int]


class Arrow(NamedTuple):
    source: State
    target: State
    triggers: list[Trigger]
    path: str
    taken: bool
    branching: bool


class Diagram(NamedTuple):
    width: int
    height: int
    phases: dict[str, int]
    boxes: list[Box]
    arrows: list[Arrow]


class Bar(NamedTuple):
    span: Span
    depth: int
    left: float
    width: float
    """Like `left`, in percent."""


def draw(report: TraceReport, table: Mapping[State, Row]) -> Diagram:
    """One column for each phase. Nearly every state can branch, so only a branch that was taken is drawn."""
    in_order = dict.fromkeys(row.phase for row in table.values())
    phases = {phase: 2 + column * _COLUMN for column, phase in enumerate(in_order)}
    path = report.path
    boxes: dict[State, Box] = {}
    for state, row in table.items():
        x = phases[row.phase]
        y = _TOP + _ROW * sum(box.x == x for box in boxes.values())
        boxes[state] = Box(state, row.actor, x, y, [step for step, at in enumerate(path) if at is state])
    floor = max(box.y for box in boxes.values()) + HEIGHT + 16
    taken = {(step.state, step.trigger) for step in report.steps}
    arrows = []
    for state, row in table.items():
        for target in dict.fromkeys(filter(None, row.moves.values())):
            triggers = [trigger for trigger, to in row.moves.items() if to is target]
            used = [trigger for trigger in triggers if (state, trigger) in taken]
            branching, both_ways = triggers[0] in BRANCHING, state in table[target].moves.values()
            if used or not branching:
                route = _route(boxes[state], boxes[target], both_ways, floor)
                arrows.append(Arrow(state, target, used or triggers, route, bool(used), branching))
    arrows.sort(key=lambda arrow: arrow.taken)
    return Diagram(max(phases.values()) + WIDTH + 2, floor + 6, phases, list(boxes.values()), arrows)


def _route(source: Box, target: Box, both_ways: bool, floor: int) -> str:
    """An arrow's SVG path. With `both_ways` it keeps to one side, which leaves room for the way back."""
    right, middle, end = source.x + WIDTH, source.y + HEIGHT // 2, target.y + HEIGHT // 2
    if source is target:  # A loop on the top edge.
        return f"M{right - 38},{source.y} c-4,-24 26,-24 22,-1"
    if source.x == target.x and abs(source.y - target.y) > _ROW:  # Round the boxes between, on the right.
        return f"M{right},{middle + 10} h10 q8,0 8,8 V{end - 8} q0,8 -8,8 h-9"
    if source.x == target.x:  # Straight up or down.
        down = target.y > source.y
        x = source.x + WIDTH // 2 + both_ways * (-12 if down else 12)
        return f"M{x},{source.y + HEIGHT * down} V{target.y - 1 if down else target.y + HEIGHT + 1}"
    if target.x - source.x > _COLUMN:  # Under the columns between.
        return f"M{right},{middle + 16} h30 V{floor} H{target.x - 18} V{end} H{target.x - 1}"
    # To a neighbouring column, changing rows in the gap.
    forward = target.x > source.x
    start, stop = (right, target.x - 1) if forward else (source.x, target.x + WIDTH + 1)
    shift = 0 if not both_ways and source.y == target.y else -12 if forward else 0
    shift += 12 * (not forward and source.y == target.y)
    lane = (start + stop) // 2 + both_ways * (-6 if forward else 6)
    return f"M{start},{middle + shift} H{lane} V{end + shift} H{stop}"


def waterfall(report: TraceReport) -> dict[int, list[Bar]]:
    """The bars of each step."""
    steps: dict[int, list[Bar]] = {step: [] for step in range(len(report.path))}
    if not report.spans:
        return steps
    squeezed = _squeezer(report)
    first = squeezed(min(span.start for span in report.spans))
    scale = 100 / max(squeezed(max(span.end for span in report.spans)) - first, 1e-6)
    for depth, span in report.nested_spans():
        start, end = squeezed(span.start), squeezed(span.end)
        steps.get(span.step, []).append(Bar(span, depth, (start - first) * scale, (end - start) * scale))
    return steps


def _squeezer(report: TraceReport) -> Callable[[float], float]:
    """An hour's wait for an approval would leave no room for the work, so it gets a tenth of the width."""
    waits: list[tuple[float, float]] = []
    for span in report.spans:
        if span.name is SpanName.AWAIT_APPROVAL:
            waits.append((max(span.start, waits[-1][1] if waits else 0.0), span.end))
    removed = max(0.0, 1 - report.metrics.seconds / 9 / max(report.metrics.waiting_seconds, 1e-6))
    return lambda at: at - removed * sum(max(0.0, min(at, end) - start) for start, end in waits)
