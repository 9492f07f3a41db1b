"""Whether the image would hold all that this machine serves, and no secret."""

import json
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.utils import canonicalize_name

from ..registry import AgentRegistry
from ..settings import Settings
from ..validation.findings import Finding
from ..validation.sources import Source
from .context import BuildContext
from .packages import dependencies, needed
from .plan import secrets_in_project_file

_MODULES = ("routes", "middleware", "input_guardrails", "tool_guardrails", "output_guardrails")


def check_image(settings: Settings, registry: AgentRegistry) -> Iterator[Finding]:
    project, context = settings.project, BuildContext(settings.project)
    for entry in secrets_in_project_file(project):
        message = f"{entry.name} is a secret, and this file goes into the image. Move it to a variable."
        yield Finding(check="deploy-secret", message=message, file=entry.file, line=entry.line)
    if context.holds(project / ".env"):
        yield Finding(check="deploy-secret", message=".env would go into the image. Leave it out.", file=context.file)

    shipped = needed(dependencies(project), sys.path)
    for name, installed in shipped.items():
        if origin := _origin(installed):
            yield from _check_held(context, origin, f"The package {name}")
    specialists = {each.point.name: each.package for each in registry.declarations}
    for name, package in (specialists | {each.name: each.package for each in registry.problems}).items():
        if package and canonicalize_name(package) not in shipped:
            message = f"The image gets only the project's dependencies, and it is not one. Run `uv add {package}`."
            yield Finding(check="deploy-image", message=message, specialist=name, file=project / "pyproject.toml")

    for declared in registry.declarations:
        for config in (declared.config, *declared.config.agents):
            folder = (declared.folder / config.knowledge).resolve()
            if config.file_search_enabled and not folder.is_relative_to(declared.folder.resolve()):
                if config.knowledge.is_absolute():
                    yield from _check_held(context, folder, f"The documents of {config.name}")
                else:
                    message = "Its documents are outside its package, so they are not installed. Move them into it."
                    yield Source(declared).finding("deploy-image", message, "knowledge")
    for reference in (reference for setting in _MODULES for reference in getattr(settings, setting)):
        top = project / reference.partition(":")[0].partition(".")[0]
        for path in filter(Path.exists, (top, top.with_suffix(".py"))):
            yield from _check_held(context, path, reference)


def _origin(package: Distribution) -> Path | None:
    url = urlsplit(str(json.loads(package.read_text("direct_url.json") or "{}").get("url", "")))
    return Path(url2pathname(url.path)).resolve() if url.scheme == "file" else None


def _check_held(context: BuildContext, path: Path, what: str) -> Iterator[Finding]:
    if not path.is_relative_to(context.project):
        message = f"{what} would be left out of the image: {path} is outside the project. Put a copy or a wheel in it."
        yield Finding(check="deploy-image", message=message)
    elif not context.holds(path):
        name = path.relative_to(context.project).as_posix()
        message = f"{what} would be left out of the image. Add the line !{name} to this file."
        yield Finding(check="deploy-image", message=message, file=context.file)
