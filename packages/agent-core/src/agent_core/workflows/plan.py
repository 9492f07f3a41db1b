"""How a specialist's workflow is built, afresh for each run."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast, get_args

from agent_framework import (
    AgentExecutor,
    AgentResponse,
    AgentResponseUpdate,
    BaseAgent,
    Message,
    ResponseStream,
    Workflow,
    normalize_messages,
)

from ..config import AgentConfig
from ..errors import ConfigError, did_you_mean

Perform = Callable[["Member", list[Message]], Awaitable[AgentResponse[Any]]]


class Member(BaseAgent):
    """Stands in a workflow for one of the specialist's `agents`."""

    def __init__(self, config: AgentConfig, perform: Perform, *, is_output: bool = False) -> None:
        super().__init__(id=config.name, name=config.name, description=config.description)
        self.config = config
        self.is_output = is_output
        """The workflow counts what it says as part of the answer."""
        self._perform = perform

    def run(self, messages: Any = None, *, stream: bool = False, **_: Any) -> Any:
        answer = partial(self._perform, self, normalize_messages(messages))
        if not stream:
            return answer()
        responses: list[AgentResponse[Any]] = []

        async def updates() -> AsyncGenerator[AgentResponseUpdate]:
            responses.append(await answer())
            # An output's text has gone to the caller already, and must not come again from the workflow.
            if not self.is_output:
                yield AgentResponseUpdate(role="assistant", contents=responses[0].messages[0].contents)

        return ResponseStream(updates(), finalizer=lambda _: responses[0])


@dataclass(frozen=True)
class Built:
    workflow: Workflow
    steps: Collection[str]
    """The executors, other than agents, that are shown as steps."""


Plan = Callable[[Perform], Built]


def load_plan(config: AgentConfig, folder: Path) -> Plan:
    """Check a workflow by building it once, or raise `ConfigError`."""
    if isinstance(config.workflow, Path):
        from .declarative import read_plan

        plan = read_plan(folder / config.workflow, config.agents)
    else:
        plan = partial(_from_function, cast(Callable[..., Any], config.workflow), config.agents)
    try:
        plan(_not_yet)
    except ConfigError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise ConfigError(f"building its workflow raised {type(error).__name__}: {reason}.") from error
    return plan


def unknown_agent(name: object, agents: Collection[str]) -> str:
    return f"its workflow names {name!r}, which is not among its `agents`.{did_you_mean(str(name), agents)}"


async def _not_yet(*_: object) -> AgentResponse[Any]:
    raise ConfigError("a workflow's agents cannot run while it is being built.")


class _Members(dict[str, Member]):
    def __missing__(self, name: str) -> Member:
        raise ConfigError(unknown_agent(name, self))


def _from_function(build: Callable[..., Any], agents: Sequence[AgentConfig], perform: Perform) -> Built:
    members = _Members({config.name: Member(config, perform) for config in agents})
    workflow = build(members)
    if not isinstance(workflow, Workflow):
        raise ConfigError(f"its `workflow` returns a {type(workflow).__name__}. Return WorkflowBuilder(...).build().")
    if not any(kind in (str, object, Any) or str in get_args(kind) for kind in workflow.input_types):
        raise ConfigError(f"its workflow starts at {workflow.start_executor_id!r}, which must take the message as str.")
    steps: list[str] = []
    for executor in workflow.get_executors_list():
        if not isinstance(executor, AgentExecutor):
            steps.append(executor.id)
        elif isinstance(agent := executor.agent, Member) and agent in members.values():
            agent.is_output |= workflow.is_terminal_executor(executor.id)
        else:
            raise ConfigError(
                f"step {executor.id!r} is an agent that this call of its `workflow` was not given. "
                "Declare it in `agents`, and build a new workflow on each call."
            )
    return Built(workflow, steps)
