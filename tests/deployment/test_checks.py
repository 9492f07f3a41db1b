import json

import pytest

from agent_core import AgentRegistry, Settings
from agent_core.deployment.checks import check_deployment
from agent_core.deployment.context import BuildContext
from agent_core.deployment.trimming import trim
from tests.deployment.conftest import azd_environment, edit
from tests.scaffolding.support import ROOT, cli, write

DOORS = "      AGENTCORE_DOORS: responses\n"
MCP = "tools=['mcp:atlas:${ATLAS_URL}']"


def check():
    return check_deployment(Settings.load(), AgentRegistry.discover())


def only(kind, *words, severity="error"):
    [finding] = check()
    assert (finding.check, finding.severity) == (kind, severity)
    assert [word for word in words if word not in finding.message] == []
    return finding


def give_router(project, line):
    edit(project / "azure.yaml", DOORS, f"{DOORS}      {line}\n")


def test_this_repository_passes(monkeypatch):
    assert check_deployment(Settings(project=ROOT), AgentRegistry.discover()) == []


@pytest.mark.parametrize(
    ("old", "new", "kind", "words"),
    [
        ("AGENTCORE_DOORS:", "FOUNDRY_MODEL:", "deploy-reserved", "FOUNDRY_MODEL"),
        ("AGENTCORE_DOORS:", "AGENT_FRAMEWORK_X:", "deploy-reserved", "AGENT_FRAMEWORK_X"),
        ("AGENTCORE_DOORS: responses", "PORT: 80", "deploy-reserved", "PORT"),
        ("AGENTCORE_DOORS:", "AGENTCORE_DORS:", "deploy-variable", "Did you mean AGENTCORE_DOORS?"),
        ("AGENTCORE_DOORS: responses", "KEY: ${{connections.a.key}}", "deploy-variable", "Write $${{"),
        ("RICH: ${AGENTCORE_MODEL_RICH}", "RICH: ${AGENTCORE_MODEL_RIHC}", "deploy-variable", "AGENTCORE_MODEL_RICH?"),
        ("RICH: ${AGENTCORE_MODEL_RICH}", "RICH: gpt-9", "deploy-model", "infra/models.yaml"),
        ("STORE: ${AGENTCORE_STORE}", "STORE: store.db", "deploy-store", "lose its conversations"),
        ("AGENTCORE_DOORS: responses", "AGENTCORE_AGENTS: map", "deploy-image", "Did you mean 'maps'?"),
        ("AGENTCORE_DOORS: responses", "AGENTCORE_HOSTED_AGENTS: maps=http://localhost", "deploy-address", "maps"),
        ("DATABASE: agent-core", "DATABASE: ${NAME=x}", "deploy-variable", "Write it out"),
        ("protocols:", "protocol:", "deploy-key", "Did you mean 'protocols'?"),
        ("remoteBuild: true}", "remotebuild: true}", "deploy-key", "Did you mean 'remoteBuild'?"),
        ("memory: 2Gi", "memmory: 2Gi", "deploy-key", "Did you mean 'memory'?"),
        ("kind: hosted", "kind: hostd", "deploy-key", "kind: hosted"),
        ("name: router", "name: my_router", "deploy-key", "hyphens"),
        ("host: azure.ai.agent", "host: azure.ai.agents", "deploy-key", "`host`"),
        ("    name: router", "    kind: hosted", "deploy-key", "twice"),
        ("name: assistant", "name: a: b", "deploy-file", "cannot be read"),
    ],
)
def test_a_mistake_in_azure_yaml_is_found_at_its_line(project, specialists, old, new, kind, words):
    specialists()
    assert check() == []
    edit(project / "azure.yaml", old, new)
    finding = only(kind, words)
    assert new in finding.file.read_text().splitlines()[finding.line - 1]


def test_a_value_that_the_server_would_refuse_is_found(project, specialists):
    specialists()
    give_router(project, "AGENTCORE_MAX_HANDOFFS: many")
    only("deploy-variable", "max_handoffs")


def test_a_specialists_variable_is_followed_from_azure_yaml_to_azds_environment(project, specialists):
    specialists(MCP)
    assert only("deploy-variable", "ATLAS_URL", "router").specialist == "maps"
    write(project, {".env": "ATLAS_URL=https://atlas.example/mcp"})
    only("deploy-variable", "ATLAS_URL")
    give_router(project, "ATLAS_URL: ${ATLAS_URL}")
    only("deploy-variable", "azd env set ATLAS_URL", severity="warning")
    azd_environment(project)
    only("deploy-variable", "azd env set ATLAS_URL")
    azd_environment(project, ATLAS_URL="http://localhost:8000/mcp")
    assert only("deploy-address", "atlas").specialist == "maps"
    azd_environment(project, ATLAS_URL="atlas.example")
    only("deploy-address", "needs a URL")
    azd_environment(project, ATLAS_URL="https://atlas.example/mcp")
    assert check() == []


@pytest.mark.parametrize(
    ("fields", "kind", "severity"),
    [
        ("tools=['mcp:atlas:http://127.0.0.1:9/mcp']", "deploy-address", "error"),
        ("remote='http://[::1]:9'", "deploy-address", "error"),
        ("tools=[McpServer(name='atlas', command='npx')]", "deploy-address", "warning"),
        ("model='gpt-9'", "deploy-model", "error"),
        ("file_search_enabled=True, knowledge='../infra'", "deploy-image", "error"),
    ],
)
def test_a_specialist_that_works_only_here_is_found(specialists, fields, kind, severity):
    specialists(fields)
    assert only(kind, severity=severity).specialist == "maps"


