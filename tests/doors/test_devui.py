import base64
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import httpx2
import pytest
from click.testing import CliRunner

from agent_core.cli import main
from agent_core.testing.isolation import project_variables
from agent_core.testing.script import Answer, Fail
from agent_core.testing.server import ModelServer
from tests.cast.model import everything, play, said
from tests.cast.packages import cast_environment
from tests.programs import missing

GIF = base64.b64decode("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=")
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def respond(request):
    special = {"break": Fail(401), "wait": Answer("waited", delay=0.5)}
    return special.get(said(request)) or play(request)


@pytest.fixture(scope="module")
def devui(tmp_path_factory):
    folder = tmp_path_factory.mktemp("devui")
    inherited = project_variables()
    with ModelServer(respond) as model:
        environment = {
            name: value
            for name, value in cast_environment(folder, model).items()
            if os.environ.get(name) != value or name not in inherited
        }
        command = [sys.executable, "-m", "agent_core", "devui", "--port", "0", "--no-open"]
        with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                link = process.stdout.readline().split()[-1]
                url, token = link.split("/open#")
                headers = {"authorization": f"Bearer {token}"}
                with httpx2.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http:
                    yield SimpleNamespace(link=link, url=url, http=http, model=model, ledger=folder / "refunds.txt")
            finally:
                process.terminate()
        model.check()


def start(devui, name="router"):
    """Start a conversation, and return a function that sends one content part and returns the events."""
    entities = {each["name"]: each["id"] for each in devui.http.get("/v1/entities").json()["entities"]}
    conversation = devui.http.post("/v1/conversations", json={}).json()["id"]

    def send(part):
        part = {"type": "input_text", "text": part} if isinstance(part, str) else part
        body = {"conversation": conversation, "metadata": {"entity_id": entities[name]}, "stream": True}
        reply = devui.http.post("/v1/responses", json=body | {"input": [{"role": "user", "content": [part]}]})
        return [json.loads(line[6:]) for line in reply.text.splitlines() if line.startswith("data: {")]

    return send


def of(events, kind):
    return [event for event in events if event["type"] == f"response.{kind}"]


def text(events):
    return "".join(event["delta"] for event in of(events, "output_text.delta"))


def test_a_specialist_answers_alone_and_an_error_is_shown(devui):
    send = start(devui, "helpdesk")
    assert "`model_auth`" in text(send("break"))
    assert text(send("invoice 7")) == "helpdesk here"


def test_each_approval_is_offered_once_and_only_its_conversation_decides_it(devui):
    send, other = start(devui), start(devui)
    first, second = (each["request_id"] for each in of(send("refund 1, refund 2"), "function_approval.requested"))
    other({"type": "function_approval_response", "request_id": second, "approved": True})
    approved = send({"type": "function_approval_response", "request_id": first, "approved": True})
    assert not of(approved, "function_approval.requested")
    assert "Not run" in text(send({"type": "function_approval_response", "request_id": second, "approved": False}))
    assert [line for line in devui.ledger.read_text().split() if line in ("local:1", "local:2")] == ["local:1"]


def test_turns_that_overlap_get_only_their_own_traces(devui):
    slow, quick = start(devui, "helpdesk"), start(devui, "billing")
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(slow, "wait"), pool.submit(quick, "invoice 7")]
    for run, has_tool in zip(runs, [False, True], strict=True):
        names = [event["data"]["operation_name"] for event in of(run.result(), "trace.completed")]
        assert names.count("turn") == 1 and ("execute_tool lookup" in names) == has_tool


def test_it_needs_the_token_and_proxies_nothing(devui):
    assert devui.http.get("/v1/entities", headers={"authorization": ""}).status_code == 401
    assert devui.http.post("/v1/conversations", json={}, headers={"x-proxy-backend": "openai"}).status_code == 403


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "agent_framework_devui", None)
    result = CliRunner().invoke(main, ["devui"])
    assert result.exit_code == 1 and "agent-core[devui]" in result.stderr


def test_in_a_browser(devui):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        missing("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET.split()).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))

        def say(message, reply):
            page.locator("textarea").fill(message)
            page.get_by_title("Send message").click()
            page.get_by_text(reply).first.wait_for()

        page.goto(devui.link)
        say("invoice 77", "billing says: invoice 77")
        page.get_by_title("1 tool call").click()
        page.get_by_text("dated 3 May").first.wait_for()
        say("refund 78", "Approval Required")
        page.get_by_role("button", name="Approve", exact=True).click()
        page.get_by_text("billing says: refunded 78").first.wait_for()
        page.locator("input[type=file]").set_input_files({"name": "a.gif", "mimeType": "image/gif", "buffer": GIF})
        page.locator("img[src^='data:image/gif']").wait_for()
        say("my vpn shows this", "helpdesk here")
        assert "invoice 77" in everything(devui.model.requests[-1])
        assert "data:image/gif" in everything(devui.model.requests[-1])
        page.get_by_role("tab", name="Traces").click()
        page.get_by_text("invoke_workflow").first.wait_for()
        page.reload()
        page.get_by_text("billing says: refunded 78").first.wait_for()

        page.get_by_role("button", name="New Conversation").click()
        page.get_by_text("billing says: refunded 78").first.wait_for(state="hidden")
        say("hello", "Ask me about invoices")
        assert "invoice 77" not in everything(devui.model.requests[-1])
    assert all(url.startswith((devui.url, "data:", "blob:")) for url in requested)
