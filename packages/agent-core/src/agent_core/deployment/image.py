"""The Dockerfile's last step: does once, at build time, what each cold start would otherwise do."""

import compileall
import sys
import sysconfig
from pathlib import Path

from ..errors import AgentCoreError, ConfigError
from ..knowledge.index import Index
from ..knowledge.vectors import Vectors
from ..models.encoder import load_encoder, save_encoder
from ..modes import load_matcher
from ..registry import AgentRegistry
from ..settings import PROJECT_FILE, Settings
from .packages import dependencies
from .plan import secrets_in_project_file
from .trimming import trim

BAKED = Path(".agent-core")


def bake(settings: Settings, registry: AgentRegistry, folder: Path) -> Settings:
    """Put the encoder and the examples' vectors under `folder`, and return the settings that use them."""
    save_encoder(settings, folder / BAKED / "encoder")
    baked = settings.model_copy(update={"encoder": str(folder / BAKED / "encoder"), "cache": folder / BAKED / "cache"})
    # A specialist whose variables come only with the deployment is declared now, though it cannot load.
    load_matcher([each.config for each in registry.declarations], baked)
    return baked


def refuse_secrets(project: Path) -> None:
    if found := secrets_in_project_file(project):
        names = ", ".join(entry.name for entry in found)
        raise ConfigError(f"{PROJECT_FILE} is deployed, and holds {names}. Move secrets to variables.")


def prepare_image() -> None:
    settings, registry = Settings.load(), AgentRegistry.discover()
    refuse_secrets(settings.project)
    declared = {each.point.name for each in registry.declarations}
    if broken := [str(problem) for problem in registry.problems if problem.name not in declared]:
        raise ConfigError("\n".join([*broken, "The image has no .env, and only the files that .dockerignore lets in."]))
    baked = bake(settings, registry, settings.project)
    for each in registry.declarations:
        if each.config.file_search_enabled and (documents := each.folder / each.config.knowledge).is_dir():
            index = Index(documents, baked)
            index.refresh()
            Vectors(index.database, load_encoder(baked)).fill(float("inf"))
    site = Path(sysconfig.get_path("purelib"))
    trim(site, dependencies(settings.project))
    # Some packages ship files that are not meant to compile, so the result is not looked at.
    compileall.compile_dir(site, quiet=2, workers=0)
    compileall.compile_dir(settings.project, maxlevels=0, quiet=2)


if __name__ == "__main__":
    try:
        prepare_image()
    except AgentCoreError as error:
        sys.exit(str(error))
