"""Redis and Azurite for tests, on loopback. Import the fixtures into a conftest."""

import base64
import os
import secrets
from contextlib import contextmanager

import pytest
from azure.storage.blob import ContainerClient
from redis import Redis

from tests.programs import find_program, free_port, listening

ACCOUNT_KEY = base64.b64encode(b"the key of a test").decode()


@contextmanager
def running_redis(folder, port):
    """It loads what `SAVE` left in the folder."""
    program = find_program("redis-server", "redis")
    with listening([program, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder], port):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def running_azurite(*options, scheme="http"):
    program, port = find_program("azurite-blob", "azurite"), free_port()
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", port, "--inMemoryPersistence", "--silent"]
    command += ["--disableTelemetry", "--skipApiVersionCheck", *options]
    with listening(command, port, env={**os.environ, "AZURITE_ACCOUNTS": f"test:{ACCOUNT_KEY}"}):
        yield f"{scheme}://127.0.0.1:{port}/test"


def connection_string(url, key=ACCOUNT_KEY):
    return f"AccountName=test;AccountKey={key};BlobEndpoint={url}"


def blobs(where):
    with ContainerClient.from_connection_string(where["blob_connection_string"], where["blob_container"]) as container:
        return list(container.list_blob_names()) if container.exists() else []


def copies(where):
    with Redis.from_url(where["redis_url"]) as redis:
        return [redis.get(name) for name in redis.scan_iter()]


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with running_redis(tmp_path_factory.mktemp("redis"), free_port()) as url:
        yield url


@pytest.fixture(scope="session")
def azurite():
    with running_azurite() as url:
        yield url


@pytest.fixture
def hot(redis_server):
    """Settings for an empty hot tier."""
    with Redis.from_url(redis_server) as redis:
        redis.flushall()
    return {"redis_url": redis_server}


@pytest.fixture
def cold(azurite):
    """Settings for an empty cold tier."""
    return {"blob_connection_string": connection_string(azurite), "blob_container": secrets.token_hex(4)}
