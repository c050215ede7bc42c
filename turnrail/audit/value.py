"""A number, amount, date, time or identifier, as a text states it."""

import re
from dataclasses import dataclass

from turnrail.audit.units import Unit
from turnrail.core.evidence import FactKind

Day = tuple[int, int, int]
"""Year, month and day. A part that is not stated is 0."""

_SEPARATORS = re.compile(r"[\W_]+")


@dataclass(slots=True, eq=False)
class Value:
    kind: FactKind
    start: int = 0
    end: int = 0
    amount: float = 0.0
    """Without its sign, because words carry a sign as often as a dash does."""
    negative: bool = False
    step: float = 1.0
    """The size of the last digit shown."""
    unit: Unit | None = None
    noun: str = ""
    """The word that follows a number with no unit."""
    key: str = ""
    """An identifier, less its case and punctuation."""
    days: tuple[Day, ...] = ()
    """Each way to read a date."""
    minutes: tuple[int, ...] = ()
    """Each way to read a time, in minutes after midnight."""
    loose: bool = False
    """It may be no statement of a value at all, like the "one" of "one of the best"."""
    otherwise: "tuple[tuple[Value, ...], ...]" = ()
    """Other ways to read the same characters, each as one or more values."""

    @property
    def numeric(self) -> bool:
        return self.kind in (FactKind.NUMBER, FactKind.MONEY, FactKind.PERCENT)

    @property
    def signed(self) -> float:
        return -self.amount if self.negative else self.amount


def number(amount: float, unit: Unit | None = None, start: int = 0, end: int = 0, step: float = 1.0) -> Value:
    return Value(kind_of(unit), start, end, abs(amount), amount < 0, step, unit)


def kind_of(unit: Unit | None) -> FactKind:
    if unit is None:
        return FactKind.NUMBER
    return {"money": FactKind.MONEY, "percent": FactKind.PERCENT}.get(unit.dimension, FactKind.NUMBER)


def identifier(text: str, start: int = 0) -> Value:
    return Value(FactKind.IDENTIFIER, start, start + len(text), key=_SEPARATORS.sub("", text.lower()))
