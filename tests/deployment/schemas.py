"""Checks against Azure's published schemas, which are kept outside this repository.

The folder holds `azure-dev/`, a checkout of Azure/azure-dev, and `bicep-types-az/`, with that repository's tables for
Cognitive Services as `microsoft.cognitiveservices-VERSION.types.json`.
"""

import json
import os
from functools import cache
from pathlib import Path

from jsonschema import Draft201909Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT7

from tests.programs import missing
from tests.scaffolding.support import ROOT

FOLDER = Path(os.environ.get("AGENTCORE_TEST_SCHEMAS") or ROOT / ".tools/schemas")
PUBLISHED = "https://raw.githubusercontent.com/Azure/azure-dev/main/"
NOT_IN_THE_BODY = {"type", "apiVersion", "name", "dependsOn", "copy", "condition"}
REQUIRED, READ_ONLY = 1, 2
# Kinds of connection that Microsoft's own templates use, and the tables leave out.
UNLISTED = ("AppInsights", "AzureStorageAccount")


def read(name):
    if not FOLDER.is_dir():
        missing("Set AGENTCORE_TEST_SCHEMAS to Azure's schemas.")
    return json.loads((FOLDER / name).read_bytes())


def manifest_errors(manifest):
    def retrieve(url):
        return Resource.from_contents(read(f"azure-dev/{url.removeprefix(PUBLISHED)}"), DRAFT7)

    schema = read("azure-dev/schemas/v1.0/azure.yaml.json")
    validator = Draft201909Validator(schema, registry=Registry(retrieve=retrieve))
    return [error.message for error in validator.iter_errors(manifest)]


@cache
def types_of(version):
    return read(f"bicep-types-az/microsoft.cognitiveservices-{version}.types.json")


def resource_errors(resource):
    """Compare a compiled resource with its type. What an expression will give cannot be seen."""
    types = types_of(resource["apiVersion"])
    name = f"{resource['type']}@{resource['apiVersion']}"
    [kind] = [each for each in types if each["$type"] == "ResourceType" and each["name"] == name]
    body = {key: value for key, value in resource.items() if key not in NOT_IN_THE_BODY}
    return list(mismatches(body, kind["body"], types, resource["type"]))


def mismatches(value, reference, types, path):
    def follow(reference):
        return types[int(reference["$ref"][2:])]

    kind = follow(reference)
    shape = kind["$type"]
    if shape == "AnyType" or (isinstance(value, str) and value.startswith("[")):
        return
    if shape in ("UnionType", "StringLiteralType"):
        # Azure leaves most lists of values open. A value that is not listed is far likelier a typo than new.
        listed = [each.get("value") for each in map(follow, kind.get("elements", [reference]))]
        if value not in (*listed, *UNLISTED):
            yield f"{path} cannot be {value!r}"
    elif type(value) is not {"StringType": str, "IntegerType": int, "BooleanType": bool, "ArrayType": list}.get(
        shape, dict
    ):
        yield f"{path} is no {shape}"
    elif shape == "ArrayType":
        for item in value:
            yield from mismatches(item, kind["itemType"], types, path)
    elif isinstance(value, dict):
        properties = kind.get("properties", {})
        if shape == "DiscriminatedObjectType":
            if not (chosen := kind["elements"].get(value.get(kind["discriminator"]))):
                yield f"{path} has no valid {kind['discriminator']}"
                return
            properties = kind["baseProperties"] | follow(chosen)["properties"]
        for key, declared in properties.items():
            if (
                declared["flags"] & REQUIRED
                and key not in value
                and not (key == "name" and "." not in path.partition("/")[2])
            ):
                yield f"{path} lacks {key}"
        for key, item in value.items():
            writable = key in properties and not properties[key]["flags"] & READ_ONLY
            if inner := properties[key]["type"] if writable else kind.get("additionalProperties"):
                yield from mismatches(item, inner, types, f"{path}.{key}")
            else:
                yield f"{path} has no {key}"
