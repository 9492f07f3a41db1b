import json

import pytest

from tests.cast.billing import refunds


@pytest.fixture
def exported(cli, tmp_path):
    """A conversation with an attachment, a tool's result and a pending approval, as `c.json`."""
    (tmp_path / "a.png").write_bytes(b"\x89PNG")
    cli("chat", "--conversation", "c", "--attach", "a.png", "-m", "invoice 7 \u202e é")
    cli("chat", "--conversation", "c", "-m", "refund 7")
    text = cli("conversations", "export", "c").stdout
    (tmp_path / "c.json").write_text(text, encoding="utf-8")
    return json.loads(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_import_keeps_every_turn_and_cannot_run_a_pending_tool(cli, cli_json, exported, monkeypatch, encoding):
    monkeypatch.setenv("AGENTCORE_STORE", "other.db")
    (id,) = exported["head"]["pending"]
    saved = json.dumps(exported, indent=2, ensure_ascii=False).encode(encoding)
    assert f"Approval {id} is cancelled" in cli("conversations", "import", "-", input=saved).stdout
    assert cli_json("conversations", "export", "c")[0]["turns"] == exported["turns"]
    assert "already has a conversation" in cli("conversations", "import", "c.json", exits=1).stderr
    assert "was cancelled" in cli("approvals", "approve", id, exits=1).stderr
    assert (cli_json("chat", "--resume", "-m", "charge?")[-1]["type"], refunds()) == ("done", [])


def test_another_user_gets_the_turns_without_the_approvals(cli, cli_json, exported):
    cli("conversations", "import", "c.json", "--user", "bob")
    assert cli_json("approvals", "list", "--all", "--user", "bob") == [[]]
    assert cli_json("chat", "--resume", "--user", "bob", "-m", "charge?")[-1]["turn"] == 3


def test_a_damaged_or_newer_file_is_refused_and_nothing_is_stored(cli, cli_json, exported, monkeypatch):
    monkeypatch.setenv("AGENTCORE_STORE", "other.db")
    head, (approval,) = exported["head"], exported["approvals"]
    files = [
        ("", "is damaged"),
        (json.dumps(exported)[:-40], "is damaged"),
        ("[" * 100_000, "is damaged"),
        ([1], "is not an export"),
        (exported | {"version": 2}, "Upgrade agent-core"),
        (exported | {"turns": exported["turns"][1:]}, "turns 1 to 2"),
        (exported | {"turns": [{"number": "one"}]}, "$.turns[0].number"),
        (exported | {"turn_ids": ["head", "t-2"]}, "id is repeated"),
        (exported | {"head": head | {"summary": 1}}, "summaries"),
        (exported | {"head": head | {"title": "\ud83d"}}, "is damaged"),
        (exported | {"approvals": []}, "is missing"),
        (exported | {"approvals": [approval | {"requested_by": "bob"}]}, "another conversation"),
    ]
    for file, why in files:
        text = file if isinstance(file, str) else json.dumps(file)
        assert why in cli("conversations", "import", "-", input=text, exits=1).stderr
    assert cli_json("conversations", "list") == [[]]


def test_migrating_hands_a_pending_approval_over(cli, cli_json, exported, monkeypatch):
    (id,) = exported["head"]["pending"]
    assert (
        "same store" in cli("conversations", "migrate", "--to", ".agent-core/../.agent-core/store.db", exits=1).stderr
    )
    assert [cli_json("conversations", "migrate", "--to", "new.db")[0]["copied"] for _ in range(2)] == [1, 0]
    assert "was cancelled" in cli("approvals", "approve", id, exits=1).stderr
    assert "another version" in cli("conversations", "migrate", "--to", "new.db", exits=1).stdout
    monkeypatch.setenv("AGENTCORE_STORE", "new.db")
    assert cli_json("conversations", "export", "c") == [exported]
    cli("approvals", "approve", id)
    assert refunds() == ["local:7"]


def test_sweep_and_erase_say_what_they_removed(cli, cli_json, exported, monkeypatch):
    cli("conversations", "import", "c.json", "--user", "bob")
    cli("conversations", "erase", exits=2)
    assert cli_json("conversations", "erase", "--user", "bob") == [{"erased": "bob", "conversations": 1}]
    assert "retention_days is not set" in cli("conversations", "sweep", exits=1).stderr
    monkeypatch.setenv("AGENTCORE_RETENTION_DAYS", "1e-9")
    assert cli_json("conversations", "sweep") == [{"removed": 1}]
    assert "would expire at once" in cli("conversations", "import", "c.json", exits=1).stderr


def test_an_approver_decides_from_the_command_line(cli, cli_json, monkeypatch):
    monkeypatch.setenv("AGENTCORE_APPROVERS", "billing.refund=bob")
    assert "To approve" not in cli("chat", "-m", "refund 7").stdout
    [[request]] = cli_json("approvals", "list", "--user", "bob")
    mine = cli("approvals", "list").stdout
    assert "Waits for bob" in mine and "To withdraw" in mine and "To approve" not in mine
    assert "Only bob can approve" in cli("approvals", "approve", request["id"], exits=1).stderr
    assert "ran for local, and succeeded" in cli("approvals", "approve", request["id"], "--user", "bob").stdout
    assert "Approved by bob" in cli("approvals", "list", "--all").stdout and refunds() == ["local:7"]
