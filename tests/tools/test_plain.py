import inspect
from datetime import date
from typing import Annotated, Literal, Optional

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from agent_core import AgentConfig, Caller, Memory
from agent_core.errors import ConfigError
from agent_core.specialist import Specialist
from agent_core.tools.binding import bind_tool
from agent_core.tools.plain import is_plain


class Opaque:
    pass


NOTES = ["A note", "\udc80", Field(description="A note"), Field(pattern="("), Field(discriminator="kind"), Opaque()]
KINDS = st.recursive(
    st.sampled_from(
        [
            str,
            int,
            float,
            bool,
            Literal["a", 1],
            Literal[()],
            Literal[b"\xff"],
            Literal["\udc80"],
            Caller,
            Memory,
            date,
            Opaque,
        ]
    ),
    lambda kinds: st.one_of(
        st.builds(lambda kind: list[kind], kinds),
        st.builds(lambda kind: Optional[kind], kinds),  # noqa: UP045
        st.builds(lambda kind, note: Annotated[kind, note], kinds, st.sampled_from(NOTES)),
    ),
    max_leaves=3,
)
NAMES = st.sampled_from(["room", "day", "é", "self", "ctx", "Config"]) | st.sampled_from(["_x", *dir(BaseModel)])
DEFAULTS = st.sampled_from([inspect.Parameter.empty, None, "a", "\udc80", float("inf"), Opaque(), Field(pattern="(")])


def function_of(parameters):
    def act(**arguments):
        """Act."""

    act.__annotations__ = {name: kind for name, (kind, _) in parameters.items()}
    act.__signature__ = inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=default)
            for name, (kind, default) in parameters.items()
        ]
    )
    return act


@settings(max_examples=400, derandomize=True, deadline=None, suppress_health_check=["filter_too_much"])
@given(NAMES, KINDS | st.just("Undefined"), DEFAULTS)
def test_a_plain_function_always_binds(name, kind, default):
    function = function_of({name: (kind, default), "people": (int, 2)})
    assume(is_plain(function))
    assert bind_tool(function).parameters()["properties"]["people"] == {"type": "integer", "default": 2}


def test_a_plain_tool_is_bound_once_when_first_needed(monkeypatch):
    def book(room: Annotated[str, Field(description="Which")], days: list[int] | None, caller: Caller) -> str:
        """Book a room."""

    bound = []
    monkeypatch.setattr("agent_core.specialist.bind_tool", lambda source: bound.append(source) or bind_tool(source))
    rooms = Specialist.load(AgentConfig(name="rooms", description="Rooms.", tools=[book]))
    assert bound == []
    assert list(rooms.function_tools["book"].parameters()["properties"]) == ["days", "room"]
    assert rooms.tools[0] is rooms.function_tools["book"]
    assert bound == [book]


@pytest.mark.parametrize(
    "parameters", [{"room": (Opaque, None)}, {"room": ("Undefined", None)}, {"room": (str, Field(pattern="("))}]
)
def test_a_tool_that_cannot_be_offered_is_refused_at_the_start(parameters):
    with pytest.raises(ConfigError, match="Specialist 'rooms' cannot offer tool 'act'"):
        Specialist.load(AgentConfig(name="rooms", description="Rooms.", tools=[function_of(parameters)]))
