"""Mistakes in `azure.yaml` and `infra/models.yaml` that azd lets through."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Literal

from ..errors import did_you_mean
from ..validation.findings import Finding
from .document import Value
from .plan import HOSTED, Plan, Service, key_of

_KEYS = {
    "top": "name resourceGroup metadata infra services resources pipeline hooks requiredVersions state platform "
    "workflows cloud",
    "service": "apiVersion resourceGroup resourceName project image host language module dist remoteBuild docker k8s "
    "config uses env hooks condition",
    "agent": "container deployments resources toolConnections toolboxes connections memoryStores startupCommand "
    "activity kind modelType model instructions voice store name displayName description metadata protocols "
    "agentEndpoint agentCard codeConfiguration sessionConfiguration policies inputSchema outputSchema",
    "docker": "path context platform registry image tag buildArgs network remoteBuild",
    "container": "resources",
    "resources": "cpu memory",
    "models": "fast rich deployments",
    "deployment": "format model version sku capacity",
}
KEYS = {place: keys.split() for place, keys in _KEYS.items()}


def at(value: Value, check: str, message: str, severity: Literal["error", "warning"] = "error") -> Finding:
    return Finding(check=check, message=message, severity=severity, file=value.file, line=value.line)


def check_manifest(plan: Plan) -> Iterator[Finding]:
    yield from _check_keys(plan.manifest, "top")
    yield from _check_models(plan.models)
    if not any(service.enabled for service in plan.services):
        yield at(plan.manifest["services"], "deploy-key", "No service would be deployed. Check each `condition`.")
    taken: set[str] = set()
    for service in plan.services:
        yield from _check_keys(service.body["docker"], "docker")
        if service.host == HOSTED:
            yield from _check_hosted(service, taken)
        elif service.host in ("containerapp", "function"):
            yield from _check_keys(service.body, "service")
        elif not service.host or get_close_matches(service.host, [HOSTED, "containerapp", "function"], cutoff=0.9):
            message = f"The `host` of {service.name} must be {HOSTED}, containerapp or function."
            yield at(service.body["host"], "deploy-key", message)
        if service.host == "containerapp" and service.runs_the_assistant:
            yield from _check_container_app(service)


def _check_keys(value: Value, *places: str) -> Iterator[Finding]:
    known, seen = [key for place in places for key in KEYS[place]], set[str]()
    for key, item in value.items():
        if key in seen:
            yield at(item, "deploy-key", f"{key!r} is given twice. Remove one.")
        elif key not in known:
            # One that resembles no key may belong to a newer azd.
            hint = did_you_mean(key, known)
            yield at(item, "deploy-key", f"{key!r} is not a known key.{hint}", "error" if hint else "warning")
        seen.add(key)


def _check_models(models: Value) -> Iterator[Finding]:
    yield from _check_keys(models, "models")
    deployments = dict(models["deployments"].items())
    for deployment in deployments.values():
        yield from _check_keys(deployment, "deployment")
    for tier in ("fast", "rich"):
        if (name := models[tier].text) not in deployments:
            message = f"`{tier}` is {name!r}, which is not among `deployments`.{did_you_mean(name, deployments)}"
            yield at(models[tier], "deploy-model", message)


def _check_hosted(service: Service, taken: set[str]) -> Iterator[Finding]:
    body = service.body
    yield from _check_keys(body, "service", "agent")
    yield from _check_keys(body["container"], "container")
    yield from _check_keys(body["container"]["resources"], "resources")
    if not service.runs_the_assistant:
        return
    if body["kind"].text != "hosted":
        yield at(body["kind"], "deploy-key", f"{service.name} needs `kind: hosted`.")
    name = body["name"].text or service.name
    if name in taken or not re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?", name):
        message = f"{service.name} needs a `name` of its own, of up to 63 letters, digits and inner hyphens."
        yield at(body["name"], "deploy-key", message)
    taken.add(name)
    if "$" in (database := body["env"]["AGENTCORE_STORE_DATABASE"]).text:
        yield at(database, "deploy-variable", "Bicep reads this name to make the database. Write it out.")


def _check_container_app(service: Service) -> Iterator[Finding]:
    file = service.variables_file
    if not file.is_file():
        yield at(service.body, "deploy-file", f"{service.name} needs infra/{file.name}. Copy infra/app.bicepparam.")
        return
    if service.body["env"]:
        yield at(service.body["env"], "deploy-key", f"azd ignores these. Put them in infra/{file.name}.")
    text = file.read_text(encoding="utf-8", errors="replace")
    for needed in (f"param service = '{service.name}'", f"SERVICE_{key_of(service.name)}_IMAGE_NAME"):
        if needed not in text:
            message = f"This file deploys {service.name}, so it must have {needed}."
            yield Finding(check="deploy-key", message=message, file=file)
