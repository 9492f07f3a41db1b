from textwrap import dedent

AUTHORS_TESTS = """
    def test_policy_holds(assistant):
        chat = assistant(configured=True)
        assert list(chat.runtime.registry.names) == ["expenses"]
        chat.say("a secret", error="blocked")

    def test_neither_the_store_nor_dotenv_is_taken(assistant):
        settings = assistant(configured=True).runtime.settings
        assert (settings.store, settings.max_tool_calls) == (".agent-core/store.db", 3)

    def test_a_keyword_comes_first(assistant):
        assert assistant(configured=True, max_tool_calls=5).runtime.settings.max_tool_calls == 5

    def test_nothing_is_read_unasked(assistant):
        assert not assistant("expenses").runtime.settings.input_guardrails
"""


def test_a_test_can_take_the_projects_specialists_policy_and_limits(run_pytest, tmp_path):
    settings = 'agents = ["expenses"]\ninput_guardrails = ["rules:check"]\nmax_tool_calls = 3\nstore = "real.db"\n'
    (tmp_path / "agent-core.toml").write_text(settings)
    (tmp_path / ".env").write_text("AGENTCORE_MAX_TOOL_CALLS=9\n")
    (tmp_path / "rules.py").write_text("def check(text, caller):\n    return 'secret' not in text\n")
    (tmp_path / "test_project.py").write_text(dedent(AUTHORS_TESTS))
    assert "4 passed" in run_pytest("test_project.py", PYTHONSAFEPATH="1")
