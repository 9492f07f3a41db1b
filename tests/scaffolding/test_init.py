import json
import tomllib
from importlib.metadata import distributions

import pytest

from agent_core.scaffolding import bundle
from tests.programs import program
from tests.scaffolding.support import ROOT, cli, run, snapshot, write

CORE, ROUTER = "agent_core-1.0-py3-none-any.whl", "agent_router-1.0-py3-none-any.whl"


def read(project):
    return tomllib.loads((project / "pyproject.toml").read_text(encoding="utf-8"))


def sources(project):
    return read(project)["tool"]["uv"]["sources"]


@pytest.fixture
def wheels(tmp_path):
    return write(tmp_path / "built wheels", {CORE: "core", ROUTER: "router"})


@pytest.fixture
def installed_from(monkeypatch, tmp_path):
    """Say where the running agent-core came from, as an installer does."""

    def install(origin):
        info = "site/agent_core-1.0.dist-info"
        write(tmp_path, {f"{info}/METADATA": "Name: agent-core\nVersion: 1.0\n"})
        if origin:
            write(tmp_path, {f"{info}/direct_url.json": json.dumps(origin)})
        monkeypatch.setattr("agent_core.scaffolding.sources.distributions", found)

    def found(name):
        return distributions(name=name, path=[str(tmp_path / "site")])

    return install


def test_a_project_resolves_the_releases_that_this_repository_is_tested_with(tmp_path):
    cli("init", "p", "--editable")
    assert read(tmp_path / "p")["tool"]["uv"]["exclude-newer"] == read(ROOT)["tool"]["uv"]["exclude-newer"]
    assert sources(tmp_path / "p")["agent-router"] == {"path": (ROOT / "router").as_posix(), "editable": True}


def test_the_workflow_passes_actionlint(tmp_path, wheels):
    cli("init", "p", "--source", wheels)
    run(program("actionlint"), ".github/workflows/check.yml", cwd=tmp_path / "p")


def test_the_wheel_that_is_running_travels_with_the_project_and_so_does_its_neighbour(tmp_path, wheels, installed_from):
    installed_from({"url": (wheels / CORE).as_uri(), "archive_info": {}})
    cli("init", "p")
    carried = {
        name: (tmp_path / "p" / sources(tmp_path / "p")[name]["path"]) for name in ("agent-core", "agent-router")
    }
    assert [path.read_text() for path in carried.values()] == ["core", "router"]
    assert all(path.is_relative_to(tmp_path / "p") for path in carried.values())


def test_a_git_install_pins_its_commit(tmp_path, installed_from):
    installed_from({"url": "https://git.example/core", "vcs_info": {"vcs": "git", "commit_id": "abc123"}})
    cli("init", "p")
    expected = {"git": "https://git.example/core", "subdirectory": "router", "rev": "abc123"}
    assert sources(tmp_path / "p")["agent-router"] == expected


@pytest.mark.parametrize("origin", [None, {"url": "file:///gone/" + CORE, "archive_info": {}}])
def test_an_unknown_source_is_asked_for(tmp_path, installed_from, origin):
    installed_from(origin)
    assert "--source" in cli("init", "p", code=1)
    assert not (tmp_path / "p").exists()


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("git+https://git.example/core@release/1", {"git": "https://git.example/core", "rev": "release/1"}),
        ("git@git.example:team/core.git", {"git": "ssh://git@git.example/team/core.git"}),
        ("git+file:///srv/core@v1", {"git": "file:///srv/core", "rev": "v1"}),
    ],
)
def test_a_git_url_is_read_as_people_write_it(tmp_path, given, expected):
    cli("init", "p", "--source", given)
    assert sources(tmp_path / "p")["agent-core"] == {**expected, "subdirectory": "packages/agent-core"}


@pytest.mark.parametrize("given", ["https://ann:s3cret@git.example/core", "https://s3cret@git.example/core"])
def test_a_credential_is_neither_saved_nor_shown(tmp_path, given):
    assert "s3cret" not in cli("init", "p", "--source", given, code=1)
    assert not (tmp_path / "p").exists()


def test_two_versions_in_a_folder_are_not_guessed_between(wheels):
    write(wheels, {CORE.replace("1.0", "2.0"): "newer"})
    assert "holds 2" in cli("init", "p", "--source", wheels, code=1)
    cli("init", "p", "--source", wheels / CORE)


@pytest.mark.parametrize(
    ("folder", "name"), [("My Bot!", "my-bot-assistant"), ("agent-core", "agent-core-assistant"), ("助手", "assistant")]
)
def test_any_folder_gives_a_valid_name_that_no_dependency_has(tmp_path, wheels, folder, name):
    cli("init", folder, "--source", wheels)
    assert read(tmp_path / folder)["project"]["name"] == name


@pytest.mark.parametrize("file", ["notes.txt", ".gitignore"])
def test_a_folder_in_use_is_left_alone(tmp_path, wheels, file):
    before = snapshot(write(tmp_path / "p", {file: "mine"}))
    cli("init", "p", "--source", wheels, code=1)
    assert snapshot(tmp_path / "p") == before


def test_an_empty_clone_can_take_a_project(tmp_path, wheels):
    write(tmp_path / "p", {".git/HEAD": "mine"})
    cli("init", "p", "--source", wheels)
    assert (tmp_path / "p/agent-core.toml").is_file()


def test_the_deployment_files_are_copied_as_they_are(tmp_path, wheels):
    cli("init", "p", "--source", wheels)
    for name in bundle.DEPLOYMENT:
        assert (tmp_path / "p" / name).exists() == (ROOT / name).exists()
    for file in bundle.files(bundle.DEPLOYMENT):
        assert (tmp_path / "p" / file).read_bytes() == (ROOT / file).read_bytes()


def test_what_a_deployment_left_behind_is_not_bundled(tmp_path, monkeypatch):
    left = ["functions/local.settings.json", "functions/.venv/x", "infra/.env"]
    monkeypatch.setattr(bundle, "home", lambda: write(tmp_path, dict.fromkeys(["infra/main.bicep", *left], "")))
    assert [file.as_posix() for file in bundle.files(["infra", "functions"])] == ["infra/main.bicep"]
