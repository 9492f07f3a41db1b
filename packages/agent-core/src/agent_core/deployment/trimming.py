"""Removes from an installation what a deployed assistant never loads."""

import shutil
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from .packages import needed

# Who needs what only to scaffold, to chat in a terminal or to download the encoder.
_FOR_AUTHORS = {
    ("agent-core", "copier"),
    ("agent-core", "prompt-toolkit"),
    ("agent-core", "huggingface-hub"),
    ("tokenizers", "huggingface-hub"),
}
_UNUSED = (
    "numpy/**/tests",
    # The Python module has the runtime linked in. This copy is for programs in C.
    "onnxruntime/capi/libonnxruntime.so*",
)


def trim(site: Path, wanted: list[str]) -> None:
    """Keep the packages that `wanted` needs. One for authors stays too if a specialist needs it."""
    kept = needed(wanted, [str(site)], _FOR_AUTHORS)
    for package in list(distributions(path=[str(site)])):
        if canonicalize_name(package.name) not in kept:
            _uninstall(package, site)
    for path in [path for pattern in _UNUSED for path in site.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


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
