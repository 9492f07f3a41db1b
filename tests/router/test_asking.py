import pytest

from agent_core import AgentConfig
from agent_core.events import Route
from agent_core.modes import Match
from agent_router import catalogue
from tests.models.test_embedded import chatting, look_up, reset_password

ACCOUNTS = AgentConfig(name="user-accounts", description="Resets passwords.", tools=[reset_password])
MANUALS = AgentConfig(name="manuals", description="Searches manuals.", tools=[look_up])


class KeywordMatcher:
    """Sure of "password" and "printer", and guesses at "paper", and at "toner" in a new conversation."""

    unsure_of = ()

    def match(self, text, current=None):
        sure = "user-accounts" if "password" in text else "manuals" if "printer" in text else None
        likely = "paper" in text or ("toner" in text and not current)
        return Match(agent=sure, candidates=["user-accounts", "manuals"], guess="manuals" if likely else sure)


@pytest.fixture
async def chat(monkeypatch):
    monkeypatch.setattr(catalogue, "load_matcher", lambda *_: KeywordMatcher())
    async with chatting(ACCOUNTS, MANUALS) as chat:
        yield chat


def routes(chat):
    return [(event.agent, event.by) for event in chat.events if isinstance(event, Route)]


async def test_a_match_or_a_guess_moves_the_conversation_and_anything_else_stays(chat):
    await chat.send("new password for bo", "reset_password", {"username": "bo"})
    assert routes(chat) == [("user-accounts", "match")]
    await chat.send("out of paper", "look_up")
    assert routes(chat) == [("manuals", "match")]
    await chat.send("thanks")
    assert routes(chat) == [("manuals", "stay")]


@pytest.mark.parametrize("answer", ["2", "manuals", "The Manuals one, please.", "number 2"])
async def test_the_user_is_asked_and_their_pick_gets_the_first_message(chat, answer):
    question = await chat.send("tray is stuck")
    assert question.startswith("Who should take this?")
    assert "2. **manuals**: Searches manuals." in question
    assert chat.done.usage.model_calls == 0
    await chat.send(answer, "look_up")
    assert chat.calls == [("look_up", {"query": "tray is stuck"})]


async def test_the_user_may_say_more_instead_of_picking(chat):
    await chat.send("it is stuck")
    await chat.send("the printer is stuck", "look_up")
    assert chat.calls == [("look_up", {"query": "the printer is stuck"})]


async def test_a_greeting_gets_the_list_of_specialists(chat):
    reply = await chat.send("Hello!")
    assert reply.startswith("Tell me what you need")
    assert "**user-accounts**" in reply


async def test_a_short_answer_goes_to_whoever_asked_but_a_new_request_does_not(chat):
    await chat.send("reset a password", "reset_password", {"username": "john"})
    await chat.send("printer-admin", "chat", {"username": "printer-admin"})
    assert chat.calls == [("reset_password", {"username": "printer-admin"})]
    await chat.send("reset a password", "reset_password", {"username": "john"})
    await chat.send("my printer is making a noise", "look_up")
    assert routes(chat) == [("manuals", "match")]


async def test_a_message_with_its_own_subject_is_not_held_by_the_last_specialist(chat):
    await chat.send("new password for bo", "reset_password", {"username": "bo"})
    await chat.send("the toner is empty", "look_up")
    assert routes(chat) == [("manuals", "match")]
