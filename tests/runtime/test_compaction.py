import asyncio
import re
from collections import Counter

import pytest
from agent_framework import chat_middleware
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core import AgentConfig, AgentRegistry, Runtime, Settings
from agent_core.events import Route, ToolCalled
from agent_core.records import Attachment, Reply, ToolUse, TurnRecord, UserMessage
from agent_core.scope.transcript import Transcript
from agent_core.stores.sqlite import SqliteStore
from agent_core.testing.script import Answer, Fail
from agent_core.workflows import WorkflowBuilder
from tests.cast import billing, helpdesk
from tests.cast.billing import refunds
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything, play, speaker

SMALL = {"compaction_trigger_tokens": 600, "compaction_keep_turns": 2, "model_retries": 0}
PADDING = " and so on" * 40
FACTS = r"fact\d+|margin 41%|vpn-secret|charge-secret"


def is_summary(request):
    return request.instructions.startswith("Summarise")


def summarise(request):
    """Keeps every fact that it is shown, and so passes on whatever it should not have been."""
    return "Noted: " + " ".join(sorted(set(re.findall(FACTS, request.messages[-1].text))))


def script(model, summary=summarise, window=None):
    def respond(request):
        if window and request.size > window:
            return Fail(400, "context_length_exceeded")
        return summary(request) if is_summary(request) else play(request)

    model.respond = respond


@pytest.fixture(autouse=True)
def summarising(model):
    script(model)


async def talk(runtime, count, text="charge", **fields):
    results = []
    for number in range(count):
        results.append(await send(runtime, f"{text} fact{number}{PADDING}", stream=False, **fields))
        assert results[-1].turn
        await runtime.settle()
    return results


def answers(model):
    return [request for request in model.requests if not is_summary(request) and speaker(request) != "triage"]


async def covered(runtime):
    return (await runtime.conversations.head(ANN, "c")).summary


@pytest.mark.parametrize(("api", "runs"), [("chat", "background"), ("responses", "foreground")])
async def test_a_summary_keeps_the_facts_and_the_log_stays_whole(start, model, api, runs):
    runtime = await start(api=api, compaction_runs=runs, compaction_model="scribe", **SMALL)
    results = await talk(runtime, 16)
    await send(await start(api=api, **SMALL, compaction="off"), "charge?")
    first, *rest = answers(model)[-1].messages
    assert (first.role, len(rest) <= 13) == ("assistant", True)
    assert set(re.findall(FACTS, everything(answers(model)[-1]))) == {f"fact{number}" for number in range(16)}
    assert len((await runtime.conversations.read(ANN, "c")).turns) == 17
    summaries = [request for request in model.requests if is_summary(request)]
    assert {request.model for request in summaries} == {"scribe"}
    counted = sum(result.usage.model_calls for result in results) - 17
    assert counted == (len(summaries) if runs == "foreground" else 0)
    starts = [str(request.messages[0]) for request in answers(model)]
    assert len(set(starts)) == len(summaries) + 1, "the prefix changes only at a compaction"


async def test_a_summary_shows_no_agent_more_than_it_could_see(start, model):
    runtime = await start(billing.config, helpdesk.config.model_copy(update={"history": "own"}), **SMALL)
    await send(runtime, "invoice 7 charge-secret", agent="billing")
    await send(runtime, "vpn-secret", agent="helpdesk")
    await talk(runtime, 8, agent="billing")
    assert await covered(runtime) > 2
    seen = {}
    for agent in ("billing", "helpdesk"):
        await send(runtime, "hello", agent=agent)
        seen[agent] = set(re.findall(FACTS, everything(answers(model)[-1])))
    assert {"margin 41%", "charge-secret", "vpn-secret"} <= seen["billing"]
    assert seen["helpdesk"] == {"vpn-secret"}
    await send(await start(**SMALL), "hello", agent="helpdesk")
    shared = everything(answers(model)[-1])
    assert "charge-secret" in shared and "margin" not in shared


