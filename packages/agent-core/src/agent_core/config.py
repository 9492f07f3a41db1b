"""What a specialist declares about itself."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ImportString,
    InstanceOf,
    StringConstraints,
    TypeAdapter,
    field_validator,
    model_validator,
)

from .services import FoundryAgent, RemoteAgent, Service, declared_tool

TRIAGE = "triage"
HANDOFF_PREFIX = "handoff_to_"
FIND_AGENTS = "find_agents"


def is_routing_tool(name: str) -> bool:
    """Whether this is one of the router's own tools, whose calls users never see."""
    return name.startswith(HANDOFF_PREFIX) or name == FIND_AGENTS


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AgentConfig(BaseModel):
    """A specialist: who it is, what reaches it and what it can do."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    """Up to 53 lowercase letters, digits, `-` or `_`."""
    description: Words
    """One sentence that tells triage and users what this specialist is for."""
    instructions: str = ""
    examples: Sequence[Words] = ()
    """Messages that should come here, as users would type them. About 20 serve well."""
    tools: Sequence[Any] = ()
    """Functions, framework tools, names of either in the package's `tools` module, `mcp:<name>:<url>`, an `McpServer`
    or a `RemoteAgent`."""
    remote: RemoteAgent | InstanceOf[FoundryAgent] | None = None
    """An agent elsewhere that answers in place of a model. Its name defaults to the specialist's."""
    workflow: Callable[..., Any] | Path | str | None = None
    """Answers in place of a model: a function that builds a workflow from `agents`, or a declarative YAML file,
    relative to the package. In YAML a function is written `module:name`."""
    agents: Sequence["AgentConfig"] = ()
    """The agents of its workflow."""
    middleware: Sequence[Any] = ()
    """Agent, chat or function middleware. It runs inside the platform's own."""
    context: Sequence[Any] = ()
    """Functions that return more instructions for this caller, or the framework's context providers."""
    model: str | None = None
    """`fast`, `rich`, `auto` or a deployment's name. Without one, the default model."""
    output: ImportString[type[BaseModel]] | None = None
    """A pydantic model that the answer must fit, or in YAML its `module:name`."""
    history: Literal["all", "own"] = "all"
    """`own` hides the turns that this specialist took no part in, and what others said."""
    file_search_enabled: bool = False
    """Adds a tool that searches the documents in `knowledge`."""
    knowledge: Path = Path("knowledge")
    """The folder of documents, relative to the package."""
    max_output_tokens: int | None = Field(default=None, gt=0)
    timeout_seconds: float | None = Field(default=None, gt=0)
    """The longest that this specialist may work on one message. The turn's own limit holds too."""
    max_input_length: int = Field(default=100_000, gt=0)
    """In characters."""
    max_conversation_turns: int = Field(default=1_000, gt=0)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        # Model APIs allow 64 characters in a tool's name, and `handoff_to_` takes 11.
        if not re.fullmatch(r"[a-z0-9_-]{1,53}", name):
            raise ValueError("a name is up to 53 lowercase letters, digits, '-' or '_'")
        return name

    @field_validator("tools")
    @classmethod
    def _read_services(cls, tools: Sequence[Any]) -> Sequence[Any]:
        return [declared_tool(listed) for listed in tools]

    @field_validator("remote", mode="before")
    @classmethod
    def _read_remote(cls, remote: Any) -> Any:
        match remote:
            case str():
                return RemoteAgent(url=remote)
            case {"foundry": name, **fields}:
                return FoundryAgent(name, **fields)
            case {**fields}:
                return RemoteAgent.model_validate(fields)
            case _:
                return remote

    @field_validator("workflow", mode="before")
    @classmethod
    def _read_workflow(cls, workflow: Any) -> Any:
        if isinstance(workflow, str) and not workflow.lower().endswith((".yaml", ".yml")):
            workflow = TypeAdapter[Any](ImportString).validate_python(workflow)
        if not (workflow is None or callable(workflow) or isinstance(workflow, str | Path)):
            raise ValueError("a workflow is built for each run, so give the function that builds it, or a YAML file")
        return Path(workflow) if isinstance(workflow, str) else workflow

    @model_validator(mode="after")
    def _check_relayed(self) -> Self:
        for name in ("instructions", "tools", "context", "model", "file_search_enabled", "max_output_tokens"):
            if self.remote and getattr(self, name):
                raise ValueError(f"a remote specialist has no model here, so `{name}` would do nothing. Remove it")
            if self.workflow and getattr(self, name):
                raise ValueError(f"a workflow has no model of its own. Set `{name}` on its `agents`")
        if self.workflow and (self.remote or self.history != "all"):
            raise ValueError("a workflow takes no `remote`, and `history` goes on its `agents`")
        if self.agents and not self.workflow:
            raise ValueError("`agents` are the agents of a `workflow`. Add one")
        if len({agent.name for agent in self.agents}) < len(self.agents):
            raise ValueError("give each of `agents` a name of its own")
        if any(agent.is_relayed for agent in self.agents):
            raise ValueError("none of `agents` can have `remote` or `workflow`. Give it a RemoteAgent as a tool")
        return self

    @property
    def is_relayed(self) -> bool:
        """Whether something answers in place of a model of ours."""
        return self.remote is not None or self.workflow is not None

    @property
    def services(self) -> list[Service]:
        """Its MCP servers and remote agents as they are written, with any `${NAME}` still in them."""
        remote = self.remote and self.remote.model_copy(update={"name": self.remote.name or self.name})
        inner = [service for agent in self.agents for service in agent.services]
        return [item for item in (*self.tools, remote, *inner) if isinstance(item, Service)]

    @property
    def variables(self) -> list[str]:
        """Name the variables that its services need."""
        return list(dict.fromkeys(name for service in self.services for name in service.variables))

    def offline(self) -> Self:
        """Return a copy with no MCP server or remote agent. A remote specialist becomes one that a model plays."""
        tools = [tool for tool in self.tools if not isinstance(tool, Service)]
        agents = [agent.offline() for agent in self.agents]
        return self.model_copy(update={"tools": tools, "remote": None, "agents": agents})

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """Read the same fields from a YAML file."""
        from .agent_yaml import read_config

        return read_config(Path(path), cls)
