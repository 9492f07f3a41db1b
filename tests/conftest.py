import os

import pytest

from agent_core.settings import FOREIGN_VARIABLES, PREFIX

# Azure's telemetry calls outside and metadata addresses by default. Set before any test module imports it.
os.environ.update(
    APPLICATIONINSIGHTS_STATSBEAT_DISABLED_ALL="true",
    APPLICATIONINSIGHTS_CONTROLPLANE_DISABLED="true",
    APPLICATIONINSIGHTS_SDKSTATS_DISABLED="true",
    MICROSOFT_OTEL_SDKSTATS_DISABLED="true",
    OTEL_EXPERIMENTAL_RESOURCE_DETECTORS="otel",
    HF_HUB_DISABLE_TELEMETRY="1",
)


@pytest.fixture(autouse=True)
def own_project(tmp_path, monkeypatch):
    """Run each test in an empty project, so that a developer's settings and keys reach nothing."""
    foreign = {name for names in FOREIGN_VARIABLES.values() for name in names}
    for name in list(os.environ):
        if name in foreign or (name.startswith(PREFIX) and not name.startswith(f"{PREFIX}TEST_")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
