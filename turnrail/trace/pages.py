"""Self-contained HTML. A page runs no script and loads nothing, and every value in it is escaped."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turnrail.core.states import State
from turnrail.trace import diagram, wording
from turnrail.trace.report import TraceReport

if TYPE_CHECKING:
    from jinja2 import Environment


def trace_page(report: TraceReport, table: Mapping[State, diagram.Row]) -> str:
    """`table` is the transition table, `turnrail.graph.table.TABLE`."""
    return render(
        "trace/templates/trace.html",
        report=report,
        table=table,
        diagram=diagram.draw(report, table),
        box_size=(diagram.WIDTH, diagram.HEIGHT),
        waterfall=diagram.waterfall(report),
        spans={span.id: span for span in report.spans},
    )


def render(template: str, **values: Any) -> str:
    """`template` is a path inside the package."""
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for shown in (wording.duration, wording.moment, wording.as_text, wording.call_text, wording.span_text):
        environment.filters[shown.__name__] = shown
    return environment
