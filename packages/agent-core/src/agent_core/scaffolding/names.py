"""Decides whether a project can take a new specialist of some name."""

import keyword
import re
import sys
import sysconfig
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from pathlib import Path

from ..config import TRIAGE
from ..errors import ConfigError

_NAME = re.compile(r"[a-z]([a-z0-9_-]{0,51}[a-z0-9])?")
# Every project imports these, though they may not be installed yet.
_EXPECTED = {"agent_core", "agent_router", "conftest", "gguf", "pyright", "pytest", "ruff", "tests", "vcr"}


def module_of(name: str) -> str:
    return name.replace("-", "_")


def package_of(name: str) -> str:
    return "agent-core-" + re.sub(r"[-_]+", "-", name)


def check_name(name: str, project: Path) -> None:
    """Raise `ConfigError` for a name that is malformed or taken, or whose module would clash with another."""
    if not _NAME.fullmatch(name):
        nearest = "-".join(re.findall(r"[a-z0-9]+", name.lower()))
        raise ConfigError(
            f"{name!r} cannot name a specialist. Use up to 53 lowercase letters, digits, '-' or '_', starting with "
            "a letter and ending with a letter or digit."
            + (f" Try {nearest!r}." if name.isascii() and _NAME.fullmatch(nearest) else "")
        )
    installed = [str(path) for pattern in ("lib/*/", "Lib/") for path in project.glob(f".venv/{pattern}site-packages")]
    if holder := _holder(name, project, installed):
        raise ConfigError(f"The name {name!r} is taken by {holder}. Choose another.")
    module = module_of(name)
    # Until the project is installed, the running agent-core's environment shows what it will hold.
    places = [*(installed or [sysconfig.get_path("purelib")]), *map(str, project.glob("agents/*/src"))]
    if (
        keyword.iskeyword(module)
        or module in sys.stdlib_module_names | _EXPECTED
        or PathFinder.find_spec(module, places)
    ):
        raise ConfigError(
            f"The name {name!r} would shadow Python's or another package's `{module}`. Try {name + '-agent'!r}."
        )


def _holder(name: str, project: Path, installed: list[str]) -> str | None:
    if name == TRIAGE:
        return "the router"
    for path in project.glob("agents/*"):
        if package_of(path.name.lower()) == package_of(name):
            return f"agents/{path.name}"
    for package in distributions(path=installed):
        if name in package.entry_points.select(group="agent_core.agents").names:
            return f"the installed package {package.name}"
    return None
