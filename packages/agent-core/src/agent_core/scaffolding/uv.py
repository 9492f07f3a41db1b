"""Runs uv, which builds and installs a project's packages."""

import shutil
import subprocess
from pathlib import Path

from ..errors import ConfigError


def uv(*arguments: str | Path, cwd: Path, purpose: str) -> None:
    """Run uv quietly. `purpose` completes "uv could not ..." if it fails."""
    program = shutil.which("uv")
    if program is None:
        raise ConfigError(f"uv is needed to {purpose}, and is not on PATH. Install it: https://docs.astral.sh/uv/")
    result = subprocess.run(
        [program, "--quiet", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        raise ConfigError(f"uv could not {purpose}, so nothing was changed.\n{result.stderr.strip()}")
