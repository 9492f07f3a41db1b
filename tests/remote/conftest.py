import pytest

from agent_core import AgentRegistry, Runtime, Settings
from agent_core.stores import open_store
from tests.cast import billing
from tests.remote.a2a_servers import Weather
from tests.remote.foundry import Credential, Gateway


@pytest.fixture
async def weather():
    async with Weather() as server:
        yield server


@pytest.fixture(
    params=[(True, "1.0"), (False, "1.0"), (True, "0.3"), (True, "1.0", "HTTP+JSON")],
    ids=["streaming", "whole", "0.3", "rest"],
)
async def any_weather(request):
    async with Weather(*request.param) as server:
        yield server


@pytest.fixture
async def foundry(model, tmp_path, monkeypatch):
    """A project in which billing is a hosted agent. Its store is a local one, in place of Cosmos DB."""
    monkeypatch.setattr("agent_core.remote.access.create_credential", lambda _: Credential())
    (folder := tmp_path / "hosted").mkdir()
    local = Settings(project=folder, model="test", openai_base_url=f"{model.url}/v1", agents=["billing"])
    settings = local.model_copy(update={"foundry_hosting_environment": "1", "store": model.url, "doors": ["responses"]})
    store = open_store(local)
    try:
        runtime = Runtime(settings, registry=AgentRegistry([billing.config]), store=store)
        async with runtime, Gateway(runtime) as gateway:
            yield gateway
    finally:
        await store.close()
