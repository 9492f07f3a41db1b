import os
import secrets
from contextlib import AsyncExitStack

import pytest
from azure.cosmos.aio import CosmosClient

from agent_core import Settings
from agent_core.stores import open_store
from agent_core.stores.cosmos.connection import create_container
from tests.stores.cosmos import ANY_KEY, cosmos, cosmos_server  # noqa: F401
from tests.stores.tiers import azurite, cold, hot, redis_server  # noqa: F401


@pytest.fixture
def on_cosmos(request):
    front = request.getfixturevalue("cosmos")
    front.lagging = True
    return {"store": front.url, "store_key": ANY_KEY, "store_database": secrets.token_hex(4)}


@pytest.fixture
async def account():
    """A database of its own in the account whose connection string is AGENTCORE_TEST_COSMOS."""
    parts = dict(part.split("=", 1) for part in os.environ["AGENTCORE_TEST_COSMOS"].split(";") if part)
    url, key, database = parts["AccountEndpoint"], parts["AccountKey"], f"agent-core-test-{secrets.token_hex(4)}"
    async with CosmosClient(url, key) as client:
        await create_container(client, database)
        yield {"store": url, "store_key": key, "store_database": database}
        await client.delete_database(database)


@pytest.fixture(params=["sqlite", "account" if os.environ.get("AGENTCORE_TEST_COSMOS") else "on_cosmos"])
def either(request):
    return {} if request.param == "sqlite" else request.getfixturevalue(request.param)


@pytest.fixture
async def connect(tmp_path):
    async with AsyncExitStack() as stack:

        def connect(where):
            store = open_store(Settings(project=tmp_path, **where))
            stack.push_async_callback(store.close)
            return store

        yield connect
