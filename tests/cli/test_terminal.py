import json
import sys
import time

import pytest

from agent_core.testing.script import Answer
from tests.cast.billing import refunds
from tests.cast.model import play, said

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="pexpect needs a pseudo-terminal")


@pytest.fixture
def terminal(environment, monkeypatch):
    import pexpect

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    started = []

    def terminal(*arguments):
        chat = pexpect.spawn(sys.executable, ["-m", "agent_core", "chat", *arguments], encoding="utf-8", timeout=60)
        started.append(chat)
        chat.expect_exact("billing, helpdesk")
        return chat

    yield terminal
    for chat in started:
        chat.close(force=True)


def type_at(chat, prompt, keys):
    chat.expect_exact(prompt)
    chat.send(keys)


def test_a_person_pastes_cancels_approves_and_leaves(terminal, model):
    model.respond = lambda request: Answer("late", delay=100) if said(request) == "slow" else play(request)
    chat = terminal("--conversation", "c")
    type_at(chat, ">", "\x1b[200~hello\rthere\x1b[201~\r")
    chat.expect_exact("invoices or IT.")
    assert [said(request) for request in model.requests] == ["hello\nthere"]

    type_at(chat, ">", "slow\r")
    type_at(chat, "Ctrl-C cancels", "\x03")
    chat.expect_exact("Cancelled.")

    type_at(chat, ">", "refund 7\ryes\r")
    type_at(chat, "Approve refund?", "\r")
    chat.expect_exact("Left pending")
    assert refunds() == []

    type_at(chat, ">", "/approvals\r")
    type_at(chat, "Approve refund?", "Yes\r")
    chat.expect_exact("billing says: refunded 7")
    type_at(chat, ">", "\x04")
    chat.expect_exact("agent-core chat --conversation c")
    chat.read()
    assert chat.wait() == 0 and refunds() == ["local:7"]


def test_resume_offers_the_approval_again_and_a_crash_leaves_it_unknown(terminal, cli):
    cli("chat", "-m", "refund 999")
    chat = terminal("--resume")
    chat.expect_exact("refund 999")
    type_at(chat, "Approve refund?", "yes\r")
    chat.expect_exact("refund(invoice=999)")
    assert "still running" in cli("approvals", "list").stdout
    chat.kill(9)
    while json.loads(cli("approvals", "list", "--json").stdout)[0]["outcome"] == "running":
        time.sleep(0.1)
    assert "outcome unknown" in cli("approvals", "list").stdout
