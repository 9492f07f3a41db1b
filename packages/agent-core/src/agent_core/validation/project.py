"""Checks of the project's settings, and of the packages under `agents/`."""

import inspect
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from ..errors import ConfigError, did_you_mean
from ..models.endpoints import endpoint_of, provider_of
from ..modes import mode_names
from ..registry import GROUP
from ..settings import PREFIX, PROJECT_FILE, Settings, variables_of, variables_set
from .findings import Finding
from .sources import line_of, text_of

_GUARDRAILS = {
    "input_guardrails": ("text", "caller"),
    "tool_guardrails": ("agent", "tool", "arguments", "caller"),
    "output_guardrails": ("text", "caller"),
}


def about_setting(settings: Settings, setting: str, message: str, check: str = "settings") -> Finding:
    """Report at the line that sets a setting, if a file does."""
    places = {".env": variables_of(setting), PROJECT_FILE: (setting, setting.replace("_", "-"))}
    for name, words in places.items():
        if line := line_of(text_of(settings.project / name), *words):
            return Finding(check=check, message=message, file=settings.project / name, line=line)
    return Finding(check=check, message=message)


def check_models(settings: Settings) -> Iterator[Finding]:
    try:
        if provider_of(settings) == "embedded":
            return
        endpoint_of(settings)
    except ConfigError as error:
        yield Finding(check="settings", message=str(error))
        return
    if not settings.deployment(None):
        yield Finding(check="settings", message=f"No model is named. Set {PREFIX}MODEL to a deployment's name.")
    for setting in ("model", "model_fast", "model_rich"):
        model, allowed = getattr(settings, setting), settings.allowed_models
        if model and allowed is not None and model not in allowed:
            message = f"{setting} is {model!r}, which is not among allowed_models. Choose another, or add it."
            yield about_setting(settings, setting, message, "policy")


def check_mode(settings: Settings) -> Iterator[Finding]:
    if not (modes := mode_names()):
        yield Finding(check="settings", message="No mode is installed. Add agent-router to the project's dependencies.")
    elif settings.mode not in modes:
        advice = did_you_mean(settings.mode, modes) or f" Choose from {', '.join(modes)}."
        yield about_setting(settings, "mode", f"There is no mode {settings.mode!r}.{advice}")


def check_guardrails(settings: Settings) -> Iterator[Finding]:
    for setting in (*_GUARDRAILS, "middleware"):
        for reference in getattr(settings, setting):
            try:
                found = settings.resolve(reference)
            except ConfigError as error:
                yield about_setting(settings, setting, str(error), "guardrail")
                continue
            if setting == "middleware":
                fits, wanted = callable(found) or hasattr(found, "process"), "agent, chat or function middleware"
            else:
                fits, wanted = _takes(found, _GUARDRAILS[setting]), f"a function of ({', '.join(_GUARDRAILS[setting])})"
            if not fits:
                yield about_setting(settings, setting, f"{setting} names {reference!r}. Make it {wanted}.", "guardrail")


def _takes(function: Callable[..., Any], arguments: tuple[str, ...]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return True


def check_variables(settings: Settings, declared: set[str]) -> Iterator[Finding]:
    """Specialists may have variables of their own with our prefix, so only near misses are reported."""
    known = {
        spelling: variables_of(setting)[0]
        for setting in Settings.model_fields
        for spelling in (setting.upper(), *(name.removeprefix(PREFIX) for name in variables_of(setting)))
    }
    read = declared | {name for setting in Settings.model_fields for name in variables_of(setting)}
    # A .env that cannot be read is reported with the settings.
    with suppress(ConfigError):
        for entry in variables_set(settings.project):
            name = entry.name.upper().replace("AGENT_CORE_", PREFIX, 1)
            if name.startswith(PREFIX) and entry.name not in read:
                for nearest in get_close_matches(name.removeprefix(PREFIX), known, n=1, cutoff=0.8):
                    message = f"{entry.name} is set, but is not a setting. Did you mean {known[nearest]}?"
                    yield Finding(
                        check="variable", message=message, severity="warning", file=entry.file, line=entry.line
                    )


def check_installed(project: Path) -> Iterator[Finding]:
    installed = {(point.name, point.value) for point in entry_points(group=GROUP)}
    for file in sorted(project.glob("agents/*/pyproject.toml")):
        text = text_of(file)
        try:
            table = tomllib.loads(text).get("project", {})
        except tomllib.TOMLDecodeError as error:
            yield Finding(check="install", message=f"This is not valid TOML: {error}. Correct it.", file=file)
            continue
        points: dict[str, str] = table.get("entry-points", {}).get(GROUP, {})
        if not points and any("AgentConfig" in text_of(path) for path in file.parent.glob("src/**/*.py")):
            message = f'It has no entry point. Add NAME = "MODULE" under [project.entry-points."{GROUP}"].'
            yield Finding(check="install", message=message, file=file)
        for name, module in points.items():
            if (name, module) not in installed:
                message = (
                    "It is not installed, so no message reaches it. "
                    f"Run `uv add {table.get('name', name)}` in the project's folder."
                )
                yield Finding(check="install", message=message, specialist=name, file=file, line=line_of(text, GROUP))
