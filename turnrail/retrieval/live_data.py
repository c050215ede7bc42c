"""Figures that change too often to index: a host function, or one read-only SQL query."""

import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from turnrail.core.errors import ConfigError
from turnrail.core.evidence import Fact, FactKind
from turnrail.retrieval.files import names
from turnrail.retrieval.settings import positive
from turnrail.retrieval.sql import HOST_PARAMETER, ReadOnlyQuery

_PLAIN_FACTS = 40
"""Past this many cells, only the declared columns become facts. The rows themselves are evidence too."""


class LiveData:
    """Give it in `tools=`. The model chooses the parameters' values and never sees or writes the SQL.

    `parameters` gives a type for each `:name` in `sql`, where it is not `str`. `:user` is the turn's user.
    `facts` describe columns, as in `Fact(name="total", unit="USD", required=True)`, and `subject` is the
    column that says which record a row is about.
    """

    def __init__(
        self,
        function: Callable[..., Any] | None = None,
        *,
        sql: str | None = None,
        database: str | os.PathLike[str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        name: str = "local_data_summary",
        description: str = "",
        facts: Iterable[Fact] = (),
        subject: str | None = None,
        groups: Iterable[str] = (),
        private: bool = False,
        max_rows: int = 100,
        timeout: float = 30,
    ) -> None:
        self.query: ReadOnlyQuery | None = None
        self.parameters: dict[str, Any] = dict(parameters or {})
        if function is None and sql and database and description:
            self.query = ReadOnlyQuery(os.fspath(database), sql)
            chosen = [each for each in self.query.parameters if each != HOST_PARAMETER]
            if unknown := self.parameters.keys() - chosen:
                raise ConfigError(
                    f"The SQL has no :{min(unknown)} for the model to set; correct parameters=."
                )
            self.parameters = {each: self.parameters.get(each, str) for each in chosen}
        elif not callable(function) or sql or database or parameters:
            raise ConfigError("LiveData takes a function, or else sql=, database= and description=.")
        declared = list(facts)
        if not all(isinstance(fact, Fact) for fact in declared):
            raise ConfigError('facts must be a list such as [Fact(name="total", unit="USD")].')
        self.function = function
        self.name = name
        self.description = description
        self.groups = names(groups, "groups")
        self.private = private
        self.max_rows = positive(max_rows, "max_rows")
        self.timeout = timeout
        self._columns = {fact.name: fact for fact in declared}
        self._subject = subject

    @property
    def named_columns(self) -> set[str]:
        """Those that `facts` and `subject` speak of."""
        return {*self._columns, self._subject} if self._subject else set(self._columns)

    def facts_of(self, rows: Sequence[Mapping[str, Any]]) -> Iterator[Fact]:
        few = sum(map(len, rows)) <= _PLAIN_FACTS
        for row in rows:
            subject = row.get(self._subject) if self._subject else None
            for column, cell in row.items():
                if (few or column in self._columns) and (typed := _typed(cell)):
                    declared = self._columns.get(column) or Fact(name=str(column))
                    value, kind = typed
                    if column == self._subject:
                        kind = FactKind.IDENTIFIER
                    elif declared.unit:
                        kind = None  # With a unit, the auditor tells money from a plain number itself.
                    about = declared.subject if subject is None else str(subject)
                    yield declared.but(value=value, kind=declared.kind or kind, subject=about)


def _typed(value: Any) -> tuple[str | int | float, FactKind | None] | None:
    if isinstance(value, bool):
        return str(value).lower(), FactKind.TEXT
    if isinstance(value, int | float | Decimal):
        return (float(value) if isinstance(value, Decimal) else value), FactKind.NUMBER
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat(), FactKind.DATE if isinstance(value, datetime.date) else FactKind.TIME
    return (value, None) if isinstance(value, str) and value else None
