import base64
import json
import os
import re
import subprocess

import pytest
import yaml

from agent_core.deployment.check_manifest import KEYS
from agent_core.deployment.grants import COSMOS_DATA_CONTRIBUTOR
from agent_core.deployment.plan import SETTINGS, Plan
from agent_core.stores.cosmos import schema
from tests.deployment.rehearsal import instructions
from tests.deployment.schemas import manifest_errors, read, resource_errors
from tests.programs import find_program
from tests.scaffolding.support import ROOT, run

# This Bicep has no types for Foundry's resources, so they are compared with Azure's tables below.
NO_TYPES = re.compile(r'BCP081: Resource type "Microsoft\.CognitiveServices/')
PLATFORM = base64.b64encode(b'{"domain": "apps.example"}').decode()


def bicep(verb, file, **variables):
    """Return what it builds, and every error and warning of the compiler and the linter."""
    command = [find_program("bicep", "bicep"), verb, file, "--stdout"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | variables)
    problems = [line for line in done.stderr.splitlines() if line.strip() and not NO_TYPES.search(line)]
    return json.loads(done.stdout or "null"), problems


def resources(template):
    listed = template["resources"]
    for resource in listed.values() if isinstance(listed, dict) else listed:
        if resource["type"] == "Microsoft.Resources/deployments":
            yield from resources(resource["properties"]["template"])
        elif not resource.get("existing"):
            yield resource


def of_type(template, ending):
    found = [resource for resource in resources(template) if resource["type"].endswith(ending)]
    assert found
    return found


def foundry_errors(template):
    ours = [resource for resource in resources(template) if "CognitiveServices" in resource["type"]]
    assert len(ours) == 10
    return [error for resource in ours for error in resource_errors(resource)]


@pytest.fixture(scope="module")
def main():
    template, problems = bicep("build", ROOT / "infra/main.bicep")
    assert not problems
    return template


@pytest.fixture(scope="module")
def container_app():
    variables = {"SERVICE_APP_IMAGE_NAME": "image", "CONTAINER_APPS_PLATFORM": PLATFORM, "AGENTCORE_API_KEYS": "a:b"}
    built, problems = bicep("build-params", ROOT / "infra/app.bicepparam", **variables)
    assert not problems
    return json.loads(built["templateJson"]), json.loads(built["parametersJson"])["parameters"]


def test_typos_in_the_bicep_are_found(project):
    typos = {
        "modules/cosmos.bicep": ("disableLocalAuth", "disableLocalAuht"),
        "modules/registry.bicep": ("param tags object", "param tags object\nparam spare string = ''"),
    }
    for name, (right, wrong) in typos.items():
        file = project / "infra" / name
        file.write_text(file.read_text().replace(right, wrong))
    problems = "\n".join(bicep("build", project / "infra/main.bicep")[1])
    assert "disableLocalAuht" in problems
    assert "no-unused-params" in problems


def test_foundrys_resources_fit_their_types(main):
    assert foundry_errors(main) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('"allowProjectManagement"', '"allowProjectManagment"'),
        ('"allowProjectManagement": true', '"allowProjectManagement": "true"'),
        ('"category": "ContainerRegistry"', '"category": "ContainerRegistery"'),
        ('"authType": "ManagedIdentity"', '"authType": "ManagedIdentiy"'),
        ('"threadStorageConnections"', '"threadConnections"'),
    ],
)
def test_a_typo_in_a_foundry_resource_is_found(main, right, wrong):
    assert len(foundry_errors(json.loads(json.dumps(main).replace(right, wrong)))) == 1


def test_the_container_is_the_one_that_the_store_needs(main, container_app):
    for template in (main, container_app[0]):
        for container in of_type(template, "/containers"):
            if "DocumentDB" in container["type"]:
                assert container["properties"]["resource"] == {
                    "id": schema.CONTAINER,
                    "partitionKey": schema.PARTITION_KEY,
                    "indexingPolicy": schema.INDEXING_POLICY,
                    "defaultTtl": schema.DEFAULT_TTL,
                }
        assert of_type(template, "/sqlDatabases/containers")
    for account in of_type(main, "/databaseAccounts"):
        assert account["properties"]["consistencyPolicy"] == {"defaultConsistencyLevel": schema.CONSISTENCY}
    assert f"createArray('{schema.DATABASE}')" in main["variables"]["databases"]
    assert COSMOS_DATA_CONTRIBUTOR in json.dumps(main)


@pytest.mark.parametrize(
    ("kind", "switch", "value"),
    [
        ("CognitiveServices/accounts", "disableLocalAuth", True),
        ("/databaseAccounts", "disableLocalAuth", True),
        ("/searchServices", "disableLocalAuth", True),
        ("/registries", "adminUserEnabled", False),
        ("/storageAccounts", "allowSharedKeyAccess", False),
        ("/sites", "httpsOnly", True),
    ],
)
def test_no_resource_takes_keys_or_plain_http(main, kind, switch, value):
    assert {resource["properties"][switch] for resource in of_type(main, kind)} == {value}


