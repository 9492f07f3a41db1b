"""The behaviours of Microsoft Agent Framework that agent-core rests on. Read a failure here first after an upgrade."""

import copy

import pytest
from agent_framework import (
    Agent,
    ChatResponse,
    Content,
    ContextProvider,
    HistoryProvider,
    Message,
    MiddlewareFailure,
    MiddlewareTermination,
    ResponseStream,
    agent_middleware,
    chat_middleware,
    function_middleware,
    tool,
)
from agent_framework_openai import OpenAIChatClient
from agent_framework_orchestrations import HandoffBuilder

from agent_core.middleware.kinds import ByKind
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer


@pytest.fixture(scope="module")
def shared_server():
    with ModelServer(str) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """Calls `ping` if it is on offer, and then says "Done."."""

    def respond(request):
        calls = "ping" in request.tools and request.messages[-1].role != "tool"
        return Answer(calls=[Call("ping", id="call_1")]) if calls else "Done."

    shared_server.respond = respond
    shared_server.requests.clear()
    return shared_server


@pytest.fixture
async def make(server):
    """Make an agent on the stock client, wired as ours are. `inner` is chat middleware."""
    async with OpenAIChatClient("m", base_url=server.url, api_key="k") as client:

        def make(*inner, name="a", history=None, providers=(), **options):
            return Agent(
                client,
                name,
                id=name,
                name=name,
                default_options={"store": False},
                context_providers=[history or History(), Seat(inner), *providers],
                require_per_service_call_history_persistence=True,
                **options,
            )

        yield make


class History(HistoryProvider):
    def __init__(self, *earlier):
        super().__init__("history")
        self.messages = [Message("user", [text]) for text in earlier]

    async def get_messages(self, session_id, **options):
        return self.messages

    async def save_messages(self, session_id, messages, **options):
        self.messages.extend(messages)


class Seat(ContextProvider):
    def __init__(self, middleware):
        super().__init__("seat")
        self.middleware = list(middleware)

    async def before_run(self, *, context, **options):
        if self.middleware:
            context.extend_middleware(self.source_id, self.middleware)


def ping() -> str:
    return "pong"


def texts(request):
    return [item.text for item in request.messages]


async def test_only_chat_middleware_from_a_provider_sees_the_history(make):
    """`InnerMiddleware` exists for this: guardrails and authors' middleware must see the whole request."""
    seen = []

    @chat_middleware
    async def look(context, call_next):
        seen.append([message.text for message in context.messages])
        await call_next()

    await make(look, history=History("earlier"), middleware=[look], tools=[ping]).run("now")
    *_, outer, inner = seen
    assert ("earlier" in outer, "earlier" in inner) == (False, True)


async def test_agent_middleware_can_replace_the_input(make, server):
    """`AgentRuns` takes an agent's input from the log, whatever a workflow passes, or with nothing passed."""

    @agent_middleware
    async def from_the_log(context, call_next):
        context.messages = [Message("user", ["logged"])]
        await call_next()

    await make(middleware=[from_the_log]).run()
    assert texts(server.requests[0]) == ["logged"]


async def test_history_is_saved_and_read_again_around_each_model_call(make, server):
    """`LogHistory` carries a call to the request that holds its result, and `AutoTier` edits it in between."""
    history = History()

    @function_middleware
    async def edit(context, call_next):
        history.messages[0] = Message("user", ["edited"])
        await call_next()

    await make(history=history, tools=[ping], middleware=[edit]).run("said")
    assert texts(server.requests[1]) == ["edited", "", "pong"]


async def test_the_loop_reads_the_list_of_tools_that_the_outermost_chat_middleware_holds(make):
    """`TakeOverApprovals` swaps gated tools there, a provider's too, so that our journal decides and not the loop."""

    class Offers(ContextProvider):
        async def before_run(self, *, context, **options):
            context.extend_tools(self.source_id, [tool(ping, approval_mode="always_require")])

    @chat_middleware
    async def ungate(context, call_next):
        tools = context.options["tools"]
        tools[0] = copy.copy(tools[0])
        tools[0].approval_mode = "never_require"
        await call_next()

    assert (await make(providers=[Offers("offers")]).run("go")).user_input_requests
    assert (await make(ungate, providers=[Offers("offers")]).run("go")).text == "Done."


async def test_calls_that_chat_middleware_makes_up_are_run_under_their_ids(make, server):
    """`ModelCalls` resumes an approval so, without asking the model, and `ToolCalls` finds it by the call's id."""
    ids = []

    @chat_middleware
    async def stand_in(context, call_next):
        if ids:
            return await call_next()
        call = Content.from_function_call("approval", "ping", arguments="{}")
        context.result = ChatResponse(messages=Message("assistant", [call]))

    @function_middleware
    async def note(context, call_next):
        ids.append(context.metadata["call_id"])
        await call_next()

    server.respond = lambda request: "Done."
    await make(stand_in, tools=[ping], middleware=[note]).run("go")
    assert (ids, [texts(request)[-1] for request in server.requests]) == (["approval"], ["pong"])


