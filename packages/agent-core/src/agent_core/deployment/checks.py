"""Finds what would go wrong after `azd up`, before anything is provisioned."""

from collections.abc import Iterator

from ..faults import Faults
from ..registry import AgentRegistry
from ..settings import Settings
from ..validation.findings import Finding
from .check_image import check_image
from .check_manifest import check_manifest
from .check_services import check_service
from .plan import Plan


def check_deployment(settings: Settings, registry: AgentRegistry) -> list[Finding]:
    # The image has every specialist, whichever this machine loads.
    registry = AgentRegistry.discover() if settings.agents else registry
    try:
        return list(dict.fromkeys(_findings(settings, registry)))
    except Faults as error:
        return [Finding(check="deploy-file", message=f.message, file=f.file, line=f.line) for f in error.faults]


def _findings(settings: Settings, registry: AgentRegistry) -> Iterator[Finding]:
    plan = Plan(settings.project)
    yield from check_manifest(plan)
    yield from check_image(settings, registry)
    for service in plan.services:
        if service.enabled and service.runs_the_assistant:
            yield from check_service(plan, service, registry)
