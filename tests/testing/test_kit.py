from textwrap import dedent

import pytest

from agent_core import AgentConfig, Caller, tool, variable
from agent_core.testing.script import Answer, Call, Fail

Failed = pytest.fail.Exception


def lookup(name: str) -> str:
    """Read a variable."""
    return f"<{variable(name)}>"


@tool(approval_mode="always_require")
def book_room(room: str, caller: Caller) -> str:
    """Book a room."""
    return f"Booked {room} for {caller.user_id}"


ROOMS = AgentConfig(
    name="rooms",
    description="Finds and books meeting rooms.",
    examples=["is the loft free on Friday?", "I need a meeting room for twelve"],
    tools=[lookup, book_room],
)
BOOKING = "book me a meeting room"


def test_a_conversation_with_approval_takes_five_lines(assistant):
    chat = assistant(ROOMS, "expenses", user="ann")
    chat.model.calls("book_room", room="loft").says("Done.")
    reply = chat.say(BOOKING).expect(agent="rooms", tool="book_room", arguments={"room": "Loft"}, approval=True)
    reply.approve().expect(result="Booked loft for ann", text="done", approval=False)


@pytest.mark.parametrize(
    ("expected", "told"),
    [
        ({"agent": "expenses"}, "expected expenses to answer, but rooms did"),
        ({"agent": "room"}, "Did you mean 'rooms'"),
        ({"by": "match"}, "but it was by 'triage'(.|\n)*add messages like it"),
        ({"tool": "book_room"}, "expected a call of book_room, but got lookup"),
        ({"arguments": {"name": "B"}}, "but got {'name': 'A'}"),
        ({"approval": True}, "approval_mode"),
        ({"result": "x"}, "lookup returned '<None>'"),
        ({"text": "Bye"}, "rooms said 'Hello.'"),
    ],
)
def test_a_wrong_expectation_says_what_happened(assistant, expected, told):
    chat = assistant(ROOMS, "expenses")
    chat.model.calls("lookup", name="A").says("Hello.")
    with pytest.raises(Failed, match=told):
        chat.say(BOOKING).expect(**expected)


def test_an_unrelated_message_does_not_reach_even_a_lone_specialist(assistant):
    with pytest.raises(Failed, match=r"but triage did(.|\n)*unlike anyone's examples"):
        assistant(ROOMS).say("how do I bake sourdough bread?").expect(agent="rooms")


def test_a_script_cannot_pull_a_message_to_its_specialist(assistant):
    chat = assistant(ROOMS, "expenses")
    chat.model.calls("book_room", room="loft")
    with pytest.raises(Failed, match=r"calls 'book_room', but(.|\n)*expenses took the message"):
        chat.say("how much is left in my travel budget?")


def test_a_request_with_no_step_fails(assistant):
    with pytest.raises(Failed, match="no step left"):
        assistant(ROOMS).say(BOOKING)


def test_a_message_passed_back_goes_to_the_next_specialist(assistant):
    chat = assistant(ROOMS, "expenses")
    chat.model.hands_off("expenses").hands_off().says("Which day?")
    chat.say(BOOKING).expect(agent="rooms", by="handoff")


def test_each_approval_is_decided_by_itself(assistant):
    chat = assistant(ROOMS)
    chat.model.then(Answer(calls=[Call("book_room", {"room": "loft"})])).says("As you wish.")
    asked = chat.say(BOOKING)
    with pytest.raises(Failed, match="book_room waits"):
        asked.expect(approval=False)
    rest = asked.reject("book_room")
    assert "Booked" not in rest.result
    with pytest.raises(Failed, match="no approval to decide"):
        rest.approve()


def test_a_failed_turn_fails_the_test_unless_it_is_expected(assistant):
    chat = assistant(ROOMS, max_tool_calls=1)
    chat.model.calls("lookup", name="A").calls("lookup", name="B").then(Fail(500))
    chat.say(BOOKING, error="too_many_tool_calls")
    with pytest.raises(Failed, match="the turn failed with"):
        chat.new().say(BOOKING)


async def test_variables_reach_tools_even_in_an_async_test(assistant):
    assistant(ROOMS, variables={"FLOOR": "7"}).call("lookup", name="FLOOR").expect(result="<7>")


def test_a_second_runtime_shares_the_store(assistant):
    assistant("helpdesk").call("open_ticket", problem="No sound").approve()
    assistant("helpdesk").call("list_tickets").expect(result="No sound")


def test_wrong_names_get_the_nearest(assistant):
    with pytest.raises(Failed, match="Did you mean 'helpdesk'"):
        assistant("helpdsk")
    with pytest.raises(Failed, match="Did you mean 'book_room'"):
        assistant(ROOMS, "expenses").call("book_rom")


def test_a_plain_project_needs_no_settings_and_fails_on_unused_steps(run_pytest, tmp_path):
    (tmp_path / ".env").write_text("FLOOR=7\nAGENTCORE_MAX_HANDOFFS=many\n")
    (tmp_path / "agent-core.toml").touch()
    tests = """
        import sys

        def test_the_plugin_alone_loads_nothing_heavy():
            assert not {"agent_framework", "pydantic", "vcr"} & set(sys.modules)

        def test_isolated(assistant):
            from agent_core import variable
            assistant("helpdesk").call("list_tickets")
            assert variable("FLOOR") is None

        def test_unused(assistant):
            assistant("helpdesk").model.says("Never.")
        """
    (tmp_path / "test_own.py").write_text(dedent(tests))
    output = run_pytest(AGENTCORE_MODE="nonsense")
    assert "1 failed, 2 passed" in output
    assert "before the model was asked for these steps: says 'Never.'" in output
    assert not (tmp_path / ".agent-core").exists()
