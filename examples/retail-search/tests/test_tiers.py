"""Memory on the store, a real Redis and Azurite, behind the served specialist."""

import base64
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from azure.storage.blob import ContainerClient
from redis import Redis

KEY = base64.b64encode(b"a key for these tests").decode()


@contextmanager
def running(name, *options, **variables):
    """Start a program whose last option takes its port, and wait until it listens."""
    if not (program := shutil.which(name)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH.")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen([program, *options, str(port)], env=os.environ | variables) as process:
        try:
            while not is_listening(port):
                assert process.poll() is None, f"{name} did not start."
                time.sleep(0.05)
            yield port
        finally:
            process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def hot():
    with running("redis-server", "--bind", "127.0.0.1", "--save", "", "--port") as port:
        yield f"redis://127.0.0.1:{port}"


@pytest.fixture
def cold():
    options = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--blobHost", "127.0.0.1"]
    with running("azurite-blob", *options, "--silent", "--blobPort", AZURITE_ACCOUNTS=f"shop:{KEY}") as port:
        yield f"AccountName=shop;AccountKey={KEY};BlobEndpoint=http://127.0.0.1:{port}/shop"


def test_a_shopper_is_remembered_through_all_three_tiers(serve, hot, cold):
    served = serve(AGENTCORE_REDIS_URL=hot, AGENTCORE_BLOB_CONNECTION_STRING=cold)
    redis, container = Redis.from_url(hot), ContainerClient.from_connection_string(cold, "agent-core")

    def use(tool, **arguments):
        """Return what the model was sent in the end, and the turn's spans."""
        served.model.calls(tool, **arguments).says("Done.")
        spans = served.trace_of(served.say("ann", "Go on."))
        return served.model.requests[-1], spans

    def hits(spans):
        return [each.value.bool_value for span in spans for each in span.attributes if each.key == "agent_core.hit"]

    use("remember_preferences", budget=250)
    assert False in hits(use("earlier_searches")[1])
    request, spans = use("earlier_searches")
    assert ("up to 250 euros" in request.instructions, hits(spans)) == (True, [True])
    assert [b'"budget":250' in redis.get(name) for name in redis.scan_iter()] == [True]

    use("remember_preferences", budget=300)
    assert "up to 300 euros" in use("earlier_searches")[0].instructions

    assert not container.exists()
    for query in ("jackets", "footwear", "backpacks", "tents", "sleeping bags", "waterproof", "winter", "ultralight"):
        use("search_products", query=query)
    (blob,) = container.list_blob_names()
    assert b"Ford Sandal" in container.download_blob(blob).readall()

    # With Redis gone, the preferences come from the store and the searches from their blob.
    redis.shutdown(nosave=True)
    request, spans = use("earlier_searches")
    assert "up to 300 euros" in request.instructions
    assert "Searched for ultralight" in request.messages[-1].text
    assert {"memory", "memory.hot", "memory.cold", "store"} <= {span.name for span in spans}
