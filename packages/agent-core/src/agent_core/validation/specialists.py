"""Checks of one specialist's declaration, code and documents."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..declarations import Problem
from ..errors import ConfigError
from ..settings import Settings
from .findings import Finding, with_next_step
from .sources import Source


def check_loading(problem: Problem, sources: Mapping[tuple[str, str | None], Source]) -> Finding:
    """Report why the registry set a specialist aside."""
    source = sources.get((problem.name, problem.package))
    if source and not problem.line:
        name = source.declared.config.name
        # What the message quotes is what the author wrote.
        quoted = [word for word in re.findall(r"(?<=['`])[\w-]+(?=['`])", problem.message) if word != name]
        near = ["file_search_enabled"] if "file search" in problem.message else [*quoted, "name"]
        return source.finding("load", with_next_step(problem.message, "Correct its config or its code."), *near)
    file = Path(problem.file) if problem.file else None
    return Finding(check="load", message=problem.message, specialist=problem.name, file=file, line=problem.line)


def check_policy(source: Source, settings: Settings) -> Iterator[Finding]:
    config = source.declared.config
    if settings.allowed_models is not None and config.model:
        tiers = ("fast", "rich") if config.model == "auto" else (config.model,)
        for model in dict.fromkeys(map(settings.deployment, tiers)):
            if model and model not in settings.allowed_models:
                message = f"Its model {model!r} is not among the project's allowed_models. Choose another, or add it."
                yield source.finding("policy", message, "model")
    for declared in config.services:
        # One that cannot be resolved has set the specialist aside, and is reported as that.
        with suppress(ConfigError):
            if (url := declared.resolved().url) and not settings.allows_host(url):
                message = f"The host of {declared.label} is not among the project's allowed_remote_hosts. Add it there."
                yield source.finding("policy", message, declared.name, "remote")


def check_imports(source: Source) -> Iterator[Finding]:
    message = (
        "It imports the framework directly, so a framework upgrade may break it. "
        "Import `tool` and the middleware decorators from agent_core."
    )
    for path, text in source.code.items():
        if "agent_framework" in text and (line := _framework_import(text)):
            yield replace(source.finding("framework-import", message, severity="warning"), file=path, line=line)


def _framework_import(text: str) -> int | None:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import) and any(alias.name.startswith("agent_framework") for alias in node.names):
                return node.lineno
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("agent_framework"):
                return node.lineno
    return None


def check_knowledge(source: Source) -> Iterator[Finding]:
    config = source.declared.config
    folder = (source.declared.folder / config.knowledge).resolve()
    if not (config.file_search_enabled and folder.is_dir()):
        return
    from ..knowledge.folder import describe_os_error, list_folder
    from ..knowledge.readers import read

    try:
        listing = list_folder(folder)
    except ConfigError as error:
        yield source.finding("knowledge", str(error), "knowledge", "file_search_enabled")
        return
    problems: dict[str, str | None] = dict(listing.problems)
    for name in listing.stamps:
        try:
            problems[name] = read(folder, name).problem
        except OSError as error:
            problems[name] = describe_os_error(error)
    if not problems:
        message = f"It has file search on, but {folder} is empty. Put its documents there."
        yield source.finding("knowledge", message, "file_search_enabled", severity="warning")
    for name, problem in sorted(problems.items()):
        if problem:
            finding = source.finding("knowledge", f"File search cannot read all of this. {problem}", severity="warning")
            yield replace(finding, file=folder / name)
