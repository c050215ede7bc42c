"""Records that hosts write by hand."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from pydantic import ConfigDict, ValidationError

from turnrail.core.errors import ConfigError
from turnrail.core.record import Record

T = TypeVar("T")

# A host writes a list, which a type checker must accept. The record holds a tuple.
if TYPE_CHECKING:
    Many: TypeAlias = Sequence[T]
else:
    Many = tuple[T, ...]


class Written(Record):
    """A mistake is one line of `ConfigError`. A misspelt `forbidden` must not pass in silence."""

    model_config = ConfigDict(extra="forbid")

    if not TYPE_CHECKING:  # Type checkers go on seeing the fields as the parameters.

        def __init__(self, /, *positional: Any, **fields: Any) -> None:
            name, known = type(self).__name__, self.__pydantic_fields__
            if positional:
                raise ConfigError(f"{name} takes keywords only, as in {name}({next(iter(known))}=...).")
            if unknown := fields.keys() - known:
                raise ConfigError(f"{name} has no field {min(unknown)!r}; its fields are {', '.join(known)}.")
            try:
                super().__init__(**fields)
            except ValidationError as error:
                first = error.errors()[0]
                raise ConfigError(f"{name}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from None

        # As pydantic's own RootModel does, so that reading a stored record does not come through here.
        __init__.__pydantic_base_init__ = True
