import os
import shutil

import pytest

from tests.programs import missing


@pytest.fixture
def dotnet():
    if not (shutil.which("dotnet") or os.environ.get("DOTNET_ROOT")):
        missing("needs the .NET runtime: source .ci/install/dotnet.sh")
