"""Makes a standalone project."""

import re
import shutil
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ConfigError
from . import bundle
from .blueprint import Blueprint
from .rendering import render
from .sources import Source


def create_project(folder: Path, source: Source) -> None:
    """Write a project with one specialist into a new or empty folder. Nothing is installed."""
    try:
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise ConfigError(f"{folder} is not empty. Choose a new or empty folder.")
        with TemporaryDirectory() as temporary:
            draft = Path(temporary)
            _write(draft, _name_for(folder), source)
            _copy([path.relative_to(draft) for path in draft.rglob("*") if path.is_file()], draft, folder)
    except OSError as error:
        raise ConfigError(f"{folder} cannot be written: {error}") from None


def _write(project: Path, name: str, source: Source) -> None:
    home = bundle.home()
    starter = Blueprint(**tomllib.loads((home / "templates/starter.toml").read_text(encoding="utf-8")))
    answers = {"name": name, "sources": source.add_to(project), "starter": starter.answers()}
    render(home / "templates/project", project, answers)
    starter.write(project / "agents" / starter.name)
    _copy(list(bundle.files(bundle.DEPLOYMENT)), home, project)


def _copy(files: list[Path], origin: Path, folder: Path) -> None:
    for file in files:
        if (folder / file).exists():
            raise ConfigError(f"{folder / file} would be overwritten. Move it, or choose a new folder.")
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(origin / file, folder / file)


def _name_for(folder: Path) -> str:
    # With the suffix, a folder named like a dependency cannot take that dependency's place.
    words = re.findall(r"[a-z0-9]+", folder.resolve().name.lower())
    return "-".join(words if words[-1:] == ["assistant"] else [*words, "assistant"])
