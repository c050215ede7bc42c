"""A run of turn states, each stored as the fields that differ from the one before."""

from typing import Any

import orjson

from turnrail.core.turn import TurnState


class StateEncoder:
    def __init__(self) -> None:
        self.encoded: list[orjson.Fragment] = []
        self._indexes: dict[int, int] = {}
        self._previous: dict[str, Any] = {}

    def index(self, state: TurnState) -> int:
        """The state's place in `encoded`. The caller keeps the state alive."""
        if id(state) not in self._indexes:
            # States are frozen, so a field that is the same object has the same value.
            previous = self._previous
            changed = {name for name, value in vars(state).items() if previous.get(name, self) is not value}
            self._indexes[id(state)] = len(self.encoded)
            self.encoded.append(
                orjson.Fragment(state.__pydantic_serializer__.to_json(state, include=changed))
            )
            self._previous = vars(state)
        return self._indexes[id(state)]


def decode_states(encoded: list[dict[str, Any]]) -> list[TurnState]:
    fields: dict[str, Any] = {}
    states = []
    for changed in encoded:
        states.append(TurnState.model_validate(fields | changed))
        fields = dict(vars(states[-1]))
    return states