async def test_a_call_taken_out_of_the_response_is_not_made(make, server):
    """The router withdraws handoffs that the running workflow cannot carry out."""

    @chat_middleware
    async def withdraw(context, call_next):
        await call_next()
        context.result.messages[0].contents = []

    ran = []
    await make(withdraw, tools=[tool(lambda: ran.append(1), name="ping")]).run("go")
    assert (ran, len(server.requests)) == ([], 1)


async def test_the_innermost_middleware_can_stream_a_call_of_an_unstreamed_run(make, server):
    """`ModelStream` does, so that no other layer pays for each chunk.

    The stock client ends with the whole text again, which is why `ResponsesApi.sift` drops that event.
    """
    pieces = []

    @chat_middleware
    async def stream(context, call_next):
        context.stream = True
        await call_next()
        context.stream = False
        assert isinstance(context.result, ResponseStream)
        pieces.extend([update.text async for update in context.result])
        context.result = await context.result.get_final_response()

    assert (await make(stream).run("go")).text == "Done."
    assert list(filter(None, pieces)) == ["Done.", "Done."]
    assert server.requests[0].stream


async def test_chat_middleware_can_call_the_model_again_with_other_options(make, server):
    """`AutoTier` and `RetryInvalidOutput` do, and the first answer must stay out of the history."""
    history = History()

    @chat_middleware
    async def twice(context, call_next):
        await call_next()
        context.options = {**context.options, "model": "rich"}
        await call_next()

    server.respond = lambda request: request.model
    await make(twice, history=history).run("go")
    assert [message.text for message in history.messages] == ["go", "rich"]


@pytest.mark.parametrize(("error", "model_calls"), [(MiddlewareTermination, 1), (ValueError, 2)])
async def test_termination_in_function_middleware_ends_the_run_and_an_error_does_not(make, server, error, model_calls):
    """`ToolCalls` pauses for an approval with the first. The second becomes a result, so no check may rest on it."""

    @function_middleware
    async def stop(context, call_next):
        raise error

    await make(tools=[ping], middleware=[stop]).run("go")
    assert len(server.requests) == model_calls


async def test_a_middleware_failure_leaves_the_run_with_its_cause(make):
    """`ToolCalls` stops a turn so when the store fails, and the runtime reports the cause."""

    @function_middleware
    async def fail(context, call_next):
        raise MiddlewareFailure from OSError()

    with pytest.raises(MiddlewareFailure) as caught:
        await make(tools=[ping], middleware=[fail]).run("go")
    assert isinstance(caught.value.__cause__, OSError)


async def test_function_middleware_sees_a_call_whose_arguments_do_not_fit(make, server):
    """`ToolCalls` logs every call, and words the refusal itself."""
    seen = []

    @function_middleware
    async def note(context, call_next):
        seen.append(context.function.name)
        context.result = "Our words."

    def needy(room: int) -> str:
        return "ran"

    await make(tools=[tool(needy, name="ping")], middleware=[note]).run("go")
    assert (seen, texts(server.requests[1])[-1]) == (["ping"], "Our words.")


def test_the_framework_tells_the_kinds_of_middleware_apart():
    """`ByKind` asks it by trying each seat, since its own sorting is private."""

    def passing():
        async def middleware(context, call_next):
            await call_next()

        return middleware

    agent, chat, function = (mark(passing()) for mark in (agent_middleware, chat_middleware, function_middleware))
    assert ByKind.sort([function, chat, agent]) == ByKind(agent=[agent], chat=[chat], function=[function])


def handoff(make, condition, *middleware):
    first, second = (make(name=name, middleware=list(middleware)) for name in "ab")
    return HandoffBuilder(participants=[first, second], termination_condition=condition).with_start_agent(first).build()


async def test_a_handoff_workflow_asks_whether_to_end_before_each_agent_and_after_the_last(make, server):
    """The router's `_finished` counts on this order to tell who runs next. It also names the tools `handoff_to_`."""
    steps = []

    def respond(request):
        steps.append(request.instructions)
        return Answer(calls=[Call("handoff_to_b")]) if "handoff_to_b" in request.tools else "Done."

    server.respond = respond
    await handoff(make, lambda _: steps.append("ask") or len(steps) > 4).run("start")
    assert steps == ["ask", "a", "ask", "b", "ask"]


async def test_restoring_an_empty_checkpoint_wipes_a_workflows_conversation(make):
    """The router lends a workflow to one caller after another, and it must neither keep their words nor grow."""
    lengths = []
    workflow = handoff(make, lambda said: lengths.append(len(said)) or said[-1].role == "assistant")
    for _ in range(2):
        await workflow.run("start")
        for executor in workflow.get_executors_list():
            await executor.on_checkpoint_restore({})
    assert lengths == [1, 2, 1, 2]


async def test_a_workflows_copies_of_its_agents_keep_their_middleware_and_run_unstreamed(make):
    """Guardrails, approvals and the log are middleware, written for unstreamed runs. An error must reach the turn."""

    @agent_middleware
    async def refuse(context, call_next):
        raise LookupError(f"streamed={context.stream}")

    with pytest.raises(LookupError, match="streamed=False"):
        await handoff(make, lambda _: False, refuse).run("start")
