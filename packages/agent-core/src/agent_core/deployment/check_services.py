"""Whether a service would start, and its specialists serve, with the variables that it would get."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal
from urllib.parse import urlsplit

from ..config import AgentConfig
from ..declarations import Declaration
from ..errors import ConfigError, did_you_mean
from ..faults import Faults
from ..registry import AgentRegistry
from ..settings import PREFIX, Settings, variables_of
from ..settings.files import read_dotenv
from ..settings.policy import PolicySettings
from ..stores.addresses import is_local_url
from ..validation.findings import Finding
from ..validation.sources import Source
from .plan import FROM_AZURE, HOSTED, SETTINGS, Plan, Service, Variable, served_by

_PROTECTIONS = [variables_of(name)[0] for name in (*PolicySettings.model_fields, "approvers")]


def check_service(plan: Plan, service: Service, registry: AgentRegistry) -> Iterator[Finding]:
    yield from _check_variables(
        plan, service, {name for each in registry.declarations for name in each.config.variables}
    )
    try:
        settings = plan.settings(service)
    except Faults as error:
        yield replace(_about(service, "", "deploy-variable", ""), message=error.faults[0].message)
        return
    yield from _check_settings(plan, service, settings, registry)
    for declared in served_by(settings, registry):
        yield from _check_specialist(plan, service, declared)


def _about(
    service: Service, name: str, check: str, message: str, severity: Literal["error", "warning"] = "error"
) -> Finding:
    """Report at a variable's line, or else where it would go."""
    in_manifest = service.variables_file == service.body.file
    place = service.variables.get(name) or Variable("", service.variables_file, service.body.line if in_manifest else 0)
    message = f"The service {service.name} {message}"
    return Finding(check=check, message=message, severity=severity, file=place.file, line=place.line or None)


def _check_variables(plan: Plan, service: Service, declared: set[str]) -> Iterator[Finding]:
    for name, variable in service.variables.items():
        reserved = service.host == HOSTED and (name.upper().startswith(("FOUNDRY_", "AGENT_")) or name == "PORT")
        if reserved:
            message = f"sets {name}, but Foundry keeps PORT, FOUNDRY_* and AGENT_* for itself. Remove or rename it."
            yield _about(service, name, "deploy-reserved", message)
        elif name == "FOUNDRY_HOSTING_ENVIRONMENT":
            yield _about(
                service, name, "deploy-reserved", f"sets {name}, so anyone could claim to be any user. Remove it."
            )
        elif name not in SETTINGS and name not in declared:
            ours = [known.removeprefix(PREFIX) for known in SETTINGS if known.startswith(PREFIX)]
            rest = name.upper().removeprefix(PREFIX) if name.upper().startswith(PREFIX) else ""
            for nearest in get_close_matches(rest, ours, n=1, cutoff=0.8):
                message = f"sets {name}, which is not a setting. Did you mean {PREFIX}{nearest}?"
                yield _about(service, name, "deploy-variable", message)
        if "${{" in variable.template.replace("$${{", ""):
            yield _about(service, name, "deploy-variable", "has ${{...}}, which azd cannot read. Write $${{...}}.")
        for unset in plan.unset(variable.template):
            hint = get_close_matches(unset, plan.outputs, n=1, cutoff=0.9)
            advice = f"Did you mean {hint[0]}?" if hint else f"Run `azd env set {unset} VALUE`."
            # A checkout with no azd environment, as in CI, cannot know what will be set.
            severity = "error" if plan.has_environment or hint else "warning"
            yield _about(service, name, "deploy-variable", f"reads {unset}, which has no value. {advice}", severity)
    for name in read_dotenv(plan.project / ".env").keys() & set(_PROTECTIONS) - service.variables.keys():
        message = f"would run without {name}, since .env is not deployed. Move it to agent-core.toml."
        yield _about(service, name, "deploy-variable", message, "warning")


