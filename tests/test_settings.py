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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("agent-core.toml", '\ufeffmodel = "m"\r\nmax_handoffs = 2\r\n'),
        ("agent-core.toml", 'Model = "m"\nMAX-HANDOFFS = "2"'),
        ("agent-core.toml", '[agent-core]\nmodel = "m"\nmax_handoffs = 2'),
        ("agent-core.toml", 'model = "m"\n[tool.agent-core]\nmax_handoffs = 2'),
        ("agent-core.toml", "AGENTCORE_MODEL = 'm'\nagentcore_max_handoffs = 2"),
        (".env", "\ufeffAGENTCORE_MODEL=m\r\n\r\nAGENTCORE_MAX_HANDOFFS=2\r\n"),
        (".env", "# ours\nexport AGENTCORE_MODEL = 'm'  # the default\n  agentcore_max_handoffs=\"2\" \nexport OTHER"),
        (".env", 'AGENTCORE_MODEL=old\nPEM="a\\nb"\nAGENTCORE_MODEL=m\nAGENTCORE_MAX_HANDOFFS=2\nAGENTCORE_PORT='),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert Settings.load() == Settings(project=tmp_path, model="m", max_handoffs=2)


@pytest.mark.parametrize(
    ("name", "line", "says"),
    [
        (".env", 'OPENAI_API_KEY="hunter2', "cannot be read"),
        (".env", "OPENAI_API_KEY hunter2", "cannot be read"),
        (".env", "OPENAI_API_KEY:hunter2", "cannot be read"),
        (".env", "set OPENAI_API_KEY=hunter2", "cannot be read"),
        (".env", '$env:OPENAI_API_KEY="hunter2"', "cannot be read"),
        (".env", "hunter2", "cannot be read"),
        (".env", "OPENAI_API_KEY=\u201chunter2\u201d", "curly quotes"),
        (".env", r'MY_DATA="C:\temp\hunter2"', "single quotes"),
        (".env", r'AGENTCORE_STORE="hunter2\new.db"', "single quotes"),
        (".env", "AGENTCORE_PORT=hunter2", "port: Input should be a valid integer"),
        ("agent-core.toml", r'store = "C:\Users\hunter2.db"', "single quotes"),
        ("agent-core.toml", r'store = "hunter2\temp\new.db"', "single quotes"),
        ("agent-core.toml", "model = hunter2", "quotes around text"),
        ("agent-core.toml", 'model = "hunter2"\nMODEL = "hunter2"', "set twice"),
        ("agent-core.toml", '[models]\nmodel = "hunter2"', "'models' is not a known field"),
    ],
)
def test_a_line_that_would_be_misread_is_named_without_its_value(tmp_path, name, line, says):
    (tmp_path / name).write_text(f"# settings\n\n{line}\n", encoding="utf-8")
    with pytest.raises(AgentCoreError) as caught:
        Settings.load()
    assert f"{name}:{4 if 'twice' in says else 3}: " in str(caught.value)
    assert says in str(caught.value) and "hunter2" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", [".env", "agent-core.toml"])
def test_another_encoding_is_named(tmp_path, name, encoding):
    (tmp_path / name).write_text('assistant_name = "Zoë"', encoding=encoding)
    with pytest.raises(AgentCoreError, match=f"{name}: This file is not UTF-8"):
        Settings.load()


def test_a_windows_path_in_single_quotes_or_none_is_kept(tmp_path):
    (tmp_path / "agent-core.toml").write_text(r"store = 'C:\temp\new.db'")
    (tmp_path / ".env").write_text(r"AGENTCORE_ENCODER=C:\temp\new")
    assert (Settings.load().store, Settings.load().encoder) == (r"C:\temp\new.db", r"C:\temp\new")


def test_a_virtual_environment_named_dotenv_is_passed_over(tmp_path):
    (tmp_path / ".env").mkdir()
    assert Settings.load() == Settings(project=tmp_path)
