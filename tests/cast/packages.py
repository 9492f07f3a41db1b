"""Installs specialists into a folder, as pip would, for tests of discovery and of whole processes."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]


def install(site, name, *, module=None, files=None, package=None):
    """Make an entry point `name` for `module`, writing `files` (path to text) beside it."""
    package = package or f"test-{name}"
    info = site / f"{package.replace('-', '_')}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[agent_core.agents]\n{name} = {module or name}\n")
    for path, text in (files or {}).items():
        (site / path).parent.mkdir(parents=True, exist_ok=True)
        (site / path).write_text(text, encoding="utf-8")


def cast_environment(folder, server):
    """The environment of a process that has the cast installed, and `server` as its model."""
    site = folder / "site"
    if not site.exists():
        install(site, "cast-billing", module="tests.cast.billing")
        install(site, "cast-helpdesk", module="tests.cast.helpdesk")
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(site), str(ROOT)]),
        "AGENTCORE_AGENTS": "cast-billing,cast-helpdesk",
        "AGENTCORE_MODEL": "test",
        "AGENTCORE_LEASE_SECONDS": "1",
        "OPENAI_BASE_URL": f"{server.url}/v1",
    }
