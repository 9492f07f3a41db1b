"""`chat --remote` and `doctor --remote`."""

import asyncio
import json
import shlex
import sys
from pathlib import Path

import pytest

from agent_core import Settings
from agent_core.cli.chat.targets import find_target
from agent_core.testing.script import Fail
from tests.cast import billing, helpdesk
from tests.doors.servers import API_KEYS, ServerThread
from tests.remote.conftest import foundry  # noqa: F401


def deployed(**values):
    Path(".azure/dev").mkdir(parents=True)
    Path(".azure/config.json").write_text(json.dumps({"version": 1, "defaultEnvironment": "dev"}))
    Path(".azure/dev/.env").write_text("".join(f'{name}="{value}"\n' for name, value in values.items()))


@pytest.fixture
def server(model, tmp_path):
    (folder := tmp_path / "there").mkdir()
    settings = Settings(project=folder, model="test", openai_base_url=f"{model.url}/v1", api_keys=API_KEYS, port=0)
    with ServerThread(settings, [billing.config, helpdesk.config]) as server:
        deployed(FUNCTIONS_URL=server.url, AGENTCORE_API_KEYS=API_KEYS, CONTAINER_APPS_DOMAIN="")
        yield server


def test_the_printed_command_approves_at_the_deployment_as_that_user(cli, server):
    printed = cli("chat", "--remote", "--user", "bob", "-m", "refund 7").stdout
    assert "billing asks to run refund" in printed and not billing.refunds()
    command = next(line for line in printed.splitlines() if line.startswith("To approve:"))
    assert "refunded 7" in cli(*shlex.split(command)[3:]).stdout
    assert "already decided" in cli(*shlex.split(command)[3:], exits=1).stderr
    assert billing.refunds() == ["bob:7"]


async def test_on_foundry_lines_share_a_conversation_until_new(cli_json, cli, foundry):  # noqa: F811
    deployed(AGENT_ROUTER_RESPONSES_ENDPOINT=foundry.url, FUNCTIONS_URL=foundry.origin)
    foundry.may_delegate = False
    events = await asyncio.to_thread(cli_json, "chat", "--remote", input="invoice 7\nthanks\n/new\nhello\n")
    one, two, three = (event for event in events if event["type"] == "done")
    assert one["conversation"] == two["conversation"] != three["conversation"]
    assert "120 EUR" in one["text"] and one["agent"] == "billing" and one["usage"]["output_tokens"]
    (report,) = await asyncio.to_thread(cli_json, "doctor", "--remote")
    assert [check["status"] for check in report["checks"]] == ["ok", "ok", "skipped"]
    assert len(foundry.conversations) == 2


def test_a_url_gets_only_the_key_that_was_given_for_it(cli, server, monkeypatch):
    assert "AGENTCORE_REMOTE_KEY" in cli("chat", "--remote", server.url, "-m", "invoice 7", exits=1).stderr
    monkeypatch.setenv("AGENTCORE_REMOTE_KEY", "key-of-ann")
    assert "120 EUR" in cli("chat", "--remote", f"{server.url}/v1/responses", "-m", "invoice 7").stdout


def test_doctor_tells_a_working_deployment_from_one_whose_model_fails(cli, server, model):
    assert "Serves billing, helpdesk." in cli("doctor", "--remote").stdout
    model.respond = lambda _: Fail(404)
    assert "1 of 3 failed" in cli("doctor", "--remote", exits=1).stdout


def test_targets_and_their_sign_in(cli):
    assert "azd up" in cli("chat", "--remote", "-m", "hi", exits=1).stderr
    deployed(CONTAINER_APPS_DOMAIN="apps.example", AGENTCORE_ENTRA_AUDIENCE="api://x,x")
    assert "It has app." in cli("chat", "--remote", "router", "-m", "hi", exits=1).stderr
    found = find_target(Settings(), "", "local")
    assert (found.url, found.entra_scope) == ("https://app.apps.example", "api://x/.default")
    assert not find_target(Settings(), "https://other.example/endpoint/protocols/openai", "local").entra_scope


@pytest.mark.skipif(sys.platform == "win32", reason="pexpect needs a pseudo-terminal")
def test_a_person_approves_in_the_same_terminal(server, monkeypatch):
    import pexpect

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    with pexpect.spawn(sys.executable, ["-m", "agent_core", "chat", "--remote"], encoding="utf-8") as chat:
        for shown, typed in [(server.url, ""), (">", "refund 7\r"), ("(yes/no)", "yes\r"), ("refunded 7", "")]:
            chat.expect_exact(shown)
            chat.send(typed)
        chat.expect_exact(">")
        chat.send("/exit\r")
        chat.expect_exact("agent-core chat --remote --conversation conv_")
    assert billing.refunds() == ["ann:7"]
