import os
import shutil

import pytest


@pytest.fixture
def dotnet():
    if not (shutil.which("dotnet") or os.environ.get("DOTNET_ROOT")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The YAML workflow needs the .NET runtime.")


@pytest.fixture(params=["adviser", "adviser-yaml"])
def form(request):
    if request.param == "adviser-yaml":
        request.getfixturevalue("dotnet")
    return request.param
