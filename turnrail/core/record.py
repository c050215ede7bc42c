"""The base of every structure that is stored or crosses a boundary."""

from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen value. One that is stored on its own has a `schema_name`, which versions all inside it."""

    model_config = ConfigDict(frozen=True, defer_build=True, serialize_by_alias=True, validate_by_name=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields replaced. The changes are trusted, not validated."""
        changed = self.model_copy(update=changes)
        if len(changed.__dict__) > len(self.__pydantic_fields__):
            for name in changed.__dict__.keys() - self.__pydantic_fields__.keys():
                if name in changes:
                    raise AttributeError(f"{type(self).__name__} has no field {name!r}")
                del changed.__dict__[name]
        return changed

    def json_bytes(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Room for what is derived from this value, such as its wire bytes. Never stored or copied."""
        return {}
