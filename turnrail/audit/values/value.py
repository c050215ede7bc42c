"""A number, amount, date, time or identifier, as a text states it."""

import re
from dataclasses import dataclass

from turnrail.audit.values.units import MONEY, Unit
from turnrail.core.evidence import FactKind

Day = tuple[int, int, int]
"""Year, month and day. A part that is not stated is 0."""

_NUMBER = FactKind.NUMBER
_NUMERIC_KINDS: dict[object, FactKind] = {"money": FactKind.MONEY, "percent": FactKind.PERCENT}
_NUMERIC = frozenset([_NUMBER, *_NUMERIC_KINDS.values()])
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
        return self.kind in _NUMERIC

    @property
    def readings(self) -> "tuple[tuple[Value, ...], ...]":
        return (self,), *self.otherwise

    @property
    def signed(self) -> float:
        return -self.amount if self.negative else self.amount

    @property
    def base(self) -> float:
        """The signed amount in its dimension's base unit, such as seconds."""
        return self.signed * (self.unit.factor if self.unit else 1)

    def rounds(self, result: float, step: float | None = None) -> bool:
        """Whether it shows `result` to its last digit. That is in base units or, money apart, in its own."""
        readings = [abs(result) / (self.unit.factor if self.unit else 1)]
        if self.unit and not self.unit.fits(MONEY):
            readings.append(abs(result))
        return any(abs(self.amount - each) <= (step or self.step) / 2 + 1e-6 for each in readings)

    def equals(self, result: float) -> bool:
        """As `rounds`, but to two decimals: among many sums, some would round to any whole number."""
        return self.rounds(result, min(self.step, 0.01) if self.step <= 1 else self.step)


def number(amount: float, unit: Unit | None = None, start: int = 0, end: int = 0, step: float = 1.0) -> Value:
    return Value(kind_of(unit), start, end, abs(amount), amount < 0, step, unit)


def kind_of(unit: Unit | None) -> FactKind:
    return _NUMERIC_KINDS.get(unit and unit.dimension, _NUMBER)


def identifier(text: str, start: int = 0) -> Value:
    return Value(FactKind.IDENTIFIER, start, start + len(text), key=_SEPARATORS.sub("", text.lower()))
