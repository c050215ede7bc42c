"""Agno, with its SQLite database. By default it sends only the last three turns; here it sends them all."""

from contextlib import asynccontextmanager

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL


@asynccontextmanager
async def open_agent(job):
    agent = Agent(
        model=OpenAIChat(id=MODEL, base_url=job.url, api_key=KEY),
        instructions=workload.INSTRUCTIONS,
        tools=workload.peer_tools(job.handbook),
        db=SqliteDb(db_file=str(job.folder / "agno.db")),
        add_history_to_context=True,
        num_history_runs=10_000,
        telemetry=False,
    )

    async def talk(session, text):
        async for event in agent.arun(text, session_id=session, stream=True):
            if event.event == "RunContent" and event.content:
                yield event.content

    yield talk
