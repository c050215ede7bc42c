"""LangChain's create_agent, with LangGraph's SQLite checkpointer."""

from contextlib import asynccontextmanager

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from benchmarks.peers import workload
from benchmarks.peers.contenders import KEY, MODEL


@asynccontextmanager
async def open_agent(job):
    async with AsyncSqliteSaver.from_conn_string(str(job.folder / "langchain.db")) as saver:
        agent = create_agent(
            ChatOpenAI(model=MODEL, base_url=job.url, api_key=KEY),
            tools=workload.peer_tools(job.handbook),
            system_prompt=workload.INSTRUCTIONS,
            checkpointer=saver,
        )

        async def talk(session, text):
            message = {"messages": [{"role": "user", "content": text}]}
            config = {"configurable": {"thread_id": session}}
            async for chunk, source in agent.astream(message, config, stream_mode="messages"):
                if source["langgraph_node"] == "model" and chunk.content:
                    yield chunk.content

        yield talk
