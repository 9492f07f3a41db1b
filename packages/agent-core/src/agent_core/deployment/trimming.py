"""Removes from an installation what a deployed assistant never loads."""

import shutil
from collections.abc import Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

FOR_AUTHORS = {"copier", "huggingface-hub", "prompt-toolkit"}
"""What agent-core needs only to scaffold, to download the encoder and to chat in a terminal."""
_UNUSED = (
    "numpy/**/tests",
    # The Python module has the runtime linked in. This copy is for programs in C.
    "onnxruntime/capi/libonnxruntime.so*",
)


def trim(site: Path) -> None:
    """A package stays if anything else that is installed needs it, as a specialist may."""
    installed = {canonicalize_name(each.name): each for each in distributions(path=[str(site)])}
    needs = {name: set(_needs(each)) & installed.keys() for name, each in installed.items()}
    spare = _reached(FOR_AUTHORS & installed.keys(), needs)
    needs["agent-core"] -= FOR_AUTHORS
    for name in spare - _reached(installed.keys() - spare, needs):
        _uninstall(installed[canonicalize_name(name)], site)
    for path in [path for pattern in _UNUSED for path in site.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _needs(package: Distribution) -> Iterator[str]:
    """Count every extra and platform: to keep too much is harmless."""
    return (canonicalize_name(Requirement(line).name) for line in package.requires or ())


def _reached(start: set[str], needs: dict[str, set[str]]) -> set[str]:
    found = set(start)
    while more := {name for each in found for name in needs[each]} - found:
        found |= more
    return found


def _uninstall(package: Distribution, site: Path) -> None:
    files = [Path(str(file.locate())).resolve() for file in package.files or ()]
    for file in files:
        file.unlink(missing_ok=True)
    # An empty folder would still import, as a namespace package.
    folders = {folder for file in files for folder in file.parents if site.resolve() in folder.parents}
    for folder in sorted(filter(Path.is_dir, folders), reverse=True):
        shutil.rmtree(folder / "__pycache__", ignore_errors=True)
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
