import json
import runpy

import azure.functions as func
import pytest

from tests.cast.packages import install

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
async def start_function(project, model, monkeypatch):
    """Load the function app as Azure's worker does, and return a function that calls it."""
    install(project / "site", "cast-billing", module="tests.cast.billing")
    monkeypatch.syspath_prepend(project / "site")
    monkeypatch.setenv("AGENTCORE_AGENTS", "cast-billing")
    monkeypatch.setenv("AGENTCORE_MODEL", "test")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    apps = []

    def start():
        apps.append(runpy.run_path(str(project / "functions/function_app.py"))["app"])
        handler = apps[-1].get_functions()[0].get_user_function()

        def call(body, **headers):
            headers["content-type"] = "application/json"
            url, data = "https://localhost/v1/responses", json.dumps(body).encode()
            return handler(func.HttpRequest("POST", url, headers=headers, body=data), None)

        return call

    yield start
    for app in apps:
        await app.middleware.notify_shutdown()
        app.startup_task_done = False


async def test_the_function_app_holds_a_conversation_with_a_caller_who_has_a_key(start_function, monkeypatch, model):
    monkeypatch.setenv("AGENTCORE_API_KEYS", "ann:secret")
    call = start_function()
    assert (await call({"input": "invoice 7?"})).status_code == 401
    first = json.loads((await call({"input": "invoice 7?"}, authorization="Bearer secret")).get_body())
    assert first["status"] == "completed"
    body = {"input": "thanks", "previous_response_id": first["id"], "stream": True}
    assert b"response.completed" in (await call(body, authorization="Bearer secret")).get_body()
    assert model.requests[-1].messages[0].text == "invoice 7?"


async def test_with_no_callers_set_the_function_app_admits_nobody(start_function, model):
    reply = await start_function()({"input": "invoice 7?"}, host="localhost", **{"x-agent-user-id": "ann"})
    assert reply.status_code == 403
    assert not model.requests


def test_the_host_adds_no_prefix_to_the_apps_paths(project):
    assert json.loads((project / "functions/host.json").read_text())["extensions"]["http"]["routePrefix"] == ""
