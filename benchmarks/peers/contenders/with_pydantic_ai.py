"""Pydantic AI. It ships no store on disk, so each run's new messages are appended to a SQLite table."""

import sqlite3
from contextlib import asynccontextmanager, closing

from pydantic_ai import Agent, ModelMessagesTypeAdapter
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL


@asynccontextmanager
async def open_agent(job):
    agent = Agent(
        OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=job.url, api_key=KEY)),
        instructions=workload.INSTRUCTIONS,
        tools=workload.peer_tools(job.handbook),
    )
    with closing(sqlite3.connect(job.folder / "pydantic.db")) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript("CREATE TABLE runs (session, messages); CREATE INDEX by_session ON runs (session)")

        async def talk(session, text):
            rows = db.execute("SELECT messages FROM runs WHERE session = ? ORDER BY rowid", (session,))
            history = [message for (run,) in rows for message in ModelMessagesTypeAdapter.validate_json(run)]
            async with agent.run_stream(text, message_history=history) as result:
                async for piece in result.stream_text(delta=True, debounce_by=None):
                    yield piece
            with db:
                db.execute("INSERT INTO runs VALUES (?, ?)", (session, result.new_messages_json()))

        yield talk
