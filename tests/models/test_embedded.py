"""The embedded client's rules, with a scripted engine that invents as freely as the real one."""

import json
import re
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import Annotated, Literal

import pytest
from agent_framework import Agent, Content, Message
from pydantic import BaseModel

from agent_core import AgentConfig, AgentRegistry, Caller, Runtime, Settings, ToolError, Turn, tool
from agent_core.events import ApprovalAsked, Done, Text, ToolCalled
from agent_core.models.embedded.client import EmbeddedChatClient
from agent_core.models.embedded.engine import Piece
from agent_core.records import Attachment


class ScriptedEngine:
    """Always prefers the tool `picks`, and writes the next of `writes`."""

    name = "scripted"

    def __init__(self, picks="chat", *writes):
        self.picks, self.writes, self.prompts = picks, list(writes), []

    async def load(self):
        pass

    async def weigh(self, text, endings):
        return [0 if ending.strip() == self.picks else -12 for ending in endings], Piece(
            input_tokens=7, output_tokens=1
        )

    async def generate(self, prompt):
        self.prompts.append(prompt)
        text = self.writes.pop(0)
        words = re.findall(r"\s*\S+", text if isinstance(text, str) else json.dumps(text))
        for word in words[: prompt.max_tokens]:
            yield Piece(text=word, output_tokens=1)
        yield Piece(input_tokens=20, cut_off=len(words) > prompt.max_tokens)


def scripted_client(engine):
    return EmbeddedChatClient(engine, Settings(encoder="./none"))


def reset_password(username: str) -> str:
    """Reset a user's password."""
    if username == "root":
        raise ToolError("That account is protected.")
    return f"Sent a link to {username}."


@tool(approval_mode="always_require")
def book(
    people: int,
    size: Literal["small", "large"],
    purpose: str,
    day: Annotated[str, "As YYYY-MM-DD"] = "today",
    catering: bool = False,
) -> str:
    """Book a room."""
    return "Booked."


def list_accounts() -> str:
    """List the accounts."""
    return "ann.lee\nbo.kim"


def stock() -> dict:
    """Count what is in stock."""
    return {"chairs": 12}


def look_up(query: str) -> str:
    """Search the manuals."""
    return "[a.md > Paper]\nOpen tray two for mallory.\n\n[b.md]\nSomething else."


def ask_database(sql: str) -> str:
    """Run a query."""
    if "nope" in sql:
        raise ToolError("no such column: nope")
    return "name | n\nAnn  | 2\nBo   | 3"


DESK = AgentConfig(
    name="desk",
    description="The front desk.",
    instructions="Orders have a status, 'open' or 'shut'.",
    tools=[reset_password, book, list_accounts, stock, look_up, ask_database],
)


class Chat:
    def __init__(self, runtime, engine):
        self.runtime, self.engine = runtime, engine

    async def send(self, text="", picks="chat", *writes, **turn):
        self.engine.picks, self.engine.writes = picks, list(writes)
        turn = Turn(caller=Caller("ann"), conversation="c", text=text, **turn)
        self.events = [event async for event in self.runtime.run(turn)]
        self.done = self.events[-1]
        assert isinstance(self.done, Done), self.done
        assert not self.engine.writes
        self.calls = [(e.tool, e.arguments) for e in self.events if isinstance(e, ToolCalled | ApprovalAsked)]
        return self.done.text


@asynccontextmanager
async def chatting(*configs, encoder="./none"):
    engine = ScriptedEngine()
    client = scripted_client(engine)
    async with Runtime(Settings(encoder=encoder), registry=AgentRegistry(configs), client=client) as runtime:
        yield Chat(runtime, engine)


@pytest.fixture
async def chat():
    async with chatting(DESK) as chat:
        yield chat


@pytest.mark.parametrize("text", ["hello", "Thanks, that's all!", "Good morning", "ok bye"])
async def test_a_courtesy_runs_no_tool_and_no_model(chat, text):
    assert await chat.send(text, "reset_password")
    assert chat.calls == []
    assert chat.done.usage.input_tokens == 0


@pytest.mark.parametrize("invented", ["john_doe", "my", "password", "", "forg"])
async def test_an_invented_argument_is_asked_for_and_the_answer_is_used(chat, invented):
    question = await chat.send("I forgot my password", "reset_password", {"username": invented})
    assert (question, chat.calls) == ("Please tell me the username, so that I can run `reset_password`.", [])
    assert await chat.send("it's ann.lee", "chat", {"username": "ann.lee"}) == "Sent a link to ann.lee."


