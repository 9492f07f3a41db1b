"""Which endpoint is chosen, and who sees its key."""

import pytest
from agent_framework import Message
from agent_framework.exceptions import ChatClientException
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agent_core.errors import ConfigError
from agent_core.models import connection
from agent_core.models.clients import create_client, provider_of
from agent_core.models.endpoints import Endpoint, endpoint_of
from agent_core.models.failures import explain
from agent_core.settings import Settings
from agent_core.testing.server import ModelServer

AZURE = "https://acme.openai.azure.com"
FOUNDRY = "https://acme.services.ai.azure.com"
PROJECT = f"{FOUNDRY}/api/projects/desk"


async def greet(settings):
    async with create_client(settings) as client:
        return await client.get_response([Message("user", ["Hi"])])


@pytest.mark.parametrize(
    ("given", "provider"),
    [
        ({}, "embedded"),
        ({"openai_api_key": "k"}, "embedded"),
        ({"openai_api_key": "k", "model": "m"}, "openai"),
        ({"openai_api_key": "k", "provider": "openai"}, "openai"),
        ({"openai_api_key": "k", "model": "m", "azure_openai_endpoint": AZURE}, "azure"),
        ({"foundry_project_endpoint": PROJECT}, "foundry"),
        ({"foundry_project_endpoint": PROJECT, "azure_openai_endpoint": AZURE, "provider": "azure"}, "azure"),
    ],
)
def test_the_settings_choose_the_provider(given, provider):
    assert provider_of(Settings(**given)) == provider


@pytest.mark.parametrize(
    ("setting", "pasted", "url"),
    [
        ("azure_openai_endpoint", f"{AZURE}/", f"{AZURE}/openai/v1"),
        ("azure_openai_endpoint", f'"{AZURE}/openai/v1/"', f"{AZURE}/openai/v1"),
        ("azure_openai_endpoint", f"{AZURE}/openai/deployments/d/chat/completions?api-version=1", f"{AZURE}/openai/v1"),
        ("azure_openai_endpoint", f"{FOUNDRY}/models", f"{FOUNDRY}/openai/v1"),
        ("azure_openai_endpoint", "https://gateway.example/team/openai", "https://gateway.example/team/openai/v1"),
        ("azure_openai_endpoint", PROJECT, f"{PROJECT}/openai/v1"),
        ("foundry_project_endpoint", f"{PROJECT}/", f"{PROJECT}/openai/v1"),
        ("foundry_project_endpoint", f"{PROJECT}/openai/v1/responses", f"{PROJECT}/openai/v1"),
        ("openai_base_url", "http://gpu.example:8000/v1/chat/completions/", "http://gpu.example:8000/v1"),
    ],
)
def test_a_url_works_as_it_is_pasted(setting, pasted, url):
    assert endpoint_of(Settings(**{setting: pasted})).url == url


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"azure_openai_endpoint": AZURE}, "AGENTCORE_MODEL"),
        ({"azure_openai_endpoint": AZURE, "openai_base_url": AZURE}, "AZURE_OPENAI_ENDPOINT and OPENAI_BASE_URL"),
        ({"provider": "foundry"}, "FOUNDRY_PROJECT_ENDPOINT.* is not set"),
        ({"foundry_project_endpoint": FOUNDRY}, "names no project"),
        ({"azure_openai_endpoint": "http://acme.example"}, "unencrypted"),
        ({"azure_openai_endpoint": "http://localhost.example"}, "unencrypted"),
        ({"azure_openai_endpoint": "https://<name>.openai.azure.com"}, "not a full URL"),
        ({"openai_base_url": "localhost:11434/v1"}, "not a full URL"),
        ({"openai_base_url": "http://localhost:port"}, "not a valid URL"),
        ({"openai_base_url": "https://ann:secret@gpu.example"}, "password"),
        ({"openai_base_url": "https://gpu.example", "openai_api_key": "secret…"}, "OPENAI_API_KEY holds"),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(ConfigError, match=message) as caught:
        create_client(Settings(**given))
    assert "secret" not in str(caught.value)


def test_a_project_gets_only_its_own_resources_key():
    given = {"provider": "foundry", "foundry_project_endpoint": PROJECT, "azure_openai_api_key": "k"}
    same = endpoint_of(Settings(**given, azure_openai_endpoint=AZURE))
    other = endpoint_of(Settings(**given, azure_openai_endpoint="https://other.openai.azure.com"))
    assert same == Endpoint(f"{FOUNDRY}/openai/v1", "k")
    assert other == Endpoint(f"{PROJECT}/openai/v1", None, is_project=True)


@pytest.mark.parametrize("setting", ["openai_base_url", "azure_openai_endpoint"])
async def test_the_environment_adds_nothing_to_a_request(setting, monkeypatch):
    with ModelServer(lambda request: "Hello.") as server, ModelServer(lambda request: "Wrong.") as elsewhere:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "MODEL", "CHAT_MODEL", "AD_TOKEN"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
            monkeypatch.setenv(f"AZURE_OPENAI_{name}", "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Gateway-Key: ambient")
        for name in ("OPENAI_BASE_URL", "AZURE_OPENAI_BASE_URL", "http_proxy"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        response = await greet(Settings(**{setting: server.url}, model="m", azure_openai_api_key="for-azure"))

    [request] = server.requests
    sent = f"{request.headers}{request.body}"
    assert response.text == "Hello."
    assert "ambient" not in sent
    assert ("for-azure" in sent) == (setting == "azure_openai_endpoint")


@pytest.mark.parametrize("busy_from", [0, 4])
async def test_a_redirect_is_not_followed(busy_from, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_REQUESTS", busy_from)
    with ModelServer(lambda request: "Wrong.") as elsewhere:

        async def redirect(request):
            return web.Response(status=307, headers={"location": f"{elsewhere.url}/responses"})

        async with RawTestServer(redirect) as server:
            with pytest.raises(ChatClientException) as caught:
                await greet(
                    Settings(azure_openai_endpoint=str(server.make_url("")), azure_openai_api_key="k", model="m")
                )

    assert elsewhere.requests == []
    assert "redirects" in str(explain(caught.value))
