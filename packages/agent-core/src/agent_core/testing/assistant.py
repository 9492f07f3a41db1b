"""Starts real runtimes for a test, on a model that needs no key."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pytest
from anyio.from_thread import BlockingPortal, start_blocking_portal

from ..config import AgentConfig
from ..errors import did_you_mean
from ..models.clients import create_client
from ..registry import GROUP, AgentRegistry
from ..runtime.turns import Runtime
from ..settings import PROJECT_FILE, Settings
from ..settings.history import HistorySettings
from ..settings.policy import PolicySettings
from ..settings.turns import TurnSettings
from .chat import Chat, Stage
from .scripted import ScriptedModel
from .server import ModelServer

if TYPE_CHECKING:
    from .recording import Recording

__tracebackhide__ = True

_BEHAVIOUR = {name for group in (PolicySettings, TurnSettings, HistorySettings) for name in group.model_fields}
"""The settings that say how the assistant behaves, and not where its models, stores and collectors are."""


class Assistant:
    """The `assistant` fixture. Each call starts a runtime on the test's store, and returns a conversation with it."""

    def __init__(
        self,
        project: Path,
        real_project: Path,
        stack: ExitStack,
        monkeypatch: pytest.MonkeyPatch,
        recording: "Recording | None",
    ) -> None:
        self._project = project
        self._real_project = real_project
        self._stack = stack
        self._monkeypatch = monkeypatch
        self._recording = recording
        self._stages: list[Stage] = []

    def __call__(
        self,
        *specialists: str | AgentConfig,
        user: str = "tester",
        variables: Mapping[str, str] | None = None,
        configured: bool = False,
        offline: bool = False,
        **settings: Any,
    ) -> Chat:
        """Load these specialists, by entry-point name or as configs; or all that are installed."""
        for name, value in (variables or {}).items():
            self._monkeypatch.setenv(name, value)
        if configured:
            settings = self._configured() | settings
        registry, portal = _registry(specialists or settings.get("agents") or (), offline), self._portal
        if self._recording:
            model, take_faults = None, self._recording.take_faults
            where, credential = self._recording.model_settings()
        else:
            model = ScriptedModel()
            server = self._stack.enter_context(ModelServer(model.respond))
            where: dict[str, Any] = {"provider": "openai", "openai_base_url": f"{server.url}/v1", "model": "scripted"}
            where["model_retries"], credential = 0, None

            def take_faults() -> list[str]:
                refusals, server.refusals = server.refusals, []
                return [*model.take_faults(), *(f"a model's API would refuse the request: {r}" for r in refusals)]

        chosen = Settings.load(self._project, **(where | settings))
        client = create_client(chosen, credential=credential)
        self._stack.callback(portal.call, client.close)
        runtime = portal.call(lambda: Runtime(chosen, registry=registry, client=client))
        self._stack.enter_context(portal.wrap_async_context_manager(runtime))
        stage = Stage(runtime=runtime, portal=portal, model=model, take_faults=take_faults)
        if self._stages:
            stage.numbers = self._stages[0].numbers
        self._stages.append(stage)
        return Chat(stage, user)

    def check(self) -> None:
        """Fail if a script has steps left."""
        if unused := [step for stage in self._stages if stage.model for step in stage.model.unused()]:
            pytest.fail(f"The test ended before the model was asked for these steps: {'; '.join(unused)}")

    def _configured(self) -> dict[str, Any]:
        source = self._real_project / PROJECT_FILE
        if not source.is_file():
            pytest.fail(f"configured=True reads {PROJECT_FILE}, but no folder above the test has one.")
        # Guardrails may be files in the project's folder.
        self._monkeypatch.syspath_prepend(self._real_project)  # pyright: ignore[reportUnknownMemberType]
        # A copy has no .env beside it.
        with TemporaryDirectory() as folder:
            shutil.copy(source, folder)
            found = Settings.load(Path(folder))
        return {name: getattr(found, name) for name in found.model_fields_set & _BEHAVIOUR}

    @cached_property
    def _portal(self) -> BlockingPortal:
        # With a loop on a thread of its own, tests can be plain functions, and coroutines too.
        return self._stack.enter_context(start_blocking_portal())


def _registry(specialists: Sequence[str | AgentConfig], offline: bool) -> AgentRegistry:
    names = [given for given in specialists if isinstance(given, str)]
    installed = entry_points(group=GROUP).names
    for name in set(names) - installed:
        pytest.fail(f"No installed package has the entry point {name!r}. Run `uv sync`.{did_you_mean(name, installed)}")
    found = AgentRegistry.discover(names if specialists else None, offline=offline)
    if found.problems:
        needs_variables = not offline and any(each.config.variables for each in found.declarations)
        advice = ["A test reads no .env. Pass variables={...}, or offline=True to leave the services out."]
        pytest.fail("\n".join([*map(str, found.problems), *(advice if needs_variables else ())]))
    configs = [given for given in specialists if not isinstance(given, str)]
    return AgentRegistry([*found, *(config.offline() if offline else config for config in configs)])
