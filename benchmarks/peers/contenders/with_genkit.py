"""Genkit's agents, with its file store. Chats stay open, since finding one by id reads every file."""

from contextlib import asynccontextmanager
from inspect import signature

from genkit.exp import Genkit
from genkit.exp.agent import FileSessionStore
from genkit_openai import OpenAI
from pydantic import create_model

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL


def _declare(ai, function):
    """A Genkit tool takes its arguments as one model."""
    arguments = create_model("Arguments", **dict.fromkeys(signature(function).parameters, str))

    async def run(given: arguments):
        return await function(**vars(given))

    return ai.tool(name=function.__name__, description=function.__doc__)(run)


@asynccontextmanager
async def open_agent(job):
    ai = Genkit(plugins=[OpenAI(base_url=job.url, api_key=KEY)])
    agent = ai.define_agent(
        name="desk",
        model=f"openai/{MODEL}",
        system=workload.INSTRUCTIONS,
        tools=[_declare(ai, each) for each in workload.peer_tools(job.handbook)],
        store=FileSessionStore(str(job.folder / "genkit")),
    )
    chats = {}

    async def talk(session, text):
        if session not in chats:
            chats[session] = agent.chat()
        turn = chats[session].send_stream(text)
        async for chunk in turn.stream:
            if chunk.text:
                yield chunk.text
        await turn.response

    yield talk
