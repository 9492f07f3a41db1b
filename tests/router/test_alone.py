import pytest

from agent_core import AgentConfig, tool


@tool(approval_mode="always_require")
def book_room(room: str) -> str:
    """Book a room."""
    return f"Booked the {room}."


ROOMS = AgentConfig(name="rooms", description="Books rooms.", tools=[book_room])


@pytest.mark.parametrize("mode", ["handoff", "skills", "delegate"])
def test_the_one_specialist_that_the_settings_name_gets_every_turn(assistant, mode):
    chat = assistant(ROOMS, agents=["rooms"], mode=mode)
    chat.model.says("Eleven.")
    chat.say("how many players are in a football team?").expect(agent="rooms", by="match")
    assert [request.tools for request in chat.model.requests] == [["book_room"]]


@pytest.mark.parametrize("alone_first", [True, False])
def test_an_approval_outlasts_a_change_between_alone_and_routed(assistant, alone_first):
    alone, routed = assistant(ROOMS, agents=["rooms"]), assistant(ROOMS, "expenses")
    first, second = (alone, routed) if alone_first else (routed, alone)
    second.conversation = first.conversation
    if not alone_first:
        first.model.hands_off("rooms")
    first.model.calls("book_room", room="loft")
    (asked,) = first.say("the loft, please").approvals
    second.model.says("Done.")
    second.say("", decisions={asked.id: True}).expect(agent="rooms", result="Booked the loft.")
