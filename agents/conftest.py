import json

import pytest

from agent_core import AgentRegistry, Caller, Runtime, Settings, Turn
from agent_core.events import ApprovalAsked, Done, ToolReturned
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer
from tests.conftest import own_project  # noqa: F401


def obey(request):
    """Make the call that the user's message spells out as JSON."""
    last = request.messages[-1]
    return "Done." if last.role == "tool" else Answer(calls=[Call(*json.loads(last.text))])


@pytest.fixture(scope="session")
def model():
    with ModelServer(obey) as server:
        yield server


@pytest.fixture
async def call(request, model, tmp_path):
    """Have the model call a tool of the specialist under test, and return the result. `approve` decides it."""
    name = request.path.parents[1].name
    settings = Settings(project=tmp_path, cache=tmp_path / "cache", openai_base_url=model.url + "/v1", model="test")
    async with Runtime(settings, registry=AgentRegistry.discover([name])) as runtime:

        async def call(tool, *, user="ann", approve=None, **arguments):
            turn = Turn(caller=Caller(user), agent=name, text=json.dumps([tool, arguments]))
            events = [event async for event in runtime.run(turn)]
            decisions = {event.id: approve for event in events if isinstance(event, ApprovalAsked)}
            assert bool(decisions) == (approve is not None), events
            if decisions:
                events = [event async for event in runtime.run(Turn(caller=Caller(user), decisions=decisions))]
            assert isinstance(events[-1], Done), events
            return "".join(event.result for event in events if isinstance(event, ToolReturned))

        yield call
