import shutil
import sys
from importlib.metadata import EntryPoints, distributions

import pytest

from agent_core.scaffolding.bundle import DEPLOYMENT, files
from tests.cast.packages import install
from tests.scaffolding.conftest import dist, repository
from tests.scaffolding.support import ROOT, write
from tests.stores.cosmos import cosmos, cosmos_server

__all__ = ["cosmos", "cosmos_server", "dist", "repository"]


@pytest.fixture(autouse=True)
def no_azd_values(monkeypatch):
    for name in ("AZURE_ENV_NAME", "DEPLOY_FOUNDRY", "DEPLOY_CONTAINER_APPS", "DEPLOY_FUNCTIONS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def project(tmp_path):
    """The current folder, with the deployment files that `init` copies."""
    for file in files(DEPLOYMENT):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, tmp_path / file)
    (tmp_path / "agent-core.toml").write_text("")
    (tmp_path / "pyproject.toml").write_text('[project]\ndependencies = ["test-rooms", "test-maps"]\n')
    return tmp_path


@pytest.fixture
def specialists(project, monkeypatch):
    """Make `rooms`, and `maps` with these fields, the only specialists that are installed."""

    def specialists(maps="", name="maps"):
        site = project / "site"
        for each, fields in {"rooms": "", name: maps}.items():
            text = f"from agent_core import *\nconfig = AgentConfig(name={each!r}, description='Helps.', {fields})\n"
            install(site, each, module=f"deployed_{each}", files={f"deployed_{each}.py": text})
        monkeypatch.syspath_prepend(site)
        found = EntryPoints(point for each in distributions(path=[str(site)]) for point in each.entry_points)
        monkeypatch.setattr("agent_core.registry.installed", lambda group, **_: found.select(group=group))

    yield specialists
    for module in [name for name in sys.modules if name.startswith("deployed_")]:
        del sys.modules[module]


def azd_environment(project, **values):
    lines = "".join(f'{name}="{value}"\n' for name, value in values.items())
    write(project, {".azure/config.json": '{"defaultEnvironment": "dev"}', ".azure/dev/.env": lines})


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))
