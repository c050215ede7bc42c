import pytest
from langgraph.checkpoint.conformance import checkpointer_test, validate

from tests.desk import LOOKUP
from turnrail.store import Store, recordings
from turnrail.store.recordings import Batch
from turnrail.store.saver import BatchedSaver


class Eager(BatchedSaver):
    """Commits a batch before every read, so that the suite meets the stored form too."""

    batches = 0

    async def _history(self, thread):
        if json := self.drain(thread):
            self.batches += 1
            self._store.write(recordings.append, thread, self.batches, Batch(None, json))
        return await super()._history(thread)


@pytest.mark.parametrize("kind", [BatchedSaver, Eager])
async def test_the_saver_conforms(store, kind):
    opened = Store(store)

    @checkpointer_test(name=kind.__name__)
    async def saver():
        yield kind(opened)

    report = await validate(saver)
    opened.close()
    assert report.passed_all_base(), [result.failures for result in report.results.values()]


async def test_every_step_is_kept_in_one_batch(desk):
    agent = desk.agent(LOOKUP, "It has shipped.")
    turn = await agent.arun("Where is A-17?")
    saved = [each async for each in BatchedSaver(agent.store).alist({"configurable": {"thread_id": turn.id}})]
    states = [each.checkpoint["channel_values"]["turn"] for each in reversed(saved[:-1])]
    assert [state.at for state in states] == [*turn.path, None]
    assert states[-1] == turn.recording.turn
    assert len(agent.store.read(recordings.checkpoints, turn.id)) == 1