def test_each_variable_that_is_deployed_is_read_and_each_that_azd_reads_is_an_output(main):
    plan = Plan(ROOT)
    assert plan.outputs == set(main["outputs"])
    assert plan.outputs >= {"FOUNDRY_PROJECT_ENDPOINT", "AZURE_AI_PROJECT_ID", "AZURE_CONTAINER_REGISTRY_ENDPOINT"}
    for service in plan.services:
        assert service.variables.keys() <= SETTINGS.keys()
        assert not [name for variable in service.variables.values() for name in plan.unset(variable.template)]
    router = plan.services[0].variables
    for name in ("AGENTCORE_STORE", "AGENTCORE_MODEL_FAST", "AGENTCORE_MODEL_RICH"):
        assert router[name].template == f"${{{name}}}"

    files = [*(ROOT / "infra").rglob("*.bicep*"), ROOT / "Dockerfile", ROOT / "compose.yaml"]
    text = "\n".join(file.read_text() for file in files)
    assert set(re.findall(r"\b(?:AGENTCORE|OTEL|APPLICATIONINSIGHTS)_[A-Z_]+", text)) <= SETTINGS.keys()
    for_apps = re.search(r"var appVariables = \{(.*?)\n\}", text, re.DOTALL)[1]
    assert set(re.findall(r"(?m)^  (\w+):", for_apps)) == {
        *router.keys() - {"AGENTCORE_DOORS", "AGENTCORE_STORE_DATABASE"},
        *("FOUNDRY_PROJECT_ENDPOINT", "AZURE_CLIENT_ID", "APPLICATIONINSIGHTS_CONNECTION_STRING"),
    }


def test_azd_fills_each_parameter_and_switches_a_target_on_in_both_files(main):
    parameters = json.loads((ROOT / "infra/main.parameters.json").read_text())["parameters"]
    assert parameters.keys() == main["parameters"].keys()
    conditions = {service.host: service.body["condition"].text for service in Plan(ROOT).services}
    assert conditions["containerapp"] == parameters["deployContainerApps"]["value"]
    assert conditions["function"] == parameters["deployFunctions"]["value"]


def test_a_container_app_has_replicas_and_keeps_its_keys_secret(container_app):
    template, parameters = container_app
    assert template["parameters"]["secrets"]["type"].lower() == "secureobject"
    assert parameters["secrets"]["value"] == {"AGENTCORE_API_KEYS": "a:b"}
    assert template["parameters"]["minReplicas"]["defaultValue"] > 1
    [app] = of_type(template, "/containerApps")
    assert app["properties"]["configuration"]["ingress"]["allowInsecure"] is False
    assert ("EXPOSE", str(template["variables"]["port"])) in instructions(ROOT / "Dockerfile")


def test_a_container_app_is_given_all_that_it_reads_of_the_platform(main):
    reads = set(re.findall(r"platform\.(\w+)", (ROOT / "infra/container-app.bicep").read_text()))
    assert len(reads) > 5
    assert [name for name in reads if f"'{name}', " not in main["outputs"]["CONTAINER_APPS_PLATFORM"]["value"]] == []


def test_azure_yaml_fits_its_schema():
    assert manifest_errors(yaml.safe_load((ROOT / "azure.yaml").read_text())) == []


@pytest.mark.parametrize(
    ("right", "wrong"),
    [('cpu: "1"', "cpu: 1"), ("kind: hosted", "kind: hostd"), ("postdeploy:", "postdeply:"), ("shell: sh", "shel: sh")],
)
def test_a_typo_in_azure_yaml_fails_its_schema(right, wrong):
    assert manifest_errors(yaml.safe_load((ROOT / "azure.yaml").read_text().replace(right, wrong)))


def test_the_keys_that_validate_knows_are_the_schemas():
    top = read("azure-dev/schemas/v1.0/azure.yaml.json")
    agent = read("azure-dev/cli/azd/extensions/azure.ai.agents/schemas/azure.ai.agent.json")
    assert set(KEYS["top"]) == top["properties"].keys()
    assert set(KEYS["service"]) == {"condition", *top["properties"]["services"]["additionalProperties"]["properties"]}
    assert set(KEYS["docker"]) == top["definitions"]["docker"]["properties"].keys()
    assert set(KEYS["agent"]) == agent["properties"].keys()


def test_the_dockerfile_needs_no_buildkit_and_ends_as_an_ordinary_user():
    text = (ROOT / "Dockerfile").read_text()
    assert not re.search(r"--(mount|link|chmod|network|parents|exclude)\b|<<|# *syntax|\$(BUILD|TARGET)[A-Z]", text)
    assert int([rest for verb, rest in instructions(ROOT / "Dockerfile") if verb == "USER"][-1]) > 0


def test_compose_serves_this_machine_alone_and_not_without_keys(project):
    command = (find_program("docker-compose", "compose"), "--project-name", "test", "config", "--format", "json")
    run(*command, cwd=project, code=1)
    (project / ".env").write_text("AGENTCORE_API_KEYS=ann:key\nAGENTCORE_MODEL=test\nAGENTCORE_PORT=1\n")
    service = json.loads(run(*command, cwd=project))["services"]["assistant"]
    [port], [volume], variables = service["ports"], service["volumes"], service["environment"]
    assert (port["host_ip"], str(port["target"])) == ("127.0.0.1", variables["AGENTCORE_PORT"])
    assert variables["AGENTCORE_MODEL"] == "test"
    assert variables["AGENTCORE_STORE"].startswith(volume["target"])

    file = project / "compose.yaml"
    file.write_text(file.read_text().replace("read_only", "readonly"))
    assert subprocess.run(command, capture_output=True).returncode


def test_the_manuals_second_container_app_builds(project):
    [example] = re.findall(r"```bicep\n(.*?)```", (ROOT / "docs/other-targets.md").read_text(), re.DOTALL)
    sibling = "param variables = {\n  OTHER: 'https://app.${platform.domain}'"
    (file := project / "infra/expenses-api.bicepparam").write_text(example.replace("param variables = {", sibling))
    variables = {"SERVICE_EXPENSES_API_IMAGE_NAME": "image", "EXPENSES_API_KEYS": "router:key"}
    built, problems = bicep("build-params", file, CONTAINER_APPS_PLATFORM=PLATFORM, **variables)
    assert not problems
    assert (
        json.loads(built["parametersJson"])["parameters"]["variables"]["value"]["OTHER"] == "https://app.apps.example"
    )
