"""The gateway example's deployment, which is made of this repository's own files."""

import base64
import json
import re
import shutil
import tomllib

import pytest
import yaml

from agent_core.deployment.packing import CONTEXT, pack
from agent_core.deployment.plan import SETTINGS
from agent_core.errors import ConfigError
from agent_core.testing.processes import environment
from agent_core.testing.server import ModelServer
from tests.deployment.rehearsal import Image
from tests.deployment.schemas import manifest_errors
from tests.deployment.test_infra import bicep
from tests.scaffolding.support import ROOT, run

EXAMPLE = ROOT / "examples/gateway"
ASK = """
import httpx2, os
print(httpx2.post(os.environ["GATEWAY_URL"] + "/api/query", json={"question": "Why?"}, timeout=60).text)
"""


def test_its_azure_yaml_fits_the_schema_and_builds_what_pack_writes():
    manifest = yaml.safe_load((EXAMPLE / "azure.yaml").read_text())
    assert manifest_errors(manifest) == []
    [service] = manifest["services"].values()
    assert service["docker"]["context"] == CONTEXT.as_posix()


def test_its_infrastructure_is_the_repositorys_with_container_apps():
    azd = {"AZURE_ENV_NAME": "dev", "AZURE_LOCATION": "westeurope", "AZURE_PRINCIPAL_ID": "me"}
    built, problems = bicep("build-params", EXAMPLE / "infra/main.bicepparam", **azd)
    assert not problems
    assert json.loads(built["parametersJson"])["parameters"]["deployContainerApps"] == {"value": "true"}


def test_both_roles_run_one_image_with_the_variables_that_they_have_locally():
    azd = {
        "SERVICE_GATEWAY_IMAGE_NAME": "image",
        "CONTAINER_APPS_PLATFORM": base64.b64encode(b'{"domain": "apps.example"}').decode(),
        "AGENTCORE_API_KEYS": "a:b",
        "SPECIALIST_KEY": "k" * 16,
    }
    built, problems = bicep("build-params", EXAMPLE / "infra/gateway.bicepparam", **azd)
    assert not problems
    modules = [each["properties"]["parameters"] for each in json.loads(built["templateJson"])["resources"]]
    roles = {given["service"]["value"]: {name: given[name]["value"] for name in given} for given in modules}
    assert {role["image"] for role in roles.values()} == {"[parameters('image')]"}
    assert roles["specialist"]["external"] is False
    for name, local in tomllib.loads((EXAMPLE / "processes.toml").read_text()).items():
        plain = {key: value for key, value in local["env"].items() if key not in roles[name]["secrets"]}
        assert plain.items() <= roles[name]["variables"].items()
    assert set(re.findall(r"AGENTCORE_\w+", json.dumps(roles))) <= SETTINGS.keys()


def test_a_project_that_holds_its_wheels_is_not_packed(project):
    with pytest.raises(ConfigError, match="needs no packing"):
        pack(project)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_its_image_serves_both_roles(tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "gateway", ignore=shutil.ignore_patterns(".*"))
    file = project / "pyproject.toml"
    file.write_text(file.read_text().replace("../..", ROOT.as_posix()))
    (tmp_path / "root").mkdir()
    image = Image(tmp_path / "root", pack(project)).build()
    shutil.copy(project / "processes.toml", image.folder)
    report = json.dumps({"summary": "Because.", "findings": [], "actions": [], "confidence": "low"})
    with ModelServer(lambda request: report if "response_format" in request.body else "Just so.") as model:
        variables = environment(model, **image.variables | {"AGENTCORE_HOST": "127.0.0.1"})
        answer = run("agent-core", "up", "--free-ports", "python", "-c", ASK, cwd=image.folder, **variables)
    assert json.loads(answer)["raw_answer"] == "Just so."
