"""The framework's own `HandoffBuilder`: one workflow of all agents for each conversation, with file checkpoints."""

from contextlib import asynccontextmanager

from agent_framework import Agent, FileCheckpointStorage, Message
from agent_framework_openai import OpenAIChatCompletionClient
from agent_framework_orchestrations import HandoffBuilder
from common import HAND_BACK, TRIAGE, make_tool


def build(plan, client, conversation):
    def agent(name, instructions, **more):
        return Agent(client, instructions, name=name, require_per_service_call_history_persistence=True, **more)

    triage = agent("triage", TRIAGE)
    specialists = [
        agent(s["name"], s["instructions"] + HAND_BACK, description=s["description"], tools=[make_tool(s["name"])])
        for s in plan["specialists"]
    ]
    # Without this type on the list, a workflow that waits for the user is silently not saved.
    storage = FileCheckpointStorage(f"{plan['store']}/{conversation}", allowed_checkpoint_types=["types:GenericAlias"])
    builder = HandoffBuilder(participants=[triage, *specialists], checkpoint_storage=storage)
    builder.with_start_agent(triage).add_handoff(triage, specialists)
    for specialist in specialists:
        builder.add_handoff(specialist, [triage])
    return builder.build()


@asynccontextmanager
async def start(plan):
    client = OpenAIChatCompletionClient("scripted", base_url=plan["url"], api_key="none")
    workflows, waiting = {}, {}

    async def say(conversation, text, stream):
        if conversation in workflows:
            arguments = {"responses": {waiting[conversation]: [Message("user", [text])]}}
        else:
            workflows[conversation], arguments = build(plan, client, conversation), {"message": text}
        run = workflows[conversation].run(stream=stream, **arguments)
        (request,) = (await (run.get_final_response() if stream else run)).get_request_info_events()
        waiting[conversation] = request.request_id
        return request.data.agent_response.messages[-1].text

    yield say
    await client.close()
