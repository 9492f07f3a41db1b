import json

import pytest

from agent_core.testing.script import Answer, Call
from tests.cast.model import said
from tests.remote.places import Places


def obey(request):
    """Plays a model that is told `tool {arguments}`, and repeats the result."""
    if request.messages[-1].role == "tool":
        return request.messages[-1].text or "no text"
    name, _, arguments = said(request).partition(" ")
    return Answer(calls=[Call(name, json.loads(arguments or "{}"))]) if name in request.tools else "no such tool"


@pytest.fixture
def model(model):
    model.respond = obey
    return model


@pytest.fixture
async def places():
    async with Places() as server:
        yield server


@pytest.fixture(params=["stateless", "sessions"])
async def either(request):
    async with Places(sessions=request.param == "sessions") as server:
        yield server
