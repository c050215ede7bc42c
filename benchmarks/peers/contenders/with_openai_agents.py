"""The OpenAI Agents SDK, with its SQLite sessions."""

from contextlib import asynccontextmanager

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool
from openai import AsyncOpenAI

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL


@asynccontextmanager
async def open_agent(job):
    agent = Agent(
        name="desk",
        instructions=workload.INSTRUCTIONS,
        model=OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=job.url, api_key=KEY)),
        tools=[function_tool(each) for each in workload.peer_tools(job.handbook)],
    )
    sessions = {}

    async def talk(session, text):
        if session not in sessions:
            sessions[session] = SQLiteSession(session, job.folder / "agents.db")
        async for event in Runner.run_streamed(agent, text, session=sessions[session]).stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                yield event.data.delta

    yield talk
    for session in sessions.values():
        session.close()