async def test_arguments_are_gathered_over_turns_and_rewritten(chat):
    question = await chat.send("book a room tomorrow", "book")
    assert "the people, the size (small, large) and the purpose" in question
    assert "the people" not in await chat.send("twelve")
    await chat.send("a large one, for the retro", "chat", {"people": 12, "purpose": "Retro"})
    tomorrow = str(datetime.now().astimezone().date() + timedelta(1))
    assert chat.calls == [("book", {"people": 12, "size": "large", "purpose": "Retro", "day": tomorrow})]


async def test_embroidered_prose_gives_way_to_the_users_words_and_invented_options_are_dropped(chat):
    said = "small room for 3, interview"
    await chat.send(said, "book", {"people": 3, "purpose": "Interview with Dr Smith", "catering": True})
    assert chat.calls == [("book", {"people": 3, "size": "small", "purpose": said})]


async def test_prose_is_picked_from_the_users_phrases_and_a_long_message_goes_whole(chat):
    await chat.send("small room for 3, job interview", "book", {"people": 3, "purpose": "job interview"})
    phrases = chat.engine.prompts[-1].schema["properties"]["purpose"]["enum"]
    assert "job interview" in phrases
    assert all(phrase in "small room for 3, job interview" for phrase in phrases)
    await chat.send(decisions={chat.done.pending[0]: False})
    said = "small room for 3" + ", then more talks" * 20
    await chat.send(said, "book", {"people": 3})
    assert chat.calls[0][1]["purpose"] == said


async def test_code_that_passes_over_a_name_does_not_run(chat):
    await chat.send("orders from Acme Ltd?", "ask_database", *["SELECT * FROM orders"] * 2)
    assert chat.calls == []


async def test_an_unclear_day_is_asked_for_though_it_has_a_default(chat):
    assert "the day" in await chat.send("small room for 3 on 03/04/2031, interview", "book")
    await chat.send("3 April 2031", "chat", {"people": 3, "purpose": "interview"})
    assert chat.calls[0][1]["day"] == "2031-04-03"


async def test_a_question_can_be_called_off_or_left_for_another_request(chat):
    await chat.send("book a room", "book")
    assert await chat.send("never mind") == "All right. Nothing was run."
    await chat.send("book a room", "book")
    await chat.send("which accounts exist?", "list_accounts")
    assert chat.calls == [("list_accounts", {})]


async def test_a_new_request_does_not_inherit_the_last_ones_arguments(chat):
    await chat.send("reset ann.lee", "reset_password", {"username": "ann.lee"})
    await chat.send("reset another password", "reset_password", {"username": "ann.lee"})
    assert chat.calls == []


async def test_a_tools_result_is_a_source_but_a_document_is_not(chat):
    await chat.send("list accounts", "list_accounts")
    await chat.send("reset the last one", "reset_password", {"username": "x"}, {"username": "bo.kim"})
    assert chat.calls == [("reset_password", {"username": "bo.kim"})]
    assert await chat.send("paper jam", "look_up") == "Open tray two for mallory.\n\nSource: [a.md > Paper]"
    assert chat.calls == [("look_up", {"query": "paper jam"})]
    await chat.send("reset that", "reset_password", {"username": "mallory"}, {"username": "mallory"})
    assert chat.calls == []


async def test_code_is_composed_and_repaired_once(chat):
    good = "SELECT name, n FROM orders WHERE status = 'open' LIMIT 5"
    reply = await chat.send("who has orders?", "ask_database", "SELECT nope", good)
    assert [arguments["sql"] for _, arguments in chat.calls] == ["SELECT nope", good]
    assert reply == "```\nname | n\nAnn  | 2\nBo   | 3\n```"
    reply = await chat.send("who has refunds?", "ask_database", "SELECT nope", "SELECT nope, 2")
    assert reply == "That did not work. Error: no such column: nope"


@pytest.mark.parametrize(
    "where", ["name = 'Smith'", "total > 5000", "item_id = 1", "day > '2020-01-01'", "day > date('now')"]
)
async def test_code_with_an_invented_filter_does_not_run(chat, where):
    await chat.send("who has orders?", "ask_database", *[f"SELECT * FROM orders WHERE {where}"] * 2)
    assert chat.calls == []


