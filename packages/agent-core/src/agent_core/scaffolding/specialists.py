"""Adds a specialist to a project, wholly or not at all."""

import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ConfigError
from ..settings import PROJECT_FILE, find_project
from .blueprint import Blueprint
from .uv import uv


def current_project() -> Path:
    project = find_project()
    for file in (PROJECT_FILE, "pyproject.toml"):
        if not (project / file).is_file():
            raise ConfigError(
                f"{project} is not a project: it has no {file}. Go to one, or make one with `agent-core init DIR`."
            )
    return project


def add_specialist(project: Path, blueprint: Blueprint, *, install: bool = True, ask: bool = False) -> Path:
    """Write `agents/NAME`, whose name has passed `check_name`, and make the project depend on it."""
    folder = project / "agents" / blueprint.name
    try:
        with TemporaryDirectory() as temporary, ExitStack() as undo:
            draft = Path(temporary, blueprint.name)
            blueprint.write(draft, ask=ask)
            for path in (project / "pyproject.toml", project / "uv.lock"):
                restore = partial(path.write_bytes, path.read_bytes()) if path.exists() else partial(path.unlink, True)
                undo.callback(restore)
            for path in (project / ".venv", folder.parent, folder):
                if not path.exists():
                    undo.callback(shutil.rmtree, path, ignore_errors=True)
            shutil.copytree(draft, folder)
            options = () if install else ("--frozen",)
            uv("add", "--workspace", *options, folder, cwd=project, purpose=f"install {blueprint.name!r}")
            undo.pop_all()
    except OSError as error:
        raise ConfigError(f"{folder} cannot be added: {error}") from None
    return folder
