import json
import shutil
import stat
import subprocess
import sys

import pytest

from agent_core.deployment.staging import SITE, STAGE
from agent_core.testing.server import ModelServer
from tests.deployment.rehearsal import CLIENT_ID, Azure, Image, foundry_variables, helpdesk, sandbox, text_of
from tests.scaffolding.support import cli, run, write

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SECRETS = {".env": "OPENAI_API_KEY=planted", ".azure/dev/.env": "A=planted", "agents/helpdesk/.env": "A=planted"}


@pytest.fixture(scope="module")
def image(repository, tmp_path_factory):
    """This repository's image, from a checkout with no lock file and with secrets lying about."""
    checkout = write(shutil.copytree(repository, tmp_path_factory.mktemp("checkout") / "it"), SECRETS)
    return Image(tmp_path_factory.mktemp("image"), checkout).build()


@pytest.fixture
def model():
    with ModelServer(helpdesk) as server:
        yield server
    assert not server.refusals


@pytest.fixture
def azure():
    with Azure() as server:
        yield server


def test_an_approval_outlives_the_sandbox_that_asked_for_it(image, azure, model, cosmos, tmp_path):
    variables = foundry_variables(image.project, azure, model, cosmos)
    cosmos.token = "for-127.0.0.1"
    with sandbox(image, tmp_path / "first", variables) as first:
        answer = first.respond("My VPN keeps disconnecting")
        assert "vpn.md" in text_of(answer)
        answer = first.respond("Show my tickets", previous_response_id=answer["id"])
        assert text_of(answer) == "You have no tickets."
        answer = first.respond("Raise a ticket for the printer", previous_response_id=answer["id"])
        [approval] = [item for item in answer["output"] if item["type"] == "mcp_approval_request"]
    shutil.rmtree(tmp_path / "first")

    decision = [{"type": "mcp_approval_response", "approval_request_id": approval["id"], "approve": True}]
    with sandbox(image, tmp_path / "second", variables) as second:
        second.respond(decision, user="bob", status=404, previous_response_id=answer["id"])
        answer = second.respond(decision, previous_response_id=answer["id"])
        assert text_of(answer).startswith("Opened ticket 1 ")
        assert any("VPN keeps disconnecting" in message.text for message in model.requests[-1].messages)
        answer = second.respond("Show my tickets", previous_response_id=answer["id"])
        assert text_of(answer).count("The printer is jammed") == 1
        second.process.terminate()
        assert second.process.wait() == 0

    assert {asked["client_id"] for asked in azure.asked} == {CLIENT_ID}
    assert {request.headers["authorization"] for request in model.requests} == {"Bearer for-ai.azure.com"}
    assert {request.model for request in model.requests} == {variables["AGENTCORE_MODEL_FAST"]}
    assert azure.telemetry
    assert not any(word in sent for sent in azure.telemetry for word in (b"jammed", b"disconnecting"))


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({"FOUNDRY_HOSTING_ENVIRONMENT": "hosted"}, "would be lost"), ({}, "Anyone who can reach")],
)
def test_the_image_refuses_to_lose_conversations_or_admit_everyone(image, tmp_path, variables, reason):
    with image.start(tmp_path / "home", variables, stderr=subprocess.PIPE) as process:
        assert reason in process.communicate()[1]
    assert process.returncode == 1


def test_the_image_serves_every_door_from_a_store_in_its_home_folder(image, model, tmp_path):
    variables = {
        "AGENTCORE_API_KEYS": "ann:secret",
        "AGENTCORE_STORE": str(tmp_path / "home/store.db"),
        "AGENTCORE_MODEL": "test",
        "OPENAI_BASE_URL": f"{model.url}/v1",
    }
    with sandbox(image, tmp_path / "home", variables) as served:
        served.respond("hello", status=401)
        served.http.headers["authorization"] = "Bearer secret"
        assert text_of(served.respond("Show my tickets")) == "You have no tickets."
        for path in ("/", "/v1/models", "/.well-known/agent-card.json"):
            assert served.http.get(path).status_code == 200
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        assert (
            "helpdesk"
            in served.http.post("/mcp", json=call, headers={"accept": "application/json, text/event-stream"}).text
        )


def test_the_image_holds_what_serving_needs_and_no_more(image):
    present = {path.name for path in image.site.iterdir()}
    assert present.isdisjoint({"xllamacpp", "agent_framework_devui", "pytest", "copier", "huggingface_hub", "hf_xet"})
    assert not any((image.folder / name).exists() for name in SECRETS)
    assert all(path.lstat().st_mode & stat.S_IROTH for path in image.folder.rglob("*"))
    sources = [*image.site.glob("agent_*/*.py"), *image.site.glob("openai/*.py")]
    assert all(any(path.parent.glob(f"__pycache__/{path.stem}.*.pyc")) for path in sources)
    baked = {path.suffix for path in (image.folder / ".agent-core").rglob("*")}
    assert baked >= {".onnx", ".npz", ".db"}


@pytest.mark.parametrize("source", ["wheels", "git"])
def test_a_new_project_builds_and_answers(source, repository, dist, azure, model, cosmos, tmp_path):
    project = tmp_path / "office"
    cli("init", project, "--source", dist if source == "wheels" else repository.as_uri())
    if source == "wheels":
        run("uv", "lock", cwd=project)
    (tmp_path / "image").mkdir()
    image = Image(tmp_path / "image", project).build()
    shutil.rmtree(project / "agents")
    with sandbox(image, tmp_path / "home", foundry_variables(project, azure, model, cosmos)) as session:
        assert text_of(session.respond("hello", model="notes")) == "Glad to help."


CALL_THE_FUNCTION = """
import asyncio, json, azure.functions as func, function_app
handler = function_app.app.get_functions()[0].get_user_function()
headers = {"authorization": "Bearer secret", "content-type": "application/json"}
request = func.HttpRequest("POST", "https://app.example/responses", headers=headers, body=b'{"input": "hello"}')
print(asyncio.run(handler(request, None)).get_body().decode())
"""


def test_the_hooks_of_a_new_project_pass_it_and_stage_a_function_app_that_answers(dist, model, tmp_path):
    project = tmp_path / "office"
    cli("init", project, "--source", dist)
    write(project, {".env": "A=planted", "functions/local.settings.json": "{}"})
    hook = ("uv", "run", "--no-dev", "agent-core", "hosting")
    assert "no errors" in run(*hook, "check", cwd=project)
    run(*hook, "stage", cwd=project / "functions")
    staged = shutil.move(project / STAGE, tmp_path / "wwwroot")
    shutil.rmtree(project)
    assert not [*staged.glob(".env"), *staged.glob("local.*")]
    if sys.version_info[:2] != (3, 11):
        pytest.skip("The staged packages are for Python 3.11.")
    variables = {
        "PYTHONPATH": str(staged / SITE),
        "AGENTCORE_API_KEYS": "ann:secret",
        "AGENTCORE_ENCODER": ".agent-core/encoder",
        "AGENTCORE_CACHE": ".agent-core/cache",
        "AGENTCORE_MODEL": "test",
        "OPENAI_BASE_URL": f"{model.url}/v1",
    }
    answer = run(sys.executable, "-S", "-c", CALL_THE_FUNCTION, cwd=staged, **variables)
    assert text_of(json.loads(answer)) == "Glad to help."
