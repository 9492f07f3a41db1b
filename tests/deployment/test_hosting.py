import json

import httpx2
import pytest
import yaml

from agent_core import AgentRegistry, Settings
from agent_core.deployment import grants
from agent_core.deployment.checks import check_deployment
from agent_core.deployment.plan import Plan
from tests.deployment.conftest import azd_environment, edit
from tests.deployment.schemas import manifest_errors
from tests.scaffolding.support import cli

GROUP = "/subscriptions/s/resourceGroups/g"
COSMOS = f"{GROUP}/providers/Microsoft.DocumentDB/databaseAccounts/c"
PROJECT = f"{GROUP}/providers/Microsoft.CognitiveServices/accounts/a/projects/p"
ENDPOINT = "https://a.services.ai.azure.com/api/projects/p"


def services(project):
    return yaml.safe_load((project / "azure.yaml").read_bytes())["services"]


@pytest.mark.parametrize("saved", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")])
def test_a_specialist_gets_a_service_and_every_line_that_was_there_stays(project, specialists, saved):
    specialists("tools=['mcp:atlas:${ATLAS_URL}']", name="city_maps")
    edit(project / "pyproject.toml", "test-maps", "test-city-maps")
    file = project / "azure.yaml"
    file.write_bytes(before := saved(file.read_bytes()))
    cli("hosting", "add", "city_maps")
    after = iter(file.read_bytes().splitlines(keepends=True))
    assert all(line in after for line in before.splitlines(keepends=True))

    own = services(project)["city-maps"]
    assert (own["name"], own["env"]["AGENTCORE_AGENTS"]) == ("city-maps", "city_maps")
    assert own["env"]["AGENTCORE_STORE_DATABASE"] == "agent-core-city-maps"
    assert "ATLAS_URL" not in services(project)["router"]["env"]
    azd_environment(project, ATLAS_URL="https://atlas.example")
    assert check_deployment(Settings.load(), AgentRegistry.discover()) == []

    once = file.read_bytes()
    assert "already" in cli("hosting", "add", "city_maps")
    assert file.read_bytes() == once


def test_the_router_is_told_of_each_hosted_specialist(project, specialists):
    specialists()
    cli("hosting", "add", "maps")
    edit(project / "azure.yaml", 'version=v1"', 'version=v1"  # ours')
    cli("hosting", "add", "rooms")
    assert '"  # ours\n' in (project / "azure.yaml").read_text()
    listed = services(project)["router"]["env"]["AGENTCORE_HOSTED_AGENTS"]
    assert Settings(hosted_agents=listed.replace("${FOUNDRY_PROJECT_ENDPOINT}", ENDPOINT)).hosted_agents == {
        name: f"{ENDPOINT}/agents/{name}/endpoint/protocols/openai/responses?api-version=v1"
        for name in ("maps", "rooms")
    }
    assert "AGENTCORE_HOSTED_AGENTS" not in services(project)["rooms"]["env"]
    assert manifest_errors(yaml.safe_load((project / "azure.yaml").read_text())) == []


@pytest.mark.parametrize(("name", "reason"), [("room", "Did you mean 'rooms'?"), ("app", "not free")])
def test_a_name_that_cannot_be_hosted_changes_nothing(project, specialists, name, reason):
    specialists(name="app")
    before = (project / "azure.yaml").read_bytes()
    assert reason in cli("hosting", "add", name, code=1)
    assert (project / "azure.yaml").read_bytes() == before


class Management:
    """Answers as Azure Resource Manager does, after the replies in `first`."""

    def __init__(self):
        self.first, self.resources, self.polls = [], {}, 0

    def __call__(self, request):
        if self.first:
            status, body = self.first.pop(0)
            return httpx2.Response(status, json=body)
        if request.method == "GET":
            self.polls += 1
            return httpx2.Response(200, json={"status": "Dequeued" if self.polls % 2 else "Succeeded"})
        self.resources[request.url.path] = json.loads(request.content)["properties"]
        if "sqlRoleAssignments" in request.url.path:
            return httpx2.Response(202, headers={"azure-asyncoperation": "http://127.0.0.1/operation"})
        return httpx2.Response(201, json={})

    @property
    def assignments(self):
        return {
            (
                each["principalId"],
                each["roleDefinitionId"].split("/")[-1],
                each.get("scope") or path.split(f"/{grants._ROLES}")[0],
            )
            for path, each in self.resources.items()
            if "principalId" in each
        }


@pytest.fixture
def azure(monkeypatch):
    management = Management()
    client = {"base_url": "http://127.0.0.1", "transport": httpx2.MockTransport(management)}
    monkeypatch.setattr(grants, "sign_in", lambda _: httpx2.Client(**client))
    monkeypatch.setattr(grants, "PAUSE_SECONDS", 0)
    return management


def deploy(project, *names):
    values = {"AZURE_COSMOS_ACCOUNT_ID": COSMOS, "AZURE_AI_PROJECT_ID": PROJECT, "FOUNDRY_PROJECT_ENDPOINT": ENDPOINT}
    for name in names:
        values |= {f"AGENT_{name.upper()}_{key}": name for key in ("VERSION", "INSTANCE_IDENTITY_PRINCIPAL_ID")}
    azd_environment(project, **values)


def test_each_agent_gets_its_own_database_and_only_the_router_may_name_users(project, specialists, azure):
    specialists("remote=FoundryAgent('atlas')")
    cli("hosting", "add", "rooms")
    deploy(project, "router", "rooms")
    cli("hosting", "grant")
    [(custom, role)] = [(path.split("/")[-1], each) for path, each in azure.resources.items() if "roleName" in each]
    assert role["permissions"] == [{"dataActions": [grants.NAME_THE_USER]}]
    calls = [
        (role, f"{PROJECT}/agents/{name}") for role in (custom, grants.AGENT_CONSUMER) for name in ("rooms", "atlas")
    ]
    assert azure.assignments == {
        ("router", grants.COSMOS_DATA_CONTRIBUTOR, f"{COSMOS}/dbs/agent-core"),
        ("rooms", grants.COSMOS_DATA_CONTRIBUTOR, f"{COSMOS}/dbs/agent-core-rooms"),
        *(("router", *call) for call in calls),
    }
    assert azure.polls == 4
    first = dict(azure.resources)
    cli("hosting", "grant")
    assert azure.resources == first


def test_nothing_is_granted_for_an_agent_that_is_not_deployed(project, specialists, azure):
    specialists()
    cli("hosting", "add", "rooms")
    assert "nothing to grant" in cli("hosting", "grant")
    deploy(project, "router")
    assert len(list(grants.grants_of(Plan(project), AgentRegistry.discover()))) == 1


def test_a_new_identity_is_waited_for_and_a_refusal_is_explained(project, specialists, azure):
    specialists()
    deploy(project, "router")
    azure.first = [(400, {"error": {"code": "PrincipalNotFound"}}), (429, {})]
    assert "Granted" in cli("hosting", "grant")
    assert len(azure.resources) == 1
    azure.first = [(403, {"error": {"code": "AuthorizationFailed"}})]
    output = cli("hosting", "grant", code=1)
    assert "AuthorizationFailed" in output
    assert "Granted:" not in output


def test_the_hooks_are_commands_that_exist_and_are_the_same_on_every_system(project):
    manifest = yaml.safe_load((project / "azure.yaml").read_text())
    for hook in (*manifest["hooks"].values(), *manifest["services"]["functions"]["hooks"].values()):
        assert hook["posix"]["run"] == hook["windows"]["run"]
        cli(*hook["posix"]["run"].partition("agent-core ")[2].split(), "--help")
