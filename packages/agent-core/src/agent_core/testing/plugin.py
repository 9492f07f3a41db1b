"""The pytest plugin. It loads in every run, so it imports the rest only for a test that asks."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .assistant import Assistant
    from .recording import Recording  # noqa: F401 (named in a key below)

_ASSISTANT = pytest.StashKey["Assistant"]()
_RECORDING = pytest.StashKey["Recording"]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "recorded: `assistant` replays a real model; --record-mode=once records it")


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.get_closest_marker("recorded") and item.config.pluginmanager.has_plugin("recording"):
        from .recording import Recording

        recording = item.stash[_RECORDING] = Recording(_project_of(item))
        item.add_marker(pytest.mark.vcr(**recording.options))


def _project_of(item: pytest.Item) -> Path:
    from ..settings import PROJECT_FILE

    return next((folder for folder in item.path.parents if (folder / PROJECT_FILE).is_file()), item.config.rootpath)


@pytest.hookimpl(optionalhook=True)
def pytest_recording_configure(vcr: Any) -> None:
    from .recording import MATCHER, same_body

    vcr.register_matcher(MATCHER, same_body)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    # Checked here, and not as the fixture ends, so that it is a failure, and never follows another.
    __tracebackhide__ = True
    yield
    if assistant := item.stash.get(_ASSISTANT, None):
        assistant.check()


@pytest.fixture
def empty_project(request: pytest.FixtureRequest, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Run the test in a temporary project, out of reach of the developer's settings, `.env` and store."""
    from ..settings import PROJECT_FILE
    from .isolation import project_variables

    item: Any = request.node  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    if recording := item.stash.get(_RECORDING, None):
        recording.start(request.getfixturevalue("vcr"))
    for name in project_variables():
        monkeypatch.delenv(name)
    (tmp_path / PROJECT_FILE).touch()
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def assistant(
    request: pytest.FixtureRequest, empty_project: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator["Assistant"]:
    """Start a conversation: `assistant("rooms").say("is the loft free?").expect(agent="rooms")`."""
    from .assistant import Assistant

    item: Any = request.node  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
    recording = item.stash.get(_RECORDING, None)
    if item.get_closest_marker("recorded") and not recording:
        pytest.fail("A recorded test needs pytest-recording. Add agent-core[testing] to the project's dependencies.")
    with ExitStack() as stack:
        item.stash[_ASSISTANT] = Assistant(empty_project, _project_of(item), stack, monkeypatch, recording)
        yield item.stash[_ASSISTANT]
    del item.stash[_ASSISTANT]
