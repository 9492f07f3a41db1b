"""What azd would deploy: the services of `azure.yaml`, with the variables that each would get."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr, ValidationError

from ..declarations import Declaration
from ..faults import Fault, Faults, read_text
from ..registry import AgentRegistry
from ..settings import PROJECT_FILE, Settings, describe_invalid, variables_of
from ..settings.files import Entry, read_azd_environment, read_toml
from .document import Value

HOSTED = "azure.ai.agent"
ROUTER = "router"
FROM_AZURE = "https://provisioned.example"
"""Stands for a value that exists only once Azure has been provisioned."""
SETTINGS = {variable: name for name in Settings.model_fields for variable in variables_of(name)}

_TRUE = ("1", "true", "TRUE", "True", "yes", "YES", "Yes")
_REFERENCE = re.compile(r"(?<!\$)\$\{(\w+)(?:(?::-|:?=)([^}]*))?\}")
_BICEP_VARIABLE = re.compile(r"\s*'?([A-Z][A-Z0-9_]*)'?\s*:\s*(.*)")
_BICEP_READ = re.compile(r"readEnvironmentVariable\('(\w+)'(?:,\s*'([^']*)')?\)")
_SET_BY_AZD = re.compile(r"AZURE_(ENV_NAME|LOCATION|SUBSCRIPTION_ID)|(AGENT|SERVICE)_\w+")


@dataclass(frozen=True)
class Variable:
    template: str
    """As azure.yaml would spell it, with `${NAME}` or `${NAME=default}`."""
    file: Path
    line: int | None


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    body: Value
    enabled: bool
    variables: dict[str, Variable]
    variables_file: Path

    @property
    def host(self) -> str:
        return self.body["host"].text

    @property
    def runs_the_assistant(self) -> bool:
        """A project may also deploy programs of its own."""
        project = Path(self.body["project"].text or "?")
        if self.host == "function":
            return project == Path("functions")
        return self.host in (HOSTED, "containerapp") and project == Path()


class Plan:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.manifest = Value.read(project / "azure.yaml")
        self.models = Value.read(project / "infra/models.yaml")
        self.outputs = set(re.findall(r"^output (\w+)", read_text(project / "infra/main.bicep"), re.MULTILINE))
        stored = read_azd_environment(project, os.environ.get("AZURE_ENV_NAME"))
        self.has_environment = stored is not None
        self.values = {**os.environ, **(stored or {})}
        self.services = [self._service(name, body) for name, body in self.manifest["services"].items()]

    def expand(self, template: str) -> str:
        return _REFERENCE.sub(lambda found: self._look_up(found[1]) or found[2] or "", template)

    def unset(self, template: str) -> list[str]:
        """Name the variables in a template that have neither a value nor a default."""
        return [each[1] for each in _REFERENCE.finditer(template) if each[2] is None and not self._look_up(each[1])]

    def environment(self, service: Service) -> dict[str, str]:
        given = {name: self.expand(variable.template) for name, variable in service.variables.items()}
        # Bicep gives these to the other targets.
        names = () if service.host == HOSTED else ("AGENTCORE_MODEL_FAST", "AGENTCORE_MODEL_RICH", "AGENTCORE_STORE")
        return {name: value for name, value in ({name: self._look_up(name) for name in names} | given).items() if value}

    def settings(self, service: Service) -> Settings:
        """This machine's `.env` and variables have no part in them."""
        in_file = {name: entry.value for name, entry in project_file(self.project).items()}
        given = {SETTINGS[name]: value for name, value in self.environment(service).items() if name in SETTINGS}
        try:
            return Settings.model_validate(in_file | given)
        except ValidationError as error:
            problem = describe_invalid(error, Settings.model_fields)
            message = f"The service {service.name} would not start: {problem}"
            raise Faults([Fault(message, service.variables_file)]) from None

    def _look_up(self, name: str) -> str:
        if name in self.outputs:
            return self.models[name.removeprefix("AGENTCORE_MODEL_").lower()].text or FROM_AZURE
        return self.values.get(name) or (FROM_AZURE if _SET_BY_AZD.fullmatch(name) else "")

    def _service(self, name: str, body: Value) -> Service:
        host, module = body["host"].text, self.project / "infra" / f"{body['module'].text or name}.bicepparam"
        listed = body["env"]
        if host == "function":
            listed = Value.read(self.project / "infra/main.parameters.json")["parameters"]["functionVariables"]["value"]
        file, variables = listed.file, {key: Variable(item.text, item.file, item.line) for key, item in listed.items()}
        if host == "containerapp":
            file, variables = module, _in_bicep(module) if module.is_file() else {}
        enabled = not body["condition"].text or self.expand(body["condition"].text) in _TRUE
        return Service(name=name, body=body, enabled=enabled, variables=variables, variables_file=file)


def project_file(project: Path) -> dict[str, Entry]:
    """Read the one settings file that is deployed, by each setting's own name."""
    keys = {entry.name.lower().replace("-", "_"): entry for entry in read_toml(project / PROJECT_FILE)}
    return {SETTINGS.get(key.upper(), key): entry for key, entry in keys.items()}


def secrets_in_project_file(project: Path) -> list[Entry]:
    secrets = {name for name, field in Settings.model_fields.items() if field.annotation == SecretStr | None}
    return [entry for name, entry in project_file(project).items() if name in secrets]


def served_by(settings: Settings, registry: AgentRegistry) -> list[Declaration]:
    """List the specialists whose tools run in a service with these settings."""
    chosen = [each for each in registry.declarations if settings.agents is None or each.point.name in settings.agents]
    alone = settings.serves_one_specialist
    return [each for each in chosen if alone or each.config.name not in settings.hosted_agents]


def key_of(service: str) -> str:
    """Spell a service's name as azd does in the variables that it sets."""
    return service.upper().replace("-", "_")


def _in_bicep(file: Path) -> dict[str, Variable]:
    variables: dict[str, Variable] = {}
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if found := _BICEP_VARIABLE.fullmatch(line):
            template = FROM_AZURE
            if read := _BICEP_READ.match(found[2]):
                template = "${" + read[1] + ("" if read[2] is None else f"={read[2]}") + "}"
            elif literal := re.match(r"'([^'$]*)'", found[2]):
                template = literal[1]
            variables[found[1]] = Variable(template, file, number)
    return variables
