import socket
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from azure.core.credentials import AccessToken

from agent_core.models.credentials import CachedCredential
from agent_core.testing.script import Answer, Fail
from tests.cast.packages import install


@pytest.fixture
def doctor(cli_json, model):
    model.respond = lambda request: "OK"

    def doctor(*arguments, exits=0):
        (report,) = cli_json("doctor", *arguments, exits=exits)
        assert report["ok"] == (exits == 0)
        return {check["part"]: f"{check['status']}: {check['message']}" for check in report["checks"]}

    return doctor


def test_a_sound_project_passes_and_its_store_stays_empty(doctor, cli, model):
    assert {part: said[:2] for part, said in doctor().items()} == dict.fromkeys(
        ["model 'test' (default)", "store", "encoder"], "ok"
    )
    assert len(model.requests) == 1
    with closing(sqlite3.connect(".agent-core/store.db")) as store:
        assert store.execute("SELECT count(*) FROM documents").fetchone() == (0,)
    assert cli("doctor").stdout.endswith("Nothing failed.\n")


def test_each_failure_says_what_to_do(doctor, model, monkeypatch):
    model.respond = lambda request: {"gone": Fail(404), "slow": Answer("OK", delay=5)}.get(request.model, "OK")
    Path("notes.txt").write_text("This is no database. " * 20)
    for name, value in {"MODEL_FAST": "gone", "MODEL_RICH": "slow", "STORE": "notes.txt", "ENCODER": "./no"}.items():
        monkeypatch.setenv(f"AGENTCORE_{name}", value)
    found = doctor("--timeout", "1", exits=1)
    assert "names a deployment" in found["model 'gone' (fast)"]
    assert "within 1 s" in found["model 'slow' (rich)"]
    assert "AGENTCORE_STORE" in found["store"] and "AGENTCORE_ENCODER" in found["encoder"]
    assert Path("notes.txt").read_text() == "This is no database. " * 20


def test_a_model_that_the_policy_forbids_is_not_called(doctor, model, monkeypatch):
    monkeypatch.setenv("AGENTCORE_ALLOWED_MODELS", "other")
    assert "allowed_models" in doctor(exits=1)["model 'test' (default)"]
    assert not model.requests


def test_services_and_broken_specialists_are_named(doctor, tmp_path, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        tools = f"['mcp:plans:{url}/mcp?key=hunter2', RemoteAgent(name='far', url='{url}')]"
        source = (
            f"from agent_core import *\nconfig = AgentConfig(name='a', description='A.', model='own', tools={tools})"
        )
        install(tmp_path / "site", "a", module="pkg_doctor_a", files={"pkg_doctor_a.py": source})
        install(tmp_path / "site", "b", module="pkg_doctor_b", files={"pkg_doctor_b.py": "1 / 0"})
        monkeypatch.syspath_prepend(tmp_path / "site")
        monkeypatch.setenv("AGENTCORE_AGENTS", "a,b")
        found = doctor(exits=1)
    del sys.modules["pkg_doctor_a"]
    assert "Check that it is running" in found["MCP server 'plans' of a"]
    assert "Check that it is running" in found["remote agent 'far' of a"]
    assert found["model 'own' (a)"].startswith("ok") and "ZeroDivisionError" in found["specialist 'b'"]
    assert "hunter2" not in str(found)


@pytest.mark.parametrize("signed_in", [True, False])
def test_models_are_tried_only_with_a_token(doctor, model, monkeypatch, signed_in):
    class Identity:
        async def get_token(self, *scopes, **options):
            if not signed_in:
                raise RuntimeError
            return AccessToken("token", int(time.time()) + 3600)

        async def close(self): ...

    monkeypatch.setattr("agent_core.validation.model_probes.create_credential", lambda _: CachedCredential(Identity()))
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("FOUNDRY_PROJECT_ENDPOINT", f"{model.url}/api/projects/p")
    found = doctor(exits=0 if signed_in else 1)
    assert ("gave a token" if signed_in else "az login") in found["credential"]
    assert found["model 'test' (default)"].startswith("ok" if signed_in else "skipped")
    assert [request.headers["authorization"] for request in model.requests] == ["Bearer token"] * signed_in


def test_the_embedded_model_is_not_fetched(doctor, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr("agent_core.models.embedded.weights._files_of", pytest.fail)
    monkeypatch.setenv("AGENTCORE_EMBEDDED_MODEL", "someone/model")
    assert doctor()["model"].startswith("skipped")


def test_bad_settings_are_reported_as_json_too(doctor, monkeypatch):
    monkeypatch.setenv("AGENTCORE_PORT", "many")
    assert "AGENTCORE_PORT" in doctor(exits=1)["settings"]
