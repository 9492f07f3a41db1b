"""One run of a specialist's workflow.

To resume after an approval it runs again from the start, and agents that had finished give their stored answers.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import AsyncExitStack
from typing import Any

from agent_framework import (
    Agent,
    AgentExecutorResponse,
    AgentResponse,
    AgentResponseUpdate,
    ChatContext,
    ChatMiddleware,
    ChatResponse,
    Message,
    WorkflowEvent,
)
from agent_framework.exceptions import AgentInvalidResponseException, WorkflowConvergenceException
from msgspec import Struct, convert, field, to_builtins
from msgspec.structs import replace
from pydantic_core import to_json

from ..errors import TurnError
from ..records import Attachment, Handoff, Reply
from ..scope import AgentRun, current_run
from ..scope.transcript import content_of
from ..scope.turn_scope import storable
from .plan import Member, Plan
from .steps import begin_step, end_step, step_scope


class _Progress(Struct):
    """Kept in an approval's checkpoint. A step is named by its agent and by how often that has run."""

    message: str
    answers: dict[str, str] = field(default_factory=dict[str, str])
    paused: str | None = None


class _Stop(AgentInvalidResponseException):
    """Ends the workflow. A YAML workflow would log the text of an exception of any other kind."""


class RunWorkflow(ChatMiddleware):
    """Answers where the model would."""

    def __init__(self, plan: Plan, agents: Mapping[str, Agent[Any]], *, may_pause: bool) -> None:
        self._plan = plan
        self._agents = agents
        self._may_pause = may_pause

    async def process(self, context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        outer = current_run.get()
        said = next((message.text for message in reversed(context.messages) if message.role == "user"), "")
        run = _Run(outer, self._agents, said, one_at_a_time=self._may_pause)
        try:
            await run.through(self._plan)
        except Exception:
            # The runtime may go on with less history, and what has been shown is then part of the turn.
            if outer.scope.turn.stream and not outer.holds_text:
                outer.scope.reply(outer.config.name, run.text)
            raise
        # An answer that must fit `output` is the last one alone.
        text = "".join(run.paragraphs[-1]) if outer.config.output and run.paragraphs else run.text
        if not (text or run.files or outer.yielded):
            raise TurnError("empty_response", f"The workflow of {outer.config.name} ended with no output.")
        if not outer.holds_text:
            outer.scope.reply(outer.config.name, text, run.files)
        context.result = ChatResponse(
            messages=Message("assistant", [text, *map(content_of, run.files)]), finish_reason="stop"
        )


class _Run:
    def __init__(self, outer: AgentRun, agents: Mapping[str, Agent[Any]], said: str, *, one_at_a_time: bool) -> None:
        self.paragraphs: list[list[str]] = []
        self.files: list[Attachment] = []
        self._outer, self._scope, self._name = outer, outer.scope, outer.config.name
        self._agents = agents
        self._resumed, outer.resumed = outer.resumed, {}
        self._progress = self._restore() if self._resumed else _Progress(said)
        self._runs = Counter[str]()
        self._failure: Exception | None = None
        self._floor = asyncio.Lock()
        # A pause stops the workflow, and must cut no other agent short.
        self._order = asyncio.Lock() if one_at_a_time else AsyncExitStack()

    @property
    def text(self) -> str:
        return "\n\n".join(map("".join, self.paragraphs))

    async def through(self, plan: Plan) -> None:
        built = plan(self._perform)
        try:
            async with built.workflow.run(self._progress.message, stream=True) as events:
                async for event in events:
                    # Until the paused step is reached, all of this has been shown before.
                    if not self._resumed:
                        await self._show(event, built.steps)
        except WorkflowConvergenceException:
            raise TurnError("too_many_steps", f"The workflow of {self._name} was stopped at its limit.") from None
        except _Stop:
            pass
        if self._failure:
            raise self._failure
        if self._resumed:
            raise self._changed()

    async def _show(self, event: WorkflowEvent[Any], steps: Collection[str]) -> None:
        if event.type == "request_info":
            raise TurnError("bad_config", f"The workflow of {self._name} calls request_info. Ask in its answer.")
        if event.type == "output":
            async with self._floor:
                self._speaker()(_as_text(event.data))
        elif (step := event.executor_id) and step in steps:
            if event.type == "executor_invoked":
                begin_step(self._scope, self._name, step)
            elif event.type in ("executor_completed", "executor_failed"):
                end_step(self._scope, self._name, step, "failed" if event.type == "executor_failed" else "done")

    async def _perform(self, member: Member, messages: list[Message]) -> AgentResponse[Any]:
        name, output, answers = member.config.name, member.config.output, self._progress.answers
        self._runs[name] += 1
        step = f"{name} {self._runs[name]}"
        async with self._order:
            if step not in answers and not (self._failure or self._outer.yielded):
                try:
                    await self._ask(member, step, messages)
                except Exception as error:
                    self._failure = self._failure or error
        if step not in answers:
            raise _Stop("The workflow stops here.", log_level=None)
        value = output.model_validate_json(answers[step]) if output else None
        return AgentResponse(messages=Message("assistant", [answers[step]], author_name=name), value=value)

    async def _ask(self, member: Member, step: str, messages: list[Message]) -> None:
        if self._resumed and step != self._progress.paused:
            raise self._changed()
        config, resumed, self._resumed = member.config, self._resumed, {}
        shown = member.is_output and config.output in (None, self._outer.config.output)
        async with AsyncExitStack() as speaking:
            # Of agents that run at once, the first streams, and the others are shown whole.
            if live := shown and not self._floor.locked():
                await speaking.enter_async_context(self._floor)
            say = self._speaker() if live else None
            with step_scope(self._scope, self._name, config, self._notes(messages), resumed, say) as own:
                await self._agents[config.name].run()
        replies = [entry for entry in own.entries if isinstance(entry, Reply)]
        if shown:
            self.files += [file for reply in replies for file in reply.attachments]
        if shown and not live:
            async with self._floor:
                self._speaker()("\n\n".join(reply.text for reply in replies))
        if not (own.desk.asked or own.desk.waiting):
            self._progress.answers[step] = replies[-1].text if replies else ""
            return
        self._outer.yielded, self._progress.paused = True, step
        for asked in own.desk.asked:
            assert asked.checkpoint
            checkpoint = replace(asked.checkpoint, state=to_builtins(self._progress))
            self._scope.desk.asked.append(replace(asked, checkpoint=checkpoint))

    def _notes(self, messages: list[Message]) -> list[Handoff]:
        """Pass on what the workflow sent, but for the user's message, which the agent has from the log."""
        authors = {text: step.partition(" ")[0] for step, text in self._progress.answers.items()}
        texts = dict.fromkeys(message.text for message in messages if message.text not in ("", self._progress.message))
        return [Handoff(agent=authors.get(text, "the workflow"), to=self._name, note=storable(text)) for text in texts]

    def _speaker(self) -> Callable[[str], None]:
        """Return a function that adds to one new paragraph of the answer."""
        paragraph: list[str] = []

        def say(delta: str) -> None:
            if not (delta := delta if paragraph else delta.lstrip()):
                return
            gap = "\n\n" if self.paragraphs and not paragraph else ""
            if not paragraph:
                self.paragraphs.append(paragraph)
            paragraph.append(delta)
            if self._scope.turn.stream and not self._outer.holds_text:
                self._scope.stream(self._name, gap + delta)

        return say

    def _restore(self) -> _Progress:
        checkpoint = next(iter(self._resumed.values())).checkpoint
        if not (checkpoint and checkpoint.state):
            raise self._changed()
        return convert(checkpoint.state, _Progress)

    def _changed(self) -> TurnError:
        return TurnError(
            "approval_closed", f"The workflow of {self._name} no longer reaches the step that asked. Nothing ran."
        )


def _as_text(output: object) -> str:
    match output:
        case str():
            return output
        case AgentExecutorResponse():
            return output.agent_response.text
        case AgentResponse() | AgentResponseUpdate() | Message():
            return output.text
        case _:
            return to_json(output, fallback=str).decode()
