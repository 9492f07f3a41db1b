"""The container that the store needs, as plain data in the shape that Azure describes it."""

from typing import Any

DATABASE = "agent-core"
CONTAINER = "documents"
KEY_PATHS = ["/scope", "/part"]
PARTITION_KEY: dict[str, Any] = {"paths": KEY_PATHS, "kind": "MultiHash", "version": 2}
INDEXING_POLICY: dict[str, Any] = {
    "indexingMode": "consistent",
    "automatic": True,
    "includedPaths": [{"path": f"{path}/?"} for path in (*KEY_PATHS, "/kind", "/seq", "/tag")],
    "excludedPaths": [{"path": "/*"}],
}
DEFAULT_TTL = -1
"""Nothing expires unless it says so itself, as only the receipts of commits do."""
CONSISTENCY = "Session"
"""The weakest default that the account may have."""


def differences(container: dict[str, Any]) -> list[str]:
    """Name what keeps a container with these properties from serving. Indexing more than is needed is no fault."""
    found: list[str] = []
    if (paths := container.get("partitionKey", {}).get("paths")) != KEY_PATHS:
        found.append(f"its partition key is {paths}, and must be {KEY_PATHS}")
    if (ttl := container.get("defaultTtl")) != DEFAULT_TTL:
        found.append(f"its default time to live is {ttl or 'off'}, and must be {DEFAULT_TTL} (on, with no default)")
    if container.get("uniqueKeyPolicy", {}).get("uniqueKeys"):
        found.append("it has unique keys, and must have none")
    policy = container.get("indexingPolicy", {})
    included, excluded = ({entry["path"] for entry in policy.get(of, [])} for of in ("includedPaths", "excludedPaths"))
    missing: list[str] = []
    for entry in INDEXING_POLICY["includedPaths"]:
        spellings = {entry["path"], entry["path"].replace("?", "*")}
        if spellings & excluded or not (spellings | {"/*"}) & included:
            missing.append(entry["path"])
    if missing:
        found.append(f"it does not index {', '.join(missing)}")
    return found
