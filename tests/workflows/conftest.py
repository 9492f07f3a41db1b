import os
import shutil

import pytest


@pytest.fixture
def dotnet():
    if not (shutil.which("dotnet") or os.environ.get("DOTNET_ROOT")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the .NET runtime: source .ci/install/dotnet.sh")
