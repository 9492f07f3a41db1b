import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_core import AgentConfig, AgentCoreError

HEAD = "name: rooms\ndescription: Finds rooms.\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "agent.yaml").write_bytes(text.encode(encoding))
        return AgentConfig.from_yaml(tmp_path / "agent.yaml")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEAD + "file_search_enabled: true\nmax_output_tokens: 50\n").replace("\n", "\r\n"),
        "---\nName: rooms\nDESCRIPTION: Finds rooms.  # short\nFile-Search-Enabled: Yes\nMax output tokens: '50'",
        HEAD + "file_search_enabled: on\nmax_output_tokens: 50\nexamples:\ntools:\n  -\nmodel: null\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    clean = AgentConfig(name="rooms", description="Finds rooms.", file_search_enabled=True, max_output_tokens=50)
    assert read(text).model_dump_json() == clean.model_dump_json()


def test_examples_stay_as_they_were_typed(read):
    typed = [
        "yes",
        "No",
        "404",
        "1.10",
        "12:30",
        "2027-01-02",
        "null",
        "error: disk full",
        "é: 5 €",
        "[urgent]",
        "why:",
    ]
    assert read(HEAD + "examples:\n" + "".join(f"  - {text}  # one\n" for text in typed)).examples == typed


@settings(derandomize=True, max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.text("ab1 :#-'\"[{é\n", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_whatever_a_yaml_library_writes_is_read_back(read, examples):
    assert read(HEAD + yaml.safe_dump({"examples": examples}, allow_unicode=True)).examples == examples


def test_a_server_keeps_its_text_and_a_hosted_tool_its_types(read):
    tools = """tools:
      - &first {MCP: {Name: files, command: run, args: [--version, 1.10], env: {Debug: true}, approval: no}}
      - mcp: plans:http://localhost/mcp
      - {type: file_search, max_num_results: 3}
    """
    files, plans, hosted = read(HEAD + tools).tools
    assert (files.args, files.env, files.approval) == (["--version", "1.10"], {"Debug": "true"}, False)
    assert (plans.url, hosted) == ("http://localhost/mcp", {"type": "file_search", "max_num_results": 3})


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("examples: [a]\nExamples: [b]", 4, "'examples' is given twice"),
        ("examples:\n\t- a", 4, "not tabs"),
        ("instructions: Be brief: very", 3, "in quotes"),
        ("examples:\n  - where is order #12", 4, "drops the text"),
        ("examples:\n  - !help me", 4, "for a tag"),
        ("examples:\n  - text: hello\n    agent: rooms", 4, "one message"),
        ("model:\xa0fast\nhistory: own", 4, "starts on line 3"),
        ("```", 3, "Markdown"),
        ("examples: a room", 3, "takes a list"),
        ('knowledge: "C:\\temp"', 3, "single quotes"),
        ("model: fast\nexmaples: []", 4, "Did you mean 'examples'?"),
        ("tools:\n  - mcp:http://localhost", 3, "mcp:<name>:<url>"),
    ],
)
def test_a_mistake_is_named_at_its_line(read, text, line, says):
    with pytest.raises(AgentCoreError) as caught:
        read(HEAD + text)
    assert f"agent.yaml:{line}: " in str(caught.value) and says in str(caught.value)


def test_an_empty_or_utf16_file_is_named(read):
    with pytest.raises(AgentCoreError, match="lists no fields"):
        read("")
    with pytest.raises(AgentCoreError, match="not UTF-8"):
        read(HEAD, "utf-16")
