"""Makes a build context for a package whose sources lie outside its folder, where Docker cannot see them."""

import json
import shutil
import tomllib
from pathlib import Path

from ..errors import ConfigError
from ..faults import read_text
from ..scaffolding.bundle import home
from ..scaffolding.sources import VENDOR
from ..scaffolding.uv import uv
from ..settings import PROJECT_FILE
from .image import BAKED, refuse_secrets

CONTEXT = BAKED / "image"


def pack(project: Path) -> Path:
    """Write a project that only depends on wheels of this one and of its sources, beside our Dockerfile."""
    refuse_secrets(project)
    file = project / "pyproject.toml"
    declared = tomllib.loads(read_text(file)) if file.is_file() else {}
    options = declared.get("tool", {}).get("uv", {})
    sources = options.get("sources", {}).values()
    if "build-system" not in declared or not all("path" in s and (project / s["path"]).is_dir() for s in sources):
        raise ConfigError(
            f"{file} must declare one package, whose sources are all folders. "
            "A project that holds its wheels needs no packing: build its own Dockerfile."
        )
    folder = project / CONTEXT
    shutil.rmtree(folder, ignore_errors=True)
    for path in (".", *(source["path"] for source in sources)):
        build = ("build", "--wheel", "--no-create-gitignore", "--out-dir", folder / VENDOR, project / path)
        uv(*build, cwd=project, purpose=f"build {(project / path).resolve()}")
    for copied in (home() / "Dockerfile", home() / ".dockerignore", *project.glob(PROJECT_FILE), *project.glob("*.py")):
        shutil.copy(copied, folder)

    wheels = {wheel.name.partition("-")[0]: f"{VENDOR}/{wheel.name}" for wheel in sorted((folder / VENDOR).iterdir())}
    lines = [
        '[project]\nname = "image"\nversion = "0"',
        f"requires-python = {json.dumps(declared['project'].get('requires-python', '>=3.11'))}",
        f"dependencies = {json.dumps(list(wheels))}",
        "[tool.uv]",
        f'exclude-newer = "{options["exclude-newer"]}"' if "exclude-newer" in options else "",
        "[tool.uv.sources]",
        *(f'{name} = {{ path = "{path}" }}' for name, path in wheels.items()),
    ]
    (folder / file.name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder
