"""Turnrail with its defaults: checkpoints, ledger, tracing, recording and fact checks."""

from contextlib import asynccontextmanager

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL
from turnrail import Agent, Auditor, Knowledge, Model, tool


@asynccontextmanager
async def open_agent(job, claims="off"):
    knowledge = None
    if job.handbook:
        knowledge = Knowledge(index=job.folder / "index")
        knowledge.add_texts({f"page-{number}": text for number, text in enumerate(workload.passages())})
    agent = Agent(
        model=Model(MODEL, base_url=job.url, api_key=KEY, context_window=1_000_000),
        instructions=workload.INSTRUCTIONS,
        tools=[tool(each, effect="read_only") for each in workload.TOOLS],
        knowledge=knowledge,
        auditor=Auditor(claims=claims),
        store=str(job.folder / "turnrail.db"),
    )

    async def talk(session, text):
        async for event in agent.astream(text, session=session):
            if event.type == "draft":
                yield event.text
            elif event.type == "done" and event.turn.outcome != "committed":
                raise RuntimeError(f"the turn ended {event.turn.outcome}: {event.turn.error}")

    try:
        yield talk
    finally:
        await agent.aclose()
