"""A LangGraph checkpointer that keeps every step, and writes them in batches."""

from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    writes_sort_key,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from turnrail.core.turn import TurnState
from turnrail.store import recordings
from turnrail.store.database import Store
from turnrail.store.states import StateEncoder, decode_states

Put = tuple[str, str | None, Checkpoint, CheckpointMetadata]
"""Namespace, parent id, checkpoint, metadata."""
Writes = tuple[str, str, str, str, Sequence[tuple[str, Any]]]
"""Namespace, checkpoint id, task id, task path, and the task's writes."""


@dataclass
class _Log:
    puts: list[Put] = field(default_factory=list)
    writes: list[Writes] = field(default_factory=list)
    stored: bool = True
    """The store may hold earlier batches of this thread."""


class BatchedSaver(BaseCheckpointSaver[int]):
    """Buffers each thread until `drain`, whose result the caller commits with its own transaction."""

    def __init__(self, store: Store) -> None:
        # No module is allowed, so loading a checkpoint imports and calls nothing.
        super().__init__(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._store = store
        self._logs: dict[str, _Log] = {}

    def begin(self, thread: str) -> None:
        """Declare a thread new, which spares a read."""
        self._logs[thread] = _Log(stored=False)

    def drain(self, thread: str) -> bytes | None:
        """Take the thread's buffer as one batch."""
        log = self._logs.pop(thread, None)
        if not log or not (log.puts or log.writes):
            return None
        states = StateEncoder()

        def encode(value: Any) -> Any:
            if value is None:
                return None
            if isinstance(value, TurnState):
                return states.index(value)
            if isinstance(value, dict) and any(isinstance(item, TurnState) for item in value.values()):
                return {key: encode(item) for key, item in value.items()}
            kind, data = self.serde.dumps_typed(value)
            return [kind, b64encode(data).decode()]

        puts = [
            (
                ns,
                parent,
                {**put, "channel_values": {k: encode(v) for k, v in put["channel_values"].items()}},
                meta,
            )
            for ns, parent, put, meta in log.puts
        ]
        writes = [
            (*task, [(channel, encode(value)) for channel, value in made]) for *task, made in log.writes
        ]
        return orjson.dumps(
            {
                "schema_name": "turnrail.checkpoints.v1",
                "puts": puts,
                "writes": writes,
                "states": states.encoded,
            }
        )

    def _decode(self, json: bytes) -> _Log:
        batch = orjson.loads(json)
        states = decode_states(batch["states"])

        def decode(value: Any) -> Any:
            match value:
                case int():
                    return states[value]
                case dict():
                    return {key: decode(item) for key, item in value.items()}
                case [kind, data]:
                    return self.serde.loads_typed((kind, b64decode(data)))
            return None

        for _, _, put, _ in batch["puts"]:
            put["channel_values"] = decode(put["channel_values"])
        for task in batch["writes"]:
            task[-1] = [(channel, decode(value)) for channel, value in task[-1]]
        return _Log(batch["puts"], batch["writes"])

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        at = config["configurable"]
        thread, ns = at["thread_id"], at.get("checkpoint_ns", "")
        self._log(thread).puts.append((ns, at.get("checkpoint_id"), checkpoint, metadata))
        return _config(thread, ns, checkpoint["id"])

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        at = config["configurable"]
        task = (at.get("checkpoint_ns", ""), at["checkpoint_id"], task_id, task_path, tuple(writes))
        self._log(at["thread_id"]).writes.append(task)

    def _log(self, thread: str) -> _Log:
        return self._logs.get(thread) or self._logs.setdefault(thread, _Log())

    async def _history(self, thread: str) -> list[CheckpointTuple]:
        """Every checkpoint of the thread, newest first."""
        logs = [self._logs.get(thread) or _Log()]
        if logs[0].stored:
            logs[:0] = map(self._decode, await self._store.aread(recordings.checkpoints, thread))
        pending = _pending(task for log in logs for task in log.writes)
        puts = {(put[2]["id"], put[0]): put for log in logs for put in log.puts}
        return [
            CheckpointTuple(
                _config(thread, ns, checkpoint["id"]),
                checkpoint,
                metadata,
                _config(thread, ns, parent) if parent else None,
                pending.get((ns, checkpoint["id"]), []),
            )
            for _, (ns, parent, checkpoint, metadata) in sorted(puts.items(), reverse=True)
        ]

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        at = {"checkpoint_ns": "", **config["configurable"]}
        return next((found for found in await self._history(at["thread_id"]) if _is_at(found, at)), None)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        at = config["configurable"] if config else {}
        threads = (
            {at["thread_id"]} if at else {*self._logs, *await self._store.aread(recordings.checkpointed)}
        )
        matches = [
            found
            for thread in threads
            for found in await self._history(thread)
            if _is_at(found, at)
            and (not before or found.checkpoint["id"] < before["configurable"]["checkpoint_id"])
            and all(found.metadata.get(key) == value for key, value in (filter or {}).items())
        ]
        for found in matches[:limit]:
            yield found

    async def adelete_thread(self, thread_id: str) -> None:
        self._logs.pop(thread_id, None)
        await self._store.awrite(recordings.drop_checkpoints, thread_id)


def _config(thread: str, ns: str, checkpoint: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ns, "checkpoint_id": checkpoint}}


def _is_at(found: CheckpointTuple, at: dict[str, Any]) -> bool:
    own = found.config["configurable"]
    return all(at.get(key) in (None, own[key]) for key in ("checkpoint_ns", "checkpoint_id"))


def _pending(tasks: Iterable[Writes]) -> dict[tuple[str, str], list[tuple[str, str, Any]]]:
    """Writes by checkpoint. A repeated write is ignored, except on LangGraph's special channels."""
    slots: dict[tuple[str, str], dict[tuple[str, str, int], tuple[str, str, Any]]] = {}
    for ns, checkpoint, task, path, writes in tasks:
        taken = slots.setdefault((ns, checkpoint), {})
        for index, (channel, value) in enumerate(writes):
            slot = writes_sort_key(path, task, WRITES_IDX_MAP.get(channel, index))
            if channel in WRITES_IDX_MAP or slot not in taken:
                taken[slot] = task, channel, value
    return {at: [taken[slot] for slot in sorted(taken)] for at, taken in slots.items()}
