"""Packs the templates and the deployment files, which live at the repository's root, into the sdist and the wheel."""

import runpy
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PACKAGE = "agent_core/scaffolding"


class BundleHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        bundle = runpy.run_path(str(Path(self.root, "src", PACKAGE, "bundle.py")))
        home = bundle["home"]()
        if not (home / "templates").is_dir():
            raise FileNotFoundError(f"{home} has no templates folder. Build from the whole repository, or an sdist.")
        package = f"src/{PACKAGE}" if self.target_name == "sdist" else PACKAGE
        for file in bundle["files"](bundle["BUNDLED"]):
            build_data["force_include"][str(home / file)] = f"{package}/{bundle['FOLDER']}/{file.as_posix()}"
