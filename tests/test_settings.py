import pytest

from agent_core import AgentCoreError, Settings, variable


def test_flags_beat_the_environment_which_beats_dotenv_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "agent-core.toml").write_text('model = "a"\nmodel_fast = "a"\nmodel_rich = "a"\nstore = "a"')
    (tmp_path / ".env").write_text("AGENTCORE_MODEL_FAST=b\nAGENTCORE_MODEL_RICH=b\nAGENTCORE_STORE=b\nMINE=x")
    monkeypatch.setenv("AGENTCORE_MODEL_RICH", "c")
    monkeypatch.setenv("AGENTCORE_STORE", "c")
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    settings = Settings.load(store="d", model=None)
    assert (settings.model, settings.model_fast, settings.model_rich, settings.store) == ("a", "b", "c", "d")
    assert (settings.project, variable("MINE")) == (tmp_path, "x")


@pytest.mark.parametrize(
    ("dotenv", "shell", "key"),
    [
        ("OPENAI_BASE_URL=https://a.test\nOPENAI_API_KEY=for-a", {"OPENAI_API_KEY": "ambient"}, "for-a"),
        ("OPENAI_BASE_URL=https://a.test\nOPENAI_API_KEY=for-a", {"OPENAI_BASE_URL": "https://b.test"}, None),
        ("OPENAI_BASE_URL=https://a.test", {"OPENAI_API_KEY": "loose"}, "loose"),
    ],
)
def test_a_key_written_beside_a_url_stays_with_it(tmp_path, monkeypatch, dotenv, shell, key):
    (tmp_path / ".env").write_text(dotenv)
    for name, value in shell.items():
        monkeypatch.setenv(name, value)
    found = Settings.load().openai_api_key
    assert (found and found.get_secret_value()) == key


def test_a_bad_setting_is_named_without_its_value(tmp_path, monkeypatch):
    (tmp_path / "agent-core.toml").write_text('modell = "x"')
    monkeypatch.setenv("AGENTCORE_MAX_HANDOFFS", "hunter2")
    with pytest.raises(AgentCoreError) as caught:
        Settings.load()
    assert "max_handoffs" in str(caught.value) and "Did you mean 'model'?" in str(caught.value)
    assert "hunter2" not in str(caught.value)