def test_a_model_is_deployed_by_listing_it(project, specialists):
    specialists("model='gpt-9'")
    write(project, {"agent-core.toml": 'model = "gpt-9"', ".env": "AGENTCORE_MODEL_RICH=only-here"})
    assert [finding.check for finding in check()] == ["deploy-model"] * 2
    edit(project / "infra/models.yaml", "deployments:\n", "deployments:\n  gpt-9: {model: gpt-9}\n")
    assert check() == []


def test_a_specialist_that_is_no_dependency_is_left_out_of_the_image(project, specialists):
    specialists()
    edit(project / "pyproject.toml", ', "test-maps"', "")
    assert only("deploy-image", "uv add test-maps").specialist == "maps"


def test_a_package_or_module_that_docker_would_not_see_is_found(project, specialists):
    specialists()
    origin = project / "site/test_maps-1.0.dist-info/direct_url.json"
    origin.write_text(json.dumps({"url": (project.parent / "maps").as_uri()}))
    only("deploy-image", "outside the project")
    origin.write_text(json.dumps({"url": (project / "teams/maps").as_uri()}))
    only("deploy-image", "!teams/maps")
    edit(project / ".dockerignore", "!agents\n", "!agents\n!teams\n")
    write(project, {"agent-core.toml": 'input_guardrails = ["rules.input:check"]', "rules/input.py": ""})
    only("deploy-image", "!rules")


def test_secrets_that_would_be_baked_in_are_found(project, specialists):
    specialists()
    write(project, {"agent-core.toml": '\nAGENTCORE_API_KEYS = "ann:hunter2"'})
    finding = only("deploy-secret")
    assert finding.line == 2
    assert "hunter2" not in finding.message
    write(project, {"agent-core.toml": "", ".dockerignore": ".venv"})
    only("deploy-secret", ".env")


def test_a_guardrail_that_only_dotenv_sets_would_be_lost(project, specialists):
    specialists()
    write(project, {".env": "AGENTCORE_INPUT_GUARDRAILS=os.path:join"})
    only("deploy-variable", "AGENTCORE_INPUT_GUARDRAILS", severity="warning")


@pytest.mark.parametrize("switch", ["DEPLOY_CONTAINER_APPS", "DEPLOY_FUNCTIONS"])
def test_the_other_targets_need_callers(project, specialists, switch):
    specialists()
    azd_environment(project, **{switch: "true"})
    only("deploy-callers")
    assert "deploy-callers" in cli("hosting", "check", code=1)
    azd_environment(project, AGENTCORE_ENTRA_AUDIENCE="api://assistant", **{switch: "true"})
    assert "no errors" in cli("hosting", "check")


def test_a_second_container_app_is_a_service_and_a_copied_file(project, specialists):
    specialists(MCP)
    azd_environment(project, DEPLOY_FOUNDRY="false", AGENTCORE_API_KEYS="ann:key")
    edit(project / "azure.yaml", "services:\n", "services:\n  back-end: {host: containerapp, project: .}\n")
    assert "infra/back-end.bicepparam" in check()[0].message
    file = project / "infra/back-end.bicepparam"
    file.write_text((project / "infra/app.bicepparam").read_text())
    edit(file, "param variables = {\n", "param variables = {\n  AGENTCORE_AGENTS: 'rooms'\n")
    edit(file, "service = 'app'", "service = 'back-end'")
    only("deploy-key", "SERVICE_BACK_END_IMAGE_NAME")
    edit(file, "SERVICE_APP", "SERVICE_BACK_END")
    assert check() == []
    edit(file, "param variables = {\n", "param variables = {\n  FOUNDRY_HOSTING_ENVIRONMENT: 'yes'\n")
    only("deploy-reserved", "any user")


def test_validate_reports_a_missing_file(project, specialists):
    specialists()
    (project / "azure.yaml").unlink()
    findings = json.loads(cli("validate", "--deploy", "--json", code=1))["findings"]
    assert [each["file"] for each in findings if each["check"] == "deploy-file"] == [str(project / "azure.yaml")]


def test_only_what_is_named_reaches_the_image(project):
    kept = ["pyproject.toml", "api.py", "vendor/a.whl", "agents/a/src/a/knowledge/b.md", "agents/a/src/a/tests/c.py"]
    left = [".env", "prod.env", "keys.txt", ".azure/dev/.env", "agents/a/.env", "agents/a/src/a/id.pem", "docs/a.py"]
    context = BuildContext(project)
    assert [name for name in (*kept, *left, "agents/a/tests/t.py") if context.holds(project / name)] == kept


def test_trimming_keeps_what_a_specialist_needs(tmp_path):
    needs = {
        "agent_core": ["copier", "huggingface-hub>=2", "prompt_toolkit", "rich"],
        "copier": ["questionary", "rich"],
        "questionary": ["prompt-toolkit"],
        "huggingface_hub": ["hf-xet; extra == 'fast'", "copier; extra == 'other'"],
        "maps": ["agent-core", "huggingface-hub[fast]"],
        **dict.fromkeys(["prompt_toolkit", "rich", "hf_xet"], ()),
    }
    for name, required in needs.items():
        info = f"{name}-1.dist-info"
        metadata = "\n".join([f"Name: {name}", *(f"Requires-Dist: {each}" for each in required)])
        files = {f"{name}/inner/a.py": "", f"{info}/METADATA": metadata, f"{info}/RECORD": ""}
        write(tmp_path, files | {f"{info}/RECORD": "".join(f"{file},,\n" for file in files)})
    trim(tmp_path, ["maps"])
    left = {path.name.removesuffix("-1.dist-info") for path in tmp_path.iterdir()}
    assert left == {"agent_core", "huggingface_hub", "hf_xet", "maps", "rich"}
