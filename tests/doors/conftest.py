from contextlib import ExitStack

import pytest

from agent_core import Settings
from agent_core.testing.server import ModelServer
from tests.cast import billing, helpdesk
from tests.cast.model import play
from tests.doors.servers import API_KEYS, ServerProcess, ServerThread


@pytest.fixture(scope="module")
def module_server(tmp_path_factory):
    with ModelServer(play) as model, ServerProcess(tmp_path_factory.mktemp("server"), model) as process:
        yield process


@pytest.fixture
def server(module_server):
    """The module's `agent-core serve` process, with keys for ann and bob, and its model and ledger wiped.

    It has `url`, `model`, `restart()`, `refunds()` and `log`. Conversations stay from test to test.
    """
    model = module_server.model
    model.respond, model.pace = play, 0.0
    model.requests.clear()
    model.refusals.clear()
    (module_server.folder / "refunds.txt").unlink(missing_ok=True)
    yield module_server
    model.check()
    assert not model.refusals


@pytest.fixture
def serve(model, tmp_path):
    """Start a server on a thread, on this test's store and `model`. It has `url`, `runtime` and `call(coroutine)`.

    A second one is another replica, or the same after a restart. With `api_keys=None` the caller is "local".
    """
    with ExitStack() as stack:

        def serve(*configs, routes=(), named_routes=(), **settings):
            usual = {"model": "test", "openai_base_url": f"{model.url}/v1", "api_keys": API_KEYS, "drain_seconds": 0}
            chosen = Settings(**{"project": tmp_path, "port": 0, "routes": named_routes, **usual, **settings})
            return stack.enter_context(ServerThread(chosen, configs or [billing.config, helpdesk.config], routes))

        yield serve
