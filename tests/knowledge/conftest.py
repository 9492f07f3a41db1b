import pytest

from agent_core import Settings
from agent_core.knowledge import library


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def write(folder):
    def write(name, content):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """On a busy machine a search must still wait for the index."""
    monkeypatch.setattr(library, "PATIENCE_SECONDS", 120)
    return Settings(project=tmp_path, cache=tmp_path / "cache")
