import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import azure.functions as func
import httpx2 as httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from agent_core import Settings
from agent_core.doors import entra
from agent_core.doors.app import create_app
from agent_core.errors import ConfigError
from tests.doors.servers import API_KEYS, KEYS, headers

WHO = [Route("/who", lambda request: PlainTextResponse(request.user.user_id))]
TENANT = "11111111-2222-3333-4444-555555555555"
FOUNDRY = {"foundry_hosting_environment": "1", "store": "https://account.documents.azure.com"}


def who(server, sent=None):
    answer = httpx.get(f"{server.url}/who", headers=sent)
    return answer.text if answer.is_success else answer.status_code


def test_a_key_names_its_user_as_a_bearer_token_or_in_the_chosen_header(serve):
    server = serve(routes=WHO, api_keys=f" {API_KEYS}, ann:spare:key ,", api_key_header="X-Team-Key")
    assert who(server, headers("bob")) == "bob"
    assert who(server, {"x-team-key": KEYS["ann"]}) == who(server, {"authorization": "bearer spare:key"}) == "ann"
    assert who(server, {**headers("bob"), "x-agent-user-id": "ann"}) == "bob"
    wrong = [{}, {"x-team-key": ""}, {"api-key": KEYS["ann"]}, {"x-agent-user-id": "ann"}, {"x-team-key": b"\xe9"}]
    assert {who(server, sent) for sent in [*wrong, {"authorization": f"Bearer {KEYS['ann'][:-1]}"}]} == {401}


@pytest.mark.parametrize("keys", ["s3cret", "ann:", ":s3cret", "ann:s3cret,bob:s3cret", ","])
def test_bad_keys_refuse_to_start_and_are_not_shown(keys):
    with pytest.raises(ConfigError, match="AGENTCORE_API_KEYS") as refused:
        create_app(Settings(api_keys=keys))
    assert "s3cret" not in str(refused.value)


