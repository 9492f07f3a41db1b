import runpy
import sys

import pytest

from agent_core.errors import ConfigError
from agent_core.scaffolding.blueprint import Blueprint
from tests.cast.packages import install
from tests.scaffolding.support import run


def sky(**fields):
    return Blueprint(name="sky", description="Forecasts the weather.", examples=["will it rain tomorrow?"], **fields)


@pytest.mark.parametrize("yaml", [False, True])
def test_a_remote_specialist_has_an_address_and_no_tools(tmp_path, yaml):
    sky(remote="${SKY_URL}", yaml=yaml).write(tmp_path / "sky")
    assert runpy.run_path(tmp_path / "sky/src/sky/__init__.py")["config"].remote.url == "${SKY_URL}"
    assert not (tmp_path / "sky/src/sky/tools.py").exists()


def test_its_own_tests_pass_with_no_variable_and_no_service(tmp_path):
    sky(remote="${SKY_URL}").write(folder := tmp_path / "sky")
    install(folder / "src", "sky")
    run(sys.executable, "-m", "ruff", "format", "--check", cwd=folder)
    assert "1 passed" in run(sys.executable, "-m", "pytest", cwd=folder, PYTHONPATH=str(folder / "src"))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"remote": "sky.example"}, "takes a URL"), ({"remote": "https://sky.example", "knowledge": True}, "no tools")],
)
def test_what_cannot_be_remote_is_refused(fields, cause):
    with pytest.raises(ConfigError, match=cause):
        sky(**fields).answers()
