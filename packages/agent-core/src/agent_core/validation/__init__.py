"""Finds what is wrong with a project, without calling a model or a service."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace

from pydantic import ValidationError

from ..errors import ConfigError
from ..faults import Fault, Faults
from ..registry import AgentRegistry
from ..settings import BadSettings, Settings, find_project
from .findings import Finding
from .project import about_setting, check_guardrails, check_installed, check_mode, check_models, check_variables
from .routing import check_confusion, check_examples
from .sources import Source
from .specialists import check_imports, check_knowledge, check_loading, check_policy
from .tools import check_tools

__all__ = ["Finding", "Report", "validate"]

Check = Callable[[Settings, AgentRegistry], Iterable[Finding]]


@dataclass(frozen=True)
class Report:
    specialists: list[str]
    """Every one that was looked at, also if it cannot load."""
    findings: list[Finding]


def validate(load_settings: Callable[[], Settings] = Settings.load, more: Sequence[Check] = ()) -> Report:
    """Check the current project. A setting that cannot be read is reported, and its default is used."""
    findings: list[Finding] = []
    try:
        settings = load_settings()
    except ConfigError as error:
        faults = error.faults if isinstance(error, Faults) else [Fault(str(error))]
        findings += [Finding(check="settings", message=f.message, file=f.file, line=f.line) for f in faults]
        settings = Settings(project=find_project())
        with suppress(ValidationError):
            settings = error.without_them() if isinstance(error, BadSettings) else settings
    try:
        registry = AgentRegistry.discover(settings.agents)
    except ConfigError as error:
        findings.append(about_setting(settings, "agents", str(error)))
        registry = AgentRegistry.discover()
    try:
        # On a copy, so that the specialists are checked as they are written.
        hosted = AgentRegistry(registry)
        hosted.declarations = registry.declarations
        hosted.use_hosted_agents(settings)
    except ConfigError as error:
        findings.append(about_setting(settings, "hosted_agents", str(error)))
    unreadable = [finding.message for finding in findings]
    # Guardrails, like specialists, may print as they load.
    with redirect_stdout(sys.stderr):
        for check in (_check_project, _check_specialists, *more):
            # A .env that cannot be read also stops each specialist that asks for a variable.
            findings += [new for new in check(settings, registry) if not any(old in new.message for old in unreadable)]
    names = sorted({*registry.names, *(problem.name for problem in registry.problems)})
    return Report(names, list(dict.fromkeys(findings)))


def _check_project(settings: Settings, registry: AgentRegistry) -> Iterator[Finding]:
    yield from check_models(settings)
    yield from check_mode(settings)
    yield from check_guardrails(settings)
    yield from check_variables(settings, {name for each in registry.declarations for name in each.config.variables})
    yield from check_installed(settings.project)
    if not (registry.declarations or registry.problems):
        yield Finding(check="install", message="No specialist is installed. Make one with `agent-core scaffold NAME`.")


def _check_specialists(settings: Settings, registry: AgentRegistry) -> Iterator[Finding]:
    sources = {(each.point.name, each.package): Source(each) for each in registry.declarations}
    set_aside = {(problem.name, problem.package) for problem in registry.problems}
    serving = {source.declared.config.name: source for key, source in sources.items() if key not in set_aside}
    for problem in registry.problems:
        yield check_loading(problem, sources)
    for key, source in sources.items():
        yield from check_tools(source, None if key in set_aside else registry[source.declared.config.name])
        yield from check_policy(source, settings)
        yield from check_knowledge(source)
        yield from check_imports(source)
        for agent in source.declared.config.agents:
            inner = Source(replace(source.declared, config=agent))
            for finding in (*check_tools(inner, None), *check_policy(inner, settings), *check_knowledge(inner)):
                yield replace(finding, specialist=source.declared.config.name)
    yield from check_examples(list(sources.values()))
    yield from check_confusion(registry, serving, settings)
