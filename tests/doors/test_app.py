import signal
import socket
import sys

import httpx2 as httpx
import pytest
from click.testing import CliRunner
from opentelemetry import trace
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from agent_core import Settings
from agent_core.cli import main
from agent_core.doors import bodies
from agent_core.doors.app import create_app
from agent_core.doors.exposure import listening_host
from agent_core.errors import ConfigError
from agent_core.testing.script import Answer
from tests.doors.servers import ServerProcess, headers, until

OWN_ROUTES = """
from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_core import Turn
from agent_core.doors.service import Service

async def query(request):
    done = await Service.of(request).answer(Turn(caller=request.user, text=(await request.json())["text"]))
    return JSONResponse({"user": request.user.user_id, "text": done.text})

routes = [Route("/api/query", query, methods=["POST"])]
"""


def test_a_route_that_the_settings_name_gets_the_same_authentication_and_errors(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_api.py").write_text(OWN_ROUTES)
    url = f"{serve(named_routes='own_api:routes').url}/api/query"
    refused = httpx.post(url, json={"text": "invoice 7?"})
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    answer = httpx.post(url, json={"text": "invoice 7?"}, headers=headers("bob")).json()
    assert answer == {"user": "bob", "text": "billing says: invoice 7: 120 EUR"}
    assert httpx.post(url, json={"text": ""}, headers=headers()).json()["error"]["code"] == "bad_request"


@pytest.mark.parametrize("name", ["no_such_module:routes", "json:nothing", "json:loads"])
def test_a_route_that_cannot_be_loaded_refuses_to_start(name, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(ConfigError, match=name):
        create_app(Settings(routes=name))


def test_an_exceptions_text_reaches_neither_the_caller_nor_the_log(serve, caplog):
    def fail(request):
        raise RuntimeError(request.query_params["secret"])

    answer = httpx.get(f"{serve(routes=[Route('/fail', fail)]).url}/fail?secret=zq4711", headers=headers())
    assert (answer.status_code, "RuntimeError" in caplog.text) == (500, True)
    assert "zq4711" not in answer.text + "".join(r.getMessage() for r in caplog.records if "agent_core" in r.name)


def test_only_the_chosen_doors_are_served(serve):
    url = serve(doors="Chat").url
    assert httpx.get(f"{url}/v1/models", headers=headers()).status_code == 200
    assert httpx.post(f"{url}/v1/responses", json={"input": "hi"}, headers=headers()).status_code == 404
    assert httpx.post(f"{url}/v1/models", headers=headers()).status_code == 405


def test_health_names_problems_only_to_callers_and_readiness_touches_nothing(serve, model, tmp_path):
    async def problems():
        return {"rooms": "It was set aside."}

    server = serve()
    server.runtime.health = problems
    assert httpx.get(f"{server.url}/readiness").json() == {"status": "ready"}
    assert not (tmp_path / ".agent-core" / "store.db").exists()
    assert httpx.get(f"{server.url}/health").json() == {"status": "degraded"}
    details = httpx.get(f"{server.url}/health", headers=headers()).json()
    assert (details["specialists"], list(details["problems"])) == (["billing", "helpdesk"], ["rooms"])
    assert not model.requests


def test_an_incoming_trace_is_continued(serve):
    async def trace_id(request):
        return PlainTextResponse(f"{trace.get_current_span().get_span_context().trace_id:x}")

    url = f"{serve(routes=[Route('/trace', trace_id)]).url}/trace"
    with httpx.Client(headers=headers()) as http:
        assert http.get(url, headers={"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}).text == "ab" * 16
        assert http.get(url).text == "0"


def test_a_silent_stream_is_kept_alive(serve, model, monkeypatch):
    monkeypatch.setattr(bodies, "KEEP_ALIVE_SECONDS", 0.01)
    model.respond = lambda request: Answer("never", delay=60)
    asked = {"input": "hi", "stream": True}
    with httpx.stream("POST", f"{serve().url}/responses", json=asked, headers=headers()) as stream:
        assert ": keep-alive" in stream.iter_lines()


def test_foundry_chooses_the_address(monkeypatch):
    assert (listening_host(Settings.load()), Settings.load().port) == ("127.0.0.1", 8088)
    monkeypatch.setenv("FOUNDRY_HOSTING_ENVIRONMENT", "1")
    monkeypatch.setenv("PORT", "9000")
    assert (listening_host(Settings.load()), Settings.load().port) == ("0.0.0.0", 9000)


def test_the_command_says_why_it_cannot_start():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = CliRunner().invoke(main, ["serve", "--port", str(taken.getsockname()[1])])
    assert (busy.exit_code, "--port" in busy.stderr) == (1, True)
    exposed = CliRunner().invoke(main, ["serve", "--host", "0.0.0.0"])
    assert (exposed.exit_code, "AGENTCORE_API_KEYS" in exposed.stderr) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch.")
def test_sigterm_lets_running_turns_finish_takes_no_more_and_leaves_home_alone(tmp_path, model):
    model.respond, model.chunk_size, model.pace = (lambda request: "x" * 2000), 1, 0.02
    (home := tmp_path / "home").mkdir()
    variables = {"HOME": str(home), "AGENTCORE_CACHE": str(Settings().cache), "AGENTCORE_AGENTS": "cast-billing"}
    with ServerProcess(tmp_path, model, **variables) as server, httpx.Client(headers=headers()) as http:
        with http.stream("POST", f"{server.url}/responses", json={"input": "hi", "stream": True}) as stream:
            until(lambda: model.requests)
            server.process.send_signal(signal.SIGTERM)
            until(lambda: http.get(f"{server.url}/readiness").status_code == 503)
            assert http.post(f"{server.url}/responses", json={"input": "hi"}).status_code == 503
            model.pace = 0
            assert b"event: response.completed" in stream.read()
        assert server.process.wait(30) == 0
    assert (server.log, list(home.iterdir())) == ("", [])