@pytest.mark.parametrize(
    "bad",
    [" ", Answer("Noted", finish="length"), "word " * 2_000, Answer("Noted", delay=5), Fail(500)],
    ids=["blank", "truncated", "no smaller", "late", "failed"],
)
async def test_a_bad_summary_is_dropped_and_the_context_is_still_bounded(start, model, caplog, bad):
    script(model, lambda _: bad)
    limits = {"max_history_tokens": 1_000, "compaction_timeout_seconds": 0.3}
    runtime = await start(compaction_runs="foreground", **limits, **SMALL)
    await talk(runtime, 12)
    assert (await covered(runtime), "A summary was dropped" in caplog.text) == (0, True)
    assert sum(map(is_summary, model.requests)) <= 2
    assert "fact0 " not in everything(answers(model)[-1]) and "fact11" in everything(answers(model)[-1])
    script(model)
    await talk(runtime, 6)
    assert "fact0" in answers(model)[-1].messages[0].text


@chat_middleware
async def mask(context, call_next):
    for content in (content for message in context.messages for content in message.contents if content.text):
        content.text = content.text.replace("fact0", "[masked]")
    await call_next()


async def test_summaries_obey_the_policy(start, model):
    await talk(await start(compaction_model="other", allowed_models=["test"], **SMALL), 7)
    assert not any(map(is_summary, model.requests))
    model.requests.clear()
    await talk(await start(middleware=[f"{__name__}:mask"], **SMALL), 1)
    assert "[masked]" in everything(next(filter(is_summary, model.requests)))
    assert not any("fact0" in everything(request) for request in model.requests)


async def test_a_summary_stops_before_an_open_approval(start):
    runtime = await start(approvers={"billing.refund": ["bob"]}, **SMALL)
    await talk(runtime, 4)
    await send(runtime, "Refund 7")
    await talk(runtime, 8)
    assert await covered(runtime) == 4
    (request,) = await runtime.conversations.approvals(ANN)
    await decide(runtime, request.id, False)
    await runtime.settle()
    assert await covered(runtime) > 5


async def test_a_small_window_is_recovered_from_and_then_summarised_for(start, model):
    runtime = await start(model_retries=0)
    await talk(runtime, 30)
    script(model, window=6_000)
    recovered = await send(runtime, "invoice 7")
    assert (recovered.text, len(recovered.of(ToolCalled)), len(recovered.of(Route))) == (
        "billing says: invoice 7: 120 EUR",
        1,
        1,
    )
    await talk(runtime, 12)
    assert "fact12" in answers(model)[-1].messages[0].text
    assert (await send(runtime, "charge " + "x" * 7_000)).code == "context_too_long"
    assert (await send(runtime, "charge?")).text == "billing here"


async def test_recovery_does_not_repeat_an_approved_tool(start, model):
    runtime = await start(model_retries=0)
    await talk(runtime, 12, agent="billing")
    (id,) = (await send(runtime, "Refund 7", agent="billing")).pending
    script(model, window=3_000)
    assert ((await decide(runtime, id)).text, refunds()) == ("billing says: refunded 7", ["ann:7"])


async def test_history_that_a_turn_brings_is_cut_to_fit_too(runtime, model):
    script(model, window=6_000)
    history = [UserMessage(text=PADDING), Reply(agent="billing", text="ok")] * 40
    assert (await send(runtime, "charge?", history=history, persist=False)).text == "billing here"


@pytest.mark.parametrize("embedded", [False, True])
async def test_the_window_calls_no_model(start, model, embedded):
    runtime = await start(compaction="summary" if embedded else "window", **SMALL)
    if embedded:
        runtime.team.client.can_route = False
        runtime = Runtime(runtime.settings, registry=runtime.registry, client=runtime.team.client, store=runtime.store)
    await talk(runtime, 9, agent="billing")
    assert await covered(runtime) and not any(map(is_summary, model.requests))
    assert answers(model)[-1].messages[0].role == "user" and "fact0" not in everything(answers(model)[-1])


async def test_an_image_is_not_counted_by_its_base64_or_sent_to_be_summarised(start, model):
    runtime = await start(compaction_trigger_tokens=1_500, compaction_keep_turns=1)
    image = Attachment(uri="data:image/png;base64," + "A" * 400_000, media_type="image/png", name="bill.png")
    await send(runtime, "charge", attachments=[image])
    await talk(runtime, 2)
    assert await covered(runtime) == 0
    await talk(runtime, 4)
    (request,) = filter(is_summary, model.requests)
    assert "bill.png" in everything(request) and request.size < 10_000