def _check_settings(plan: Plan, service: Service, settings: Settings, registry: AgentRegistry) -> Iterator[Finding]:
    if not (settings.store.startswith("https://") and not _is_local(settings.store)):
        message = "would lose its conversations. Give it AGENTCORE_STORE: ${AGENTCORE_STORE}, the Cosmos DB account."
        yield _about(service, "AGENTCORE_STORE", "deploy-store", message)
    if service.host != HOSTED and not (settings.api_keys or settings.entra_audience):
        message = "would admit nobody. Set AGENTCORE_ENTRA_AUDIENCE or AGENTCORE_API_KEYS with `azd env set`."
        yield _about(service, "AGENTCORE_API_KEYS", "deploy-callers", message)
    installed = {each.point.name for each in registry.declarations} | {each.name for each in registry.problems}
    for name in sorted(set(settings.agents or ()) - installed):
        message = f"names {name!r} in AGENTCORE_AGENTS, which is not installed.{did_you_mean(name, installed)}"
        yield _about(service, "AGENTCORE_AGENTS", "deploy-image", message)
    names = {each.config.name for each in registry.declarations}
    for name, url in settings.hosted_agents.items():
        if name not in names:
            message = f"names {name!r} in AGENTCORE_HOSTED_AGENTS, which is not installed.{did_you_mean(name, names)}"
            yield _about(service, "AGENTCORE_HOSTED_AGENTS", "deploy-image", message)
        elif _is_local(url):
            message = f"cannot reach {name} on this machine. Give it a deployed agent's URL."
            yield _about(service, "AGENTCORE_HOSTED_AGENTS", "deploy-address", message)
    if not settings.deployment(None):
        message = "has no model. Give it AGENTCORE_MODEL_FAST: ${AGENTCORE_MODEL_FAST}."
        yield _about(service, "", "deploy-model", message)
    for name in ("model", "model_fast", "model_rich"):
        model, variable = getattr(settings, name), variables_of(name)[0]
        if problem := _undeployed(plan, model):
            yield _about(service, variable, "deploy-model", f"has `{name}` set to {problem}")
        elif model and settings.allowed_models is not None and model not in settings.allowed_models:
            yield _about(service, variable, "deploy-model", f"would use {model!r}. Add it to allowed_models.")


def _undeployed(plan: Plan, model: str | None) -> str | None:
    deployed = dict(plan.models["deployments"].items())
    if model in (None, FROM_AZURE, *deployed):
        return None
    return f"{model!r}, which the Bicep does not deploy. Add it to infra/models.yaml, or choose {', '.join(deployed)}."


def _check_specialist(plan: Plan, service: Service, declared: Declaration) -> Iterator[Finding]:
    config, source, environment = declared.config, Source(declared), plan.environment(service)
    configs: list[AgentConfig] = [config, *config.agents]
    for model in {each.model for each in configs} - {"fast", "rich", "auto"}:
        if problem := _undeployed(plan, model):
            yield source.finding("deploy-model", f"Its model is {problem}", "model")
    for name in config.variables:
        variable = service.variables.get(name)
        if name not in environment and not (variable and plan.unset(variable.template)):
            message = f"would set {config.name} aside, which needs {name}. Add it to the service's variables."
            yield replace(_about(service, name, "deploy-variable", message), specialist=config.name)
    for listed in config.services:
        try:
            resolved = listed.resolved(environment.get)
        except ConfigError as error:
            if environment.keys() >= set(listed.variables):
                yield source.finding("deploy-address", f"In the service {service.name}, {error}", listed.name)
            continue
        if _is_local(resolved.url):
            message = f"{listed.label} is on this machine, which {service.name} cannot reach. Give it a deployed URL."
            yield source.finding("deploy-address", message, listed.name)
        elif (command := getattr(resolved, "command", "")) and not command.startswith("python"):
            message = f"{listed.label} starts {command!r}. Check that the image has that program."
            yield source.finding("deploy-address", message, listed.name, severity="warning")


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return is_local_url(url) or host in ("0.0.0.0", "host.docker.internal") or host.endswith(".localhost")
