"""LangGraph's swarm, with its SQLite checkpointer."""

from contextlib import asynccontextmanager

from common import HAND_BACK, TRIAGE, make_tool
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph_swarm import create_handoff_tool, create_swarm


@asynccontextmanager
async def start(plan):
    model = ChatOpenAI(model="scripted", base_url=plan["url"], api_key="none", use_responses_api=False)
    specialists = plan["specialists"]
    handoffs = [create_handoff_tool(agent_name=s["name"], description=s["description"]) for s in specialists]
    back = create_handoff_tool(agent_name="triage")
    agents = [create_agent(model, handoffs, system_prompt=TRIAGE, name="triage")] + [
        create_agent(model, [make_tool(s["name"]), back], system_prompt=s["instructions"] + HAND_BACK, name=s["name"])
        for s in specialists
    ]
    async with AsyncSqliteSaver.from_conn_string(f"{plan['store']}/checkpoints.db") as saver:
        graph = create_swarm(agents, default_active_agent="triage").compile(checkpointer=saver)

        async def say(conversation, text, stream):
            arguments = {"messages": [{"role": "user", "content": text}]}, {"configurable": {"thread_id": conversation}}
            if not stream:
                return (await graph.ainvoke(*arguments))["messages"][-1].content
            chunks = graph.astream(*arguments, stream_mode="messages", subgraphs=True)
            return "".join([chunk.content async for _, (chunk, _) in chunks if chunk.type == "AIMessageChunk"])

        yield say
