"""The files at the repository's root that travel inside the wheel.

The build hook runs this file alone, so it imports only the standard library.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

DEPLOYMENT = ("azure.yaml", "Dockerfile", ".dockerignore", "compose.yaml", "infra", "functions")
"""The files and folders that `init` copies into each new project."""
BUNDLED = ("templates", *DEPLOYMENT)
FOLDER = "bundled"

# What running or deploying leaves behind. Some of it holds secrets.
_LEFT_BEHIND = {"__pycache__", ".venv", ".env", ".azure", ".agent-core", ".python_packages", "local.settings.json"}


def home() -> Path:
    """Find the folder that holds them: beside this file once packed, else the checkout's root."""
    here = Path(__file__).resolve().parent
    return here / FOLDER if (here / FOLDER).is_dir() else here.parents[4]


def files(names: Iterable[str]) -> Iterator[Path]:
    """List the files that these names stand for, relative to `home()`."""
    root = home()
    for name in names:
        for path in (root / name, *sorted((root / name).rglob("*"))):
            relative = path.relative_to(root)
            if path.is_file() and _LEFT_BEHIND.isdisjoint(relative.parts):
                yield relative
