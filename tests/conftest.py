import os
from contextlib import AsyncExitStack

import pytest

from agent_core import AgentRegistry, Runtime, Settings
from agent_core.settings import FOREIGN_VARIABLES, PREFIX
from agent_core.testing.server import ModelServer
from tests.cast import billing, helpdesk
from tests.cast.model import play

# Azure's telemetry calls outside and metadata addresses by default. Set before any test module imports it.
os.environ.update(
    APPLICATIONINSIGHTS_STATSBEAT_DISABLED_ALL="true",
    APPLICATIONINSIGHTS_CONTROLPLANE_DISABLED="true",
    APPLICATIONINSIGHTS_SDKSTATS_DISABLED="true",
    MICROSOFT_OTEL_SDKSTATS_DISABLED="true",
    OTEL_EXPERIMENTAL_RESOURCE_DETECTORS="otel",
    HF_HUB_DISABLE_TELEMETRY="1",
)


@pytest.fixture(autouse=True)
def own_project(tmp_path, monkeypatch):
    """Run each test in an empty project, so that a developer's settings and keys reach nothing."""
    foreign = {name for names in FOREIGN_VARIABLES.values() for name in names}
    for name in list(os.environ):
        if name in foreign or (name.startswith(PREFIX) and not name.startswith(f"{PREFIX}TEST_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model():
    """A loopback model that plays the cast. Set `model.respond` to script it otherwise."""
    with ModelServer(play) as server:
        yield server
    assert not server.refusals


@pytest.fixture
async def start(model, tmp_path):
    """Start a runtime on this test's store. A second one is another replica, or the same after a restart."""
    async with AsyncExitStack() as stack:

        async def start(*configs, api="chat", **settings):
            where = {
                "chat": {"openai_base_url": f"{model.url}/v1"},
                "responses": {"foundry_project_endpoint": f"{model.url}/api/projects/p", "azure_openai_api_key": "k"},
            }[api]
            registry = AgentRegistry(configs or [billing.config, helpdesk.config])
            chosen = Settings(**{"project": tmp_path, "model": "test", **where, **settings})
            return await stack.enter_async_context(Runtime(chosen, registry=registry))

        yield start


@pytest.fixture
async def runtime(start):
    return await start()
