import asyncio
import time

import pytest
from agent_framework import Message
from agent_framework.exceptions import ChatClientException
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from azure.core.credentials import AccessToken
from azure.core.exceptions import ClientAuthenticationError
from azure.identity.aio import AzureCliCredential

from agent_core.models import credentials
from agent_core.models.clients import create_client
from agent_core.models.credentials import CachedCredential, create_credential
from agent_core.models.failures import explain
from agent_core.settings import Settings
from agent_core.testing.server import ModelServer

HELLO = [Message("user", ["Hi"])]


class Issuer:
    """Numbers its tokens, which last an hour by its own clock."""

    now, issued, down = 0, 0, False

    def time(self):
        return self.now

    async def get_token(self, *scopes, **options):
        await asyncio.sleep(0)
        if self.down:
            raise ClientAuthenticationError("The secret was refused.")
        self.issued += 1
        return AccessToken(str(self.issued), self.now + 3600)


@pytest.fixture
def issuer(monkeypatch):
    issuer = Issuer()
    monkeypatch.setattr(credentials, "time", issuer)
    return issuer


async def test_a_token_is_fetched_once_for_each_scope_and_challenge(issuer):
    credential = CachedCredential(issuer)
    tokens = await asyncio.gather(*(credential.get_token("models") for _ in range(20)))
    assert {token.token for token in tokens} == {"1"}
    assert (await credential.get_token("store")).token == "2"
    assert (await credential.get_token("models", claims="{}")).token == "3"


async def test_a_token_is_renewed_early_and_outlasts_a_failed_renewal(issuer):
    credential = CachedCredential(issuer)
    for now, down, token in [(0, False, "1"), (3000, False, "1"), (3400, True, "1"), (3500, False, "2")]:
        issuer.now, issuer.down = now, down
        assert (await credential.get_token("models")).token == token
    issuer.now, issuer.down = 7100, True
    with pytest.raises(ClientAuthenticationError):
        await credential.get_token("models")


async def test_a_failed_sign_in_says_how_to_sign_in(issuer):
    issuer.down = True
    with ModelServer(lambda request: "Hello.") as server:
        async with create_client(Settings(azure_openai_endpoint=server.url, model="m"), credential=issuer) as client:
            with pytest.raises(ChatClientException) as caught:
                await client.get_response(HELLO)
    error = explain(caught.value)
    assert (error.code, server.requests) == ("model_auth", [])
    assert "az login" in str(error)
    assert "secret" not in str(error)


async def test_the_azure_cli_is_the_default_identity():
    async with create_credential(Settings()) as credential:
        assert isinstance(credential.source, AzureCliCredential)


@pytest.mark.parametrize("given", [{"foundry_hosting_environment": "1"}, {"azure_client_id": "app"}])
async def test_managed_identity_signs_in_when_hosted_or_named(given, monkeypatch):
    asked = []

    async def issue(request):
        asked.append((request.query["resource"], request.query.get("client_id")))
        return web.json_response({"access_token": "issued", "expires_on": int(time.time()) + 3600, "resource": "r"})

    with ModelServer(lambda request: "Hello.") as server:
        async with RawTestServer(issue) as identity:
            monkeypatch.setenv("IDENTITY_ENDPOINT", str(identity.make_url("/token")))
            monkeypatch.setenv("IDENTITY_HEADER", "header")
            monkeypatch.delenv("IDENTITY_SERVER_THUMBPRINT", raising=False)
            settings = Settings(foundry_project_endpoint=f"{server.url}/api/projects/p", model="m", **given)
            async with create_client(settings) as client:
                await client.get_response(HELLO)
                await client.get_response(HELLO)

    assert asked == [("https://ai.azure.com", given.get("azure_client_id"))]
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer issued"] * 2
