"""Puts together the folder that azd uploads to Azure Functions."""

import shutil
import sys
from pathlib import Path

from ..registry import AgentRegistry
from ..scaffolding.uv import uv
from ..settings import Settings
from .context import BuildContext
from .image import BAKED, bake, refuse_secrets
from .packages import dependencies
from .trimming import trim

STAGE = BAKED / "functions"
SITE = Path(".python_packages/lib/site-packages")
_AZURE = ("--python-platform", "x86_64-manylinux_2_28", "--python-version", "3.11")


def stage(settings: Settings) -> Path:
    """Install Linux's packages here, on any system: Azure's own build could reach neither vendor/ nor a private git."""
    project = settings.project
    refuse_secrets(project)
    folder = project / STAGE
    shutil.rmtree(folder, ignore_errors=True)
    BuildContext(project).copy_to(folder)
    shutil.copytree(project / "functions", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "local.*"))

    pins = folder / "pins.txt"
    options = ("--no-default-groups", "--no-editable", "--no-hashes", "--output-file", pins)
    uv("export", *options, cwd=project, purpose="list the project's dependencies")
    # From the copy, so that no file that .dockerignore keeps out is built into a package.
    install = ("pip", "install", "--python", sys.executable, "--target", folder / SITE, "--link-mode", "copy", *_AZURE)
    uv(*install, "--no-deps", "--requirements", pins, cwd=folder, purpose="install the project for Azure Functions")
    # Markers are judged for this machine, so only on the function app's own system is it known what may go.
    if sys.platform == "linux" and sys.version_info[:2] == (3, 11):
        trim(folder / SITE, dependencies(project))
    uv(*install, "azure-functions<2", cwd=folder, purpose="install azure-functions")
    pins.unlink()
    bake(settings, AgentRegistry.discover(), folder)
    return folder
