import asyncio
from collections import defaultdict

from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    Message,
    Part,
    Role,
    Task,
    TaskState,
    TaskStatus,
)
from starlette.applications import Starlette

from tests.remote.hosting import Hosted


class Weather(Hosted, AgentExecutor):
    """An agent made with a2a-sdk alone. What it is told chooses how it answers."""

    def __init__(self, streaming=True, version="1.0", binding="JSONRPC"):
        super().__init__()
        self.heard = []
        self.go_on = asyncio.Event()
        self._handlers = []
        self.card = AgentCard(
            name="Weather",
            description="Knows the sky.",
            version="1",
            capabilities=AgentCapabilities(streaming=streaming),
            skills=[AgentSkill(id="forecast", name="Forecast")],
            supported_interfaces=[
                AgentInterface(url=f"{self.origin}/rpc", protocol_binding=binding, protocol_version=version)
            ],
        )

    def app(self):
        self._counts = defaultdict(int)
        self._handlers.append(handler := DefaultRequestHandler(self, InMemoryTaskStore(), self.card))
        rpc = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True)
        rest = create_rest_routes(handler, path_prefix="/rpc")
        return Starlette(routes=[*create_agent_card_routes(self.card), *rpc, *rest])

    async def stop(self):
        await super().stop()
        while self._handlers:
            await self._handlers.pop().aclose()

    async def execute(self, context, queue):
        self.heard.append(context.message)
        self._counts[context.context_id] += 1
        text, task = context.get_user_input(), TaskUpdater(queue, context.task_id, context.context_id)

        def words(text):
            return task.new_agent_message([Part(text=text)])

        if text == "message":
            return await queue.enqueue_event(Message(message_id="m", role=Role.ROLE_AGENT, parts=[Part(text="Hi")]))
        if context.current_task:
            await task.add_artifact([Part(text=f"Rain in {text}")])
            return await task.complete()
        submitted = TaskStatus(state=TaskState.TASK_STATE_SUBMITTED)
        await queue.enqueue_event(Task(id=context.task_id, context_id=context.context_id, status=submitted))
        match text:
            case "forecast":
                await task.add_artifact([Part(text="Let me see.")])
                return await task.requires_input(words("Which city?"))
            case "fail":
                return await task.failed(words("KeyError: password=hush"))
            case "my vpn":
                return await task.reject()
            case "status":
                return await task.complete(words("Fine"))
            case "snapshots":
                for sofar in ("Sun", "Sun and", "Sun and rain"):
                    await task.add_artifact([Part(text=sofar)], artifact_id="a")
            case "map":
                await task.add_artifact([Part(raw=b"PNG", media_type="image/png", filename="map.png")])
            case "empty":
                await task.add_artifact([Part(text=" ")])
            case "json":
                await task.add_artifact([Part(text='{"degrees": 21}')])
            case _:
                await task.start_work(words("Thinking..."))
                await task.add_artifact([Part(text="Sunny")], artifact_id="a")
                if text == "cut":
                    self.cut_connections()
                if text == "wait":
                    await self.go_on.wait()
                await task.add_artifact([Part(text=f" {self._counts[context.context_id]}")], "a", append=True)
        await task.complete()

    async def cancel(self, context, queue):
        self.heard.append("cancel")
        await TaskUpdater(queue, context.task_id, context.context_id).cancel()
