"""The specialist as other services meet it, over MCP."""

import pytest

from agent_core.testing.script import Answer, Call


@pytest.fixture(scope="module")
def served(serve):
    return serve()


def test_another_service_searches_over_mcp_with_its_callers_preferences(served):
    served.model.calls("remember_preferences", budget=100).says("Noted.")
    assert served.say("ann", "Remember that my budget is 100").structured_content["text"] == "Noted."
    for user, sees_the_dear_one in (("ann", False), ("bob", True)):
        served.model.calls("search_products", query="rain jackets").says("Here they are.")
        assert served.say(user, "Show me rain jackets").structured_content["specialist"] == "catalogue"
        found = served.model.requests[-1].messages[-1].text
        assert ("Drizzle Anorak" in found, "Squall Shell" in found) == (True, sees_the_dear_one)


def test_guardrails_hold_over_mcp(served):
    served.model.says("Have 50% off.")
    result = served.say("bob", "Any deals?")
    assert result.is_error
    assert result.content[0].text.startswith("blocked")


def test_model_tool_and_memory_time_are_in_one_trace_with_no_content(served):
    served.model.then(Answer(calls=[Call("search_products", {"query": "sandals"})], delay=0.2)).says("The Ford Sandal.")
    spans = served.trace_of(served.say("bob", "Any sandals?"))

    def seconds(name):
        return sum(span.end_time_unix_nano - span.start_time_unix_nano for span in spans if span.name == name) / 1e9

    assert 0.2 <= seconds("chat small") < seconds("turn")
    assert 0 < seconds("execute_tool search_products") < seconds("turn")
    assert 0 < seconds("memory") < seconds("turn")
    (tool,) = (span for span in spans if span.name == "execute_tool search_products")
    assert any(span.name == "memory" and span.parent_span_id == tool.span_id for span in spans)
    assert "sandal" not in str(spans).lower()
