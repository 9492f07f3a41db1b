"""Gives hosted agents the roles that Bicep cannot, since their identities exist only once they are deployed."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import httpx2

from ..errors import AgentCoreError
from ..registry import AgentRegistry
from ..services import FoundryAgent
from ..settings import Settings
from .plan import FROM_AZURE, HOSTED, Plan, Service, key_of, served_by

MANAGEMENT = "https://management.azure.com"
COSMOS_DATA_CONTRIBUTOR = "00000000-0000-0000-0000-000000000002"
AGENT_CONSUMER = "eed3b665-ab3a-47b6-8f48-c9382fb1dad6"
NAME_THE_USER = "Microsoft.CognitiveServices/accounts/AIServices/agents/endpoints/UserIdentityImpersonation/action"
PAUSE_SECONDS = 5.0
_ATTEMPTS = 60
_ROLES = "providers/Microsoft.Authorization"
_NOT_YET = re.compile(r"PrincipalNotFound|RoleDefinitionDoesNotExist|was not found in the AAD|exclusive lock", re.I)


@dataclass(frozen=True)
class Grant:
    """A resource to put. Its name follows from what it grants, so a second run changes nothing."""

    purpose: str
    path: str
    version: str
    properties: dict[str, Any]


def grants_of(plan: Plan, registry: AgentRegistry) -> Iterator[Grant]:
    for service in plan.services:
        principal = plan.values.get(f"AGENT_{key_of(service.name)}_INSTANCE_IDENTITY_PRINCIPAL_ID")
        if service.host != HOSTED or not service.runs_the_assistant or not service.enabled:
            continue
        if principal:
            settings = plan.settings(service)
            yield _cosmos(plan, service, principal, settings.store_database)
            if agents := _called_by(plan, settings, registry):
                yield from _to_call(agents, plan, service, principal)
        elif _is_deployed(plan, service):
            raise AgentCoreError(f"azd recorded no identity for {service.name}. Run `azd deploy {service.name}` again.")


def _cosmos(plan: Plan, service: Service, principal: str, database: str) -> Grant:
    account = _output(plan, "AZURE_COSMOS_ACCOUNT_ID")
    scope, role = f"{account}/dbs/{database}", f"{account}/sqlRoleDefinitions/{COSMOS_DATA_CONTRIBUTOR}"
    return Grant(
        f"{service.name} keeps conversations in the database {database}",
        f"{account}/sqlRoleAssignments/{_name(scope, principal, role)}",
        "2024-05-15",
        {"principalId": principal, "roleDefinitionId": role, "scope": scope},
    )


def _called_by(plan: Plan, settings: Settings, registry: AgentRegistry) -> list[str]:
    """Name the agents in this project that a service calls. Those elsewhere are left to their own owners."""
    projects = "|".join(map(re.escape, (FROM_AZURE, _output(plan, "FOUNDRY_PROJECT_ENDPOINT"))))
    ours = re.compile(rf"(?:{projects})/agents/([\w-]+)/")
    hosted = [found[1] for url in settings.hosted_agents.values() if (found := ours.match(url))]
    remotes = [each.config.remote for each in served_by(settings, registry)]
    named = [remote.name for remote in remotes if isinstance(remote, FoundryAgent) and not remote.url]
    waiting = {each.body["name"].text or each.name for each in plan.services if not _is_deployed(plan, each)}
    return sorted({*hosted, *named} - waiting)


def _to_call(agents: list[str], plan: Plan, service: Service, principal: str) -> Iterator[Grant]:
    project = _output(plan, "AZURE_AI_PROJECT_ID")
    group, subscription = ("/".join(project.split("/")[:parts]) for parts in (5, 3))
    custom = _name(group, NAME_THE_USER)
    definition = {
        "roleName": f"Call an agent for a user ({custom[:8]})",
        "description": "Name the end user in a call to a Foundry agent.",
        "type": "CustomRole",
        "permissions": [{"dataActions": [NAME_THE_USER]}],
        "assignableScopes": [group],
    }
    yield Grant(
        "a role lets an agent name its user", f"{group}/{_ROLES}/roleDefinitions/{custom}", "2022-04-01", definition
    )
    for agent in agents:
        scope = f"{project}/agents/{agent}"
        for role, purpose in ((AGENT_CONSUMER, f"calls {agent}"), (custom, f"tells {agent} who the user is")):
            yield Grant(
                f"{service.name} {purpose}",
                f"{scope}/{_ROLES}/roleAssignments/{_name(scope, principal, role)}",
                "2022-04-01",
                {
                    "principalId": principal,
                    "principalType": "ServicePrincipal",
                    "roleDefinitionId": f"{subscription}/{_ROLES}/roleDefinitions/{role}",
                },
            )


def _is_deployed(plan: Plan, service: Service) -> bool:
    return f"AGENT_{key_of(service.name)}_VERSION" in plan.values


def _output(plan: Plan, name: str) -> str:
    if not (value := plan.values.get(name)):
        raise AgentCoreError(f"azd's environment has no {name}. Run `azd provision`, or `azd env refresh`.")
    return value


def _name(*parts: str) -> str:
    return str(uuid5(NAMESPACE_URL, " ".join(parts).lower()))


def sign_in(plan: Plan) -> httpx2.Client:
    """Act as whoever is signed in to azd, so that the Azure CLI is not needed."""
    from azure.core.exceptions import AzureError
    from azure.identity import AzureDeveloperCliCredential

    credential = AzureDeveloperCliCredential(tenant_id=plan.values.get("AZURE_TENANT_ID", ""), process_timeout=60)
    try:
        token = credential.get_token(f"{MANAGEMENT}/.default").token
    except AzureError:
        raise AgentCoreError("azd gave no token for Azure. Run `azd auth login`, and then this again.") from None
    return httpx2.Client(base_url=MANAGEMENT, headers={"authorization": f"Bearer {token}"}, timeout=60)


def put(azure: httpx2.Client, grant: Grant) -> None:
    """A new identity or role takes a while to be known, and Cosmos DB finishes its changes in the background."""
    operation, why = None, "Azure did not finish in time"
    for attempt in range(_ATTEMPTS):
        time.sleep(PAUSE_SECONDS if attempt else 0)
        try:
            if operation:
                reply = azure.get(operation)
            else:
                body = {"properties": grant.properties}
                reply = azure.put(grant.path, params={"api-version": grant.version}, json=body)
        except httpx2.HTTPError as error:
            why = f"Azure could not be reached ({type(error).__name__})"
            break
        status = reply.json().get("status") if operation and reply.is_success else None
        if "RoleAssignmentExists" in reply.text or status == "Succeeded":
            return
        if reply.is_success and status not in ("Failed", "Canceled"):
            if not (operation := operation or reply.headers.get("azure-asyncoperation")):
                return
        else:
            operation, why = None, f"Azure answered {reply.status_code}: {reply.text[:500]}"
            if not (reply.status_code in (412, 429, 500, 502, 503, 504) or _NOT_YET.search(reply.text)):
                break
    raise AgentCoreError(
        f"It was not granted that {grant.purpose}. {why}\nSomeone who may assign roles, such as the resource "
        "group's Owner, can finish with `agent-core hosting grant`."
    )
