"""Which installed packages a project needs."""

import tomllib
from collections.abc import Collection, Iterable
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ..faults import Fault, Faults, read_text


def dependencies(project: Path) -> list[str]:
    file = project / "pyproject.toml"
    try:
        return tomllib.loads(read_text(file)).get("project", {}).get("dependencies", [])
    except tomllib.TOMLDecodeError as error:
        raise Faults([Fault(f"This is not valid TOML: {error}.", file)]) from None


def needed(
    requirements: Iterable[str], path: list[str], without: Collection[tuple[str, str]] = ()
) -> dict[str, Distribution]:
    """Follow requirements through the packages on `path`, but not along the pairs of names in `without`."""
    found: dict[str, Distribution] = {}
    followed: set[tuple[str, str]] = set()
    pending = list(map(Requirement, requirements))
    while pending:
        asked = pending.pop()
        name = canonicalize_name(asked.name)
        extras = {extra for extra in ("", *asked.extras) if (name, extra) not in followed}
        followed |= {(name, extra) for extra in extras}
        if extras and (package := next(iter(distributions(name=name, path=path)), None)):
            found[name] = package
            for each in map(Requirement, package.requires or ()):
                applies = not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in extras)
                if applies and (name, canonicalize_name(each.name)) not in without:
                    pending.append(each)
    return found
