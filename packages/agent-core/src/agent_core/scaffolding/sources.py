"""Where a new project gets agent-core and agent-router, neither of which is on a public index."""

import json
import re
import shutil
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..errors import ConfigError
from .uv import uv

FOLDERS = {"agent-core": "packages/agent-core", "agent-router": "router"}
VENDOR = "vendor"
_CHOOSE = "Give --source a checkout of agent-core, a folder that holds both wheels, or the repository's git URL."

Entries = dict[str, dict[str, str | bool]]
"""The lines of `[tool.uv.sources]`."""


@dataclass(frozen=True)
class Wheels:
    paths: dict[str, Path]

    def add_to(self, project: Path) -> Entries:
        (project / VENDOR).mkdir()
        for path in self.paths.values():
            shutil.copyfile(path, project / VENDOR / path.name)
        return {name: {"path": f"{VENDOR}/{path.name}"} for name, path in self.paths.items()}


@dataclass(frozen=True)
class Checkout:
    root: Path
    editable: bool = False

    def add_to(self, project: Path) -> Entries:
        if self.editable:
            return {name: {"path": (self.root / at).as_posix(), "editable": True} for name, at in FOLDERS.items()}
        # A path to the checkout would mean nothing to the project's CI, its image or a colleague.
        for name, at in FOLDERS.items():
            options = ("--wheel", "--no-create-gitignore", "--out-dir", project / VENDOR)
            uv("build", *options, self.root / at, cwd=self.root, purpose=f"build {name}")
        return {name: {"path": f"{VENDOR}/{_wheel_in(project / VENDOR, name).name}"} for name in FOLDERS}


@dataclass(frozen=True)
class Git:
    url: str
    revision: str | None

    def add_to(self, project: Path) -> Entries:
        pinned = {"rev": self.revision} if self.revision else {}
        return {name: {"git": self.url, "subdirectory": at, **pinned} for name, at in FOLDERS.items()}


Source = Wheels | Checkout | Git


def find_source(given: str | None, *, editable: bool = False) -> Source:
    """Read `--source`, or else take the source that the running agent-core was installed from."""
    source = _parse(given) if given else _installed()
    if not editable:
        return source
    if not isinstance(source, Checkout):
        raise ConfigError("--editable needs a checkout of agent-core. Give its folder with --source.")
    return Checkout(source.root, editable=True)


def _parse(given: str) -> Source:
    if "://" in given or given.startswith("git@"):
        return _git(given)
    path = Path(given).expanduser().resolve()
    if not path.exists():
        raise ConfigError(f"{path} does not exist. {_CHOOSE}")
    if _is_checkout(path):
        return Checkout(path)
    if path.suffix == ".whl":
        return _wheels(path.parent, {name: path for name in FOLDERS if path.match(_pattern(name))})
    return _wheels(path, {})


def _git(given: str) -> Git:
    url = urlsplit(re.sub(r"^(git@[^:/]+):", r"ssh://\1/", given.removeprefix("git+")))
    if url.password or (url.username and url.scheme != "ssh"):
        raise ConfigError(
            "The git URL holds a credential, which would be saved in pyproject.toml. Leave it out, and let git's "
            "credential helper supply it."
        )
    if url.path.endswith(".whl"):
        raise ConfigError(f"{given} is a wheel. Download both wheels, and give --source their folder.")
    path, _, revision = url.path.partition("@")
    return Git(f"{url.scheme}://{url.netloc}{path}", revision or None)


def _installed() -> Source:
    origins = {
        name: json.loads(text)
        for name in FOLDERS
        for installed in distributions(name=name)
        if (text := installed.read_text("direct_url.json"))
    }
    if "vcs_info" in (origin := origins.get("agent-core", {})):
        return Git(origin["url"], origin["vcs_info"]["commit_id"])
    urls = {name: urlsplit(str(origin["url"])) for name, origin in origins.items()}
    paths = {name: Path(url2pathname(url.path)) for name, url in urls.items() if url.scheme == "file"}
    if core := paths.get("agent-core"):
        if _is_checkout(core.parent.parent):
            return Checkout(core.parent.parent)
        wheels = {name: path for name, path in paths.items() if path.suffix == ".whl" and path.is_file()}
        return _wheels(core.parent, wheels)
    raise ConfigError(f"This agent-core was not installed from a folder, a local wheel or git. {_CHOOSE}")


def _is_checkout(root: Path) -> bool:
    return all((root / at / "pyproject.toml").is_file() for at in FOLDERS.values())


def _wheels(folder: Path, known: dict[str, Path]) -> Wheels:
    return Wheels({name: known.get(name) or _wheel_in(folder, name) for name in FOLDERS})


def _wheel_in(folder: Path, name: str) -> Path:
    found = list(folder.glob(_pattern(name)))
    if len(found) != 1:
        raise ConfigError(f"{folder} must hold one wheel of {name}, and holds {len(found)}. {_CHOOSE}")
    return found[0]


def _pattern(name: str) -> str:
    return f"{name.replace('-', '_')}-*.whl"
