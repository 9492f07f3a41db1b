import json
import subprocess
import sys

import pytest

from tests.cast.billing import refunds
from tests.cast.packages import install


@pytest.fixture
def pending(cli_json):
    return cli_json("chat", "-m", "refund 7", "--conversation", "c")[-1]["pending"][0]


def test_approving_prints_the_rest_of_the_turn_and_works_once(cli, cli_json, pending):
    assert f"agent-core approvals approve {pending}" in cli("approvals", "list").stdout
    assert "billing says: refunded 7" in cli("approvals", "approve", pending).stdout
    assert cli_json("approvals", "approve", pending, exits=1)[-1]["code"] == "already_decided"
    assert refunds() == ["local:7"]
    assert cli_json("approvals", "list") == [[]]


def test_rejecting_runs_nothing(cli, pending):
    assert "billing says: Not run" in cli("approvals", "reject", pending).stdout
    assert refunds() == []


def test_another_users_approval_is_unknown_before_any_model_is_made(cli, cli_json, pending, monkeypatch):
    monkeypatch.delenv("AGENTCORE_MODEL")
    assert cli_json("approvals", "list", "--user", "bob") == [[]]
    assert "There is no approval" in cli("approvals", "approve", pending, "--user", "bob", exits=1).stderr
    assert "No model is named" in cli("approvals", "approve", pending, exits=1).stderr


def test_conversations_are_listed_shown_and_deleted_by_their_owner(cli, cli_json, pending):
    [[listed]] = cli_json("conversations", "list")
    assert (listed["id"], listed["title"], listed["pending"]) == ("c", "refund 7", [pending])
    assert "refund 7  (waits for approval)" in cli("conversations", "list").stdout
    cli("approvals", "approve", pending)
    shown = cli("conversations", "show", "c").stdout
    assert shown.startswith("> refund 7\n") and "  ← refunded 7\nbilling says: refunded 7\n" in shown
    for verb in ("show", "export", "delete"):
        assert "There is no conversation 'c'" in cli("conversations", verb, "c", "--user", "bob", exits=1).stderr
    assert cli_json("conversations", "delete", "c") == [{"deleted": "c"}]
    assert cli_json("conversations", "list") == [[]]


def test_list_marks_approvals_and_names_what_was_set_aside(cli, cli_json, tmp_path, monkeypatch):
    install(tmp_path / "site", "broken", files={"broken.py": "raise RuntimeError('no')"})
    monkeypatch.setenv("AGENTCORE_AGENTS", "cast-billing,broken")
    monkeypatch.delenv("AGENTCORE_MODEL")
    output = cli("list").stdout
    assert "billing (test-cast-billing)\n  Invoices, charges and refunds.\n" in output
    assert "Tools: lookup, refund (needs approval)" in output
    assert "'broken' (package test-broken) was set aside" in output
    [listed] = cli_json("list")
    assert listed["specialists"][0]["tools"][1] == {"name": "refund", "approval": True}
    assert listed["set_aside"][0]["name"] == "broken"


def test_route_answers_each_line_without_a_model(cli, cli_json, monkeypatch):
    monkeypatch.delenv("AGENTCORE_MODEL")
    assert cli_json("route", input="refund my invoice\n\nmy VPN is down\n") == [
        {"agent": None, "candidates": ["billing", "helpdesk"]},
        {"agent": None, "candidates": ["helpdesk", "billing"]},
    ]
    assert cli("route", "my VPN is down").stdout == "no confident match (nearest: helpdesk, billing)\n"


def test_a_bad_setting_is_one_message_and_wrong_usage_exits_2(cli, monkeypatch):
    assert "Did you mean 'chat'?" in cli("chta", exits=2).stderr
    cli("chat", "--resume", "--conversation", "c", exits=2)
    monkeypatch.setenv("AGENTCORE_LOG_LEVEL", "loud")
    result = cli("list", "--json", exits=1)
    assert result.stdout == "" and result.stderr.startswith("Error: Bad setting") and result.stderr.count("\n") == 1


LIGHT = """
import sys
from agent_core.cli import main

main(["--help"], standalone_mode=False)
assert not {"pydantic", "rich", "asyncio"} & set(sys.modules)
for words in ("conversations list", "approvals list", "conversations show c"):
    main(words.split(), standalone_mode=False)
assert not {"agent_framework", "openai"} & set(sys.modules)
"""


def test_help_and_reading_the_store_load_nothing_heavy(pending):
    subprocess.run([sys.executable, "-c", LIGHT], check=True, stdout=subprocess.DEVNULL)


def test_a_pipe_is_answered_line_by_line_and_may_be_closed(environment):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "agent_core", "chat", "--json"], bufsize=0, **pipes) as chat:
        chat.stdin.write(b"hello\n")
        while json.loads(chat.stdout.readline())["type"] != "done":
            pass
        chat.stdout.close()
        chat.stdin.write(b"hello\n")
        assert chat.wait() == 1
        assert b"Traceback" not in chat.stderr.read()