class Counting(SqliteStore):
    calls, turns_read = Counter(), 0

    def __getattribute__(self, name):
        if name in ("get", "scan", "commit", "find"):
            self.calls[name] += 1
        return super().__getattribute__(name)

    async def scan(self, *args, **kwargs):
        found = await super().scan(*args, **kwargs)
        self.turns_read += sum(document.kind == "turn" for document in found)
        return found


async def test_a_cold_turn_makes_four_store_calls_and_reads_only_what_follows_the_summary(start, tmp_path):
    first = await start(**SMALL)
    await talk(first, 14)
    store = Counting(tmp_path / ".agent-core" / "store.db")
    async with Runtime(
        first.settings.model_copy(update={"compaction": "off"}), registry=first.registry, store=store
    ) as cold:
        assert (await send(cold, "charge?", request_id="r")).turn == 15
    await store.close()
    assert (store.calls.total(), store.turns_read) == (4, 14 - await covered(first))


async def test_two_replicas_compacting_at_once_lose_no_turn(start, model):
    script(model, lambda request: Answer(summarise(request), delay=0.02))
    replicas = [await start(**SMALL), await start(**SMALL)]
    for number in range(20):
        assert (await send(replicas[number % 3 % 2], f"charge fact{number}{PADDING}")).turn == number + 1
        assert len(set(re.findall(FACTS, everything(answers(model)[-1])))) == number + 1
    await asyncio.gather(*(replica.settle() for replica in replicas))
    assert await covered(replicas[0])


@pytest.mark.parametrize("ending", ["finish", "interrupt", "delete"])
async def test_a_short_command_finishes_its_summary_unless_interrupted(start, model, ending):
    reader = await start(compaction="off")
    await talk(reader, 6)
    script(model, lambda request: Answer(summarise(request), delay=0.3))
    chosen = reader.settings.model_copy(update={**SMALL, "compaction": "summary"})
    runtime = await Runtime(chosen, registry=AgentRegistry([billing.config])).__aenter__()
    await send(runtime, "charge?")
    if ending == "delete":
        await reader.conversations.delete(ANN, "c")
    await runtime.__aexit__(KeyboardInterrupt if ending == "interrupt" else None)
    assert len(await reader.store.find("summary", scope=None)) == (ending == "finish")
    assert len(await reader.store.find("head", scope=None)) == (ending != "delete")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 900), st.integers(0, 900)), max_size=12), st.integers(1, 1_500))
def test_a_cut_view_is_whole_exchanges_that_fit_and_ends_with_the_question(sizes, limit):
    transcript = Transcript("", Settings(max_history_tokens=limit))
    for number, (asked, result) in enumerate(sizes, 1):
        used = ToolUse(agent="a", tool="t", arguments={}, result="r" * result)
        transcript.append(TurnRecord(number=number, at=0, entries=(UserMessage(text="q" * asked), used)))
    seen = transcript.view("a", [UserMessage(text="now")])
    kept = (len(seen) - 1) // 3
    assert [message.role for message in seen] == ["user", "assistant", "tool"] * kept + ["user"]
    assert seen[-1].text == "now" and sum(transcript.tokens[len(sizes) - kept :]) <= limit
    assert kept == len(sizes) or sum(transcript.tokens) + 4 > limit


async def test_a_summary_keeps_a_workflows_agents_apart_and_a_workflow_recovers_too(start, model):
    def chain(agents):
        return WorkflowBuilder(start_executor=agents["billing"]).add_edge(agents["billing"], agents["helpdesk"]).build()

    clerk = billing.config.model_copy(update={"tools": [billing.lookup]})
    agents = [clerk, helpdesk.config.model_copy(update={"tools": [billing.refund]})]
    runtime = await start(AgentConfig(name="flow", description="A workflow.", workflow=chain, agents=agents), **SMALL)
    await send(runtime, "invoice 7", agent="flow")
    await talk(runtime, 8, agent="flow")
    last = answers(model)[-1]
    assert speaker(last) == "helpdesk" and "fact0" in last.messages[0].text and "margin" not in everything(last)
    script(model, window=2_000)
    await talk(runtime, 1, agent="flow")
