"""A Cosmos DB for tests. Import both fixtures into a conftest, or use `running_cosmos()` outside pytest.

`Settings(store=cosmos.url, store_database=...)` reaches it. Being on loopback, the store creates its container.
"""

import base64
from contextlib import contextmanager

import pytest

from tests.programs import find_program, free_port, listening
from tests.stores.front import Front

ANY_KEY = base64.b64encode(b"any key will do").decode()


@contextmanager
def running_cosmos():
    program, port = find_program("cosmosdb-server", "cosmos"), free_port()
    with (
        listening([program, "--host", "127.0.0.1", "--port", port, "--no-ssl"], port),
        Front(f"http://127.0.0.1:{port}") as front,
    ):
        yield front


@pytest.fixture(scope="session")
def cosmos_server():
    with running_cosmos() as front:
        yield front


@pytest.fixture
def cosmos(cosmos_server):
    """The front, with no faults set and nothing counted. Databases last for the session."""
    cosmos_server.reset()
    return cosmos_server