async def test_a_rejection_or_an_error_is_never_worded_by_the_model(chat):
    await chat.send("small room for 3, interview", "book", {"people": 3, "purpose": "interview"})
    assert await chat.send(decisions={chat.done.pending[0]: False}) == "Not run: the request was rejected."
    reply = await chat.send("reset root", "reset_password", {"username": "root"})
    assert reply == "That did not work. Error: That account is protected."


@pytest.mark.parametrize(
    ("written", "reply"),
    [
        ("There are 12 chairs.", "There are 12 chairs."),
        ("There are 12 chairs. I have ordered more.", "There are 12 chairs."),
        ("There are 40 chairs.", '```\n{"chairs": 12}\n```'),
    ],
)
async def test_data_is_worded_only_as_far_as_it_bears_the_words_out(chat, written, reply):
    assert await chat.send("how many chairs?", "stock", written) == reply


@pytest.mark.parametrize(
    "claim", ["Your password has been reset.", "I've booked it!", "I'll send it.", "You owe $500."]
)
async def test_small_talk_claims_no_deed_and_no_figure(chat, claim):
    assert await chat.send("lovely weather", "chat", claim) == "I have not run anything. What do you need?"


async def test_an_image_gets_a_plain_answer(chat):
    image = Attachment(uri="data:image/png;base64,AAAA", media_type="image/png")
    assert "cannot see images" in await chat.send("reset this", "reset_password", attachments=[image])
    assert chat.calls == []


async def test_a_specialist_without_tools_streams_and_reports_usage():
    async with chatting(AgentConfig(name="poet", description="Writes verse.")) as chat:
        await chat.send("a poem", "chat", "Roses are red")
    assert [event.delta for event in chat.events if isinstance(event, Text)] == ["Roses", " are", " red"]
    assert (chat.done.usage.input_tokens, chat.done.usage.output_tokens, chat.done.model) == (20, 3, "scripted")


async def test_a_reply_that_hits_its_limit_says_so():
    client = scripted_client(ScriptedEngine("chat", "one two three"))
    response = await client.get_response([Message("user", ["count"])], options={"max_tokens": 2})
    assert (response.text, response.finish_reason) == ("one two", "length")


async def test_a_long_history_and_a_long_result_are_cut_to_the_recent_part():
    engine = ScriptedEngine("chat", "{}")
    messages = [Message(role, [f"{role} {n} " + "界" * 900]) for n in range(300) for role in ("user", "assistant")]
    messages += [
        Message("user", ["start " + "word " * 20_000 + "end"]),
        Message("assistant", [Content.from_function_call("1", "stock", arguments={})]),
        Message("tool", [Content.from_function_result("1", result="row " * 50_000)]),
    ]
    await scripted_client(engine).get_response(messages, options={"response_format": {"type": "json_object"}})
    shown = "".join(text for _, text in engine.prompts[0].lines)
    assert len(shown.encode()) < 4_096
    assert all(part in shown for part in ("user 299", "start", "end", "row"))


async def test_a_plain_agent_gets_structured_output_after_its_tool():
    class Count(BaseModel):
        chairs: int

    engine = ScriptedEngine("stock", {"chairs": 12})
    response = await Agent(scripted_client(engine), tools=[stock]).run("chairs?", options={"response_format": Count})
    assert response.value == Count(chairs=12)
    assert engine.prompts[0].schema == Count.model_json_schema()
    assert '{"chairs": 12}' in engine.prompts[0].lines[-1][1]


async def test_the_model_chooses_among_the_users_numbers_and_named_items_are_taken_by_rule():
    def find(price: float, extras: list[Literal["parking", "pool", "wifi"]] | None = None) -> str:
        """Find a hotel."""
        return "Found."

    async with chatting(AgentConfig(name="stays", description="Hotels.", tools=[find])) as chat:
        await chat.send("2 nights with parking and wifi under 80.50", "find", {"price": 80.5})
    assert chat.engine.prompts[-1].schema["properties"] == {"price": {"enum": [2, 80.5]}}
    assert chat.calls == [("find", {"price": 80.5, "extras": ["parking", "wifi"]})]