def test_with_no_keys_the_caller_is_local_and_only_this_machine_is_served(serve):
    server = serve(routes=WHO, api_keys=None)
    for sent in ({"x-agent-user-id": "ann"}, {"host": "localhost:1"}, {"host": "[::1]:1"}, {"origin": server.url}):
        assert who(server, sent) == "local"
    for sent in (
        {"host": "rebound.example"},
        {"host": "localhost.example"},
        {"origin": "https://site.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"x-forwarded-for": "127.0.0.1"},
    ):
        assert who(server, sent) == 403


@pytest.mark.parametrize("setting", [{"host": "0.0.0.0"}, {"host": "::"}, {"public_url": "https://a.example"}])
def test_an_open_server_refuses_to_start_off_loopback(setting):
    with pytest.raises(ConfigError, match="AGENTCORE_API_KEYS"):
        create_app(Settings(**setting))
    create_app(Settings(**setting, api_keys=API_KEYS))


async def test_an_open_app_under_another_server_answers_no_other_machine(runtime):
    for peer, status in (("192.0.2.7", 403), ("127.0.0.1", 200)):
        with TestClient(create_app(runtime=runtime, routes=WHO), "http://localhost", client=(peer, 1)) as client:
            assert [client.get(path).status_code for path in ("/who", "/readiness")] == [status, status]


@pytest.mark.parametrize(("keys", "status"), [(None, 403), (API_KEYS, 200)], ids=["open", "keys"])
async def test_azure_functions_serves_the_app_only_with_keys(start, keys, status):
    host = func.AsgiMiddleware(create_app(runtime=await start(api_keys=keys)))
    await host.notify_startup()
    body = json.dumps({"input": "invoice 7?", "stream": True}).encode()
    sent = {"host": "localhost", **headers()}
    answer = await host.handle_async(func.HttpRequest("POST", "http://localhost/responses", headers=sent, body=body))
    await host.notify_shutdown()
    assert (answer.status_code, b"response.completed" in answer.get_body()) == (status, status == 200)


def test_only_an_allowed_site_may_call_from_a_page(serve):
    server = serve(routes=WHO, allowed_origins="https://Portal.example/", public_url="https://assistant.example")
    sites = ("https://portal.example", "https://assistant.example", "https://other.example")
    assert [who(server, {**headers(), "origin": site}) for site in sites] == ["ann", "ann", 403]
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    preflight = httpx.options(f"{server.url}/responses", headers={**asking, "origin": sites[0]})
    assert preflight.headers["access-control-allow-origin"] == sites[0]


@pytest.mark.parametrize("store", [".agent-core/store.db", "/home/session/store.db", "http://db.example"])
def test_on_foundry_a_store_that_would_not_last_refuses_to_start(store):
    with pytest.raises(ConfigError, match=r"sandbox.*Cosmos DB"):
        create_app(Settings(**{**FOUNDRY, "store": store}))


async def test_behind_foundry_its_headers_name_the_user_and_the_response(runtime):
    app = create_app(Settings(**FOUNDRY, foundry_session_id="s1"), runtime=runtime)
    id, ann, bob = f"caresp_{'A1' * 25}", {"x-agent-user-id": "ann"}, {"x-agent-user-id": "bob"}
    host = func.AsgiMiddleware(app)
    await host.notify_startup()
    transport = httpx.ASGITransport(app, client=("192.0.2.7", 1))
    async with httpx.AsyncClient(transport=transport, base_url="http://sandbox") as http:
        assert (await http.get("/readiness")).status_code == 200
        assert (await http.post("/responses", json={"input": "hi"})).status_code == 401
        agent = {"type": "agent_reference", "name": "router", "version": "3"}
        body = {"input": "invoice 7?", "agent_reference": agent}
        made = await http.post("/responses", json=body, headers={**ann, "x-agent-response-id": id})
        assert (made.json()["id"], made.json()["agent_reference"]) == (id, agent)
        assert made.json()["agent_session_id"] == made.headers["x-agent-session-id"] == "s1"
        chained = {"input": "its date?", "previous_response_id": id}
        assert (await http.post("/responses", json=chained, headers=bob)).status_code == 404
        assert (await http.post("/responses", json=chained, headers=ann)).json()["specialist"] == "billing"
    await host.notify_shutdown()


class Entra(HTTPServer):
    """Publishes signing keys on loopback, and signs tokens."""

    def __init__(self):
        class Keys(BaseHTTPRequestHandler):
            def do_GET(handler):
                self.fetches += 1
                handler.send_response(200 if self.up and handler.path == f"/{TENANT}/discovery/v2.0/keys" else 503)
                handler.end_headers()
                public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
                handler.wfile.write(json.dumps({"keys": [{**public, "kid": self.kid, "use": "sig"}]}).encode())

            def log_message(*_):
                pass

        super().__init__(("127.0.0.1", 0), Keys)
        self.url, self.fetches, self.up = f"http://127.0.0.1:{self.server_port}", 0, True
        self.key, self.kid = rsa.generate_private_key(65537, 2048), "first"

    def token(self, key=None, kid=None, algorithm="RS256", **changes):
        claims = {"iss": f"{self.url}/{TENANT}/v2.0", "aud": "api://us", "oid": "oid-1", "exp": time.time() + 600}
        claims = {name: value for name, value in (claims | changes).items() if value is not None}
        signed = jwt.encode(claims, self.key if key is None else key or None, algorithm, {"kid": kid or self.kid})
        return {"authorization": f"Bearer {signed}"}


@pytest.fixture
def issuer():
    with Entra() as issuer:
        threading.Thread(target=issuer.serve_forever, args=[0.01]).start()
        yield issuer
        issuer.shutdown()


@pytest.fixture
def guarded(serve, issuer):
    return serve(routes=WHO, entra_tenant=TENANT, entra_audience="client-id,api://us", entra_authority=issuer.url)


def test_an_entra_token_counts_only_if_signature_issuer_audience_and_expiry_hold(guarded, issuer):
    assert (
        who(guarded, issuer.token()) == who(guarded, issuer.token(iss=f"https://sts.windows.net/{TENANT}/")) == "oid-1"
    )
    assert who(guarded, headers()) == "ann"
    bad = {
        "signature": issuer.token(rsa.generate_private_key(65537, 2048)),
        "unsigned": issuer.token("", algorithm="none"),
        "symmetric": issuer.token("k" * 32, algorithm="HS256"),
        "unknown key": issuer.token(kid="other"),
        "issuer": issuer.token(iss=f"{issuer.url}/another/v2.0"),
        "audience": issuer.token(aud="api://them"),
        "expired": issuer.token(exp=time.time() - 120),
        "no expiry": issuer.token(exp=None),
        "early": issuer.token(nbf=time.time() + 600),
        "nobody": issuer.token(oid=None),
        "garbage": {"authorization": "Bearer a.b.c"},
    }
    assert {name: who(guarded, sent) for name, sent in bad.items()} == dict.fromkeys(bad, 401)
    assert issuer.fetches == 1


def test_entra_keys_are_renewed_and_outlast_an_outage(guarded, issuer, monkeypatch):
    monkeypatch.setattr(entra, "RETRY_SECONDS", 0)
    issuer.up = False
    assert who(guarded, issuer.token()) == 503
    issuer.up, old = True, issuer.token()
    assert who(guarded, old) == "oid-1"
    issuer.key, issuer.kid = rsa.generate_private_key(65537, 2048), "second"
    assert (who(guarded, issuer.token()), who(guarded, old)) == ("oid-1", 401)
    monkeypatch.setattr(entra, "KEEP_KEYS_SECONDS", 0)
    issuer.up = False
    assert who(guarded, issuer.token()) == "oid-1"


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"entra_tenant": TENANT}, "AUDIENCE"),
        ({"entra_audience": "a"}, "TENANT"),
        ({"entra_tenant": "common", "entra_audience": "a"}, "TENANT"),
        ({"entra_tenant": TENANT, "entra_audience": "a", "entra_authority": "http://login.example"}, "AUTHORITY"),
    ],
)
def test_half_set_entra_refuses_to_start(setting, named):
    with pytest.raises(ConfigError, match=named):
        create_app(Settings(**setting))
