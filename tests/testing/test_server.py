import httpx2
import pytest
from openai import OpenAI

from agent_core.testing.script import Answer, Call, Item
from agent_core.testing.server import ModelServer

USER = {"role": "user", "content": "Hi"}
CHAT_CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"a": 1}'}}]}
CHAT_RESULT = {"role": "tool", "tool_call_id": "c", "content": "2"}
CALL = {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"a": 1}'}
RESULT = {"type": "function_call_output", "call_id": "c", "output": "2"}
ANSWER = Answer("Let me see.", [Call("f", {"long": "enough to be split"})], reasoning=True)


@pytest.fixture(scope="module")
def server():
    with ModelServer(lambda request: ANSWER) as server:
        yield server


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False) as http:
        yield http


@pytest.fixture
def post(server, http):
    def post(api, items, functions=(), **body):
        if functions:
            body["tools"] = [{"type": "function", **({"function": f} if api == "chat" else f)} for f in functions]
        path, field = ("chat/completions", "messages") if api == "chat" else ("responses", "input")
        return http.post(f"{server.url}/v1/{path}", json={"model": "m", field: items, **body})

    return post


def refusal(response):
    assert response.status_code == 400
    return response.json()["error"]["message"]


def test_both_apis_read_as_the_same_conversation(server, post):
    post("chat", [{"role": "system", "content": "Be brief."}, USER, CHAT_CALL, CHAT_RESULT], [{"name": "f"}])
    post("responses", [USER, CALL, RESULT], [{"name": "f"}], instructions="Be brief.")
    expected = [Item("user", "Hi"), Item("assistant", calls=[Call("f", {"a": 1})]), Item("tool", "2", call_id="c")]
    seen = [(request.api, request.instructions, request.messages, request.tools) for request in server.requests[-2:]]
    assert seen == [(api, "Be brief.", expected, ["f"]) for api in ("chat", "responses")]


def test_the_sdks_own_stream_readers_rebuild_the_answer(server, http):
    sdk = OpenAI(base_url=server.url, api_key="k", http_client=http, _strict_response_validation=True)
    with sdk.chat.completions.stream(model="m", messages=[USER]) as stream:
        message = stream.get_final_completion().choices[0].message
    with sdk.responses.stream(model="m", input="Hi") as stream:
        response = stream.get_final_response()
    assert message.content == response.output_text == "Let me see."
    assert message.tool_calls[0].function.arguments == response.output[2].arguments == '{"long": "enough to be split"}'


@pytest.mark.parametrize(("api", "call", "result"), [("chat", CHAT_CALL, CHAT_RESULT), ("responses", CALL, RESULT)])
def test_calls_and_results_must_pair(post, api, call, result):
    assert "No result follows" in refusal(post(api, [USER, call, USER]))
    assert "No tool call is waiting" in refusal(post(api, [USER, result]))
    assert "No tool call is waiting" in refusal(post(api, [USER, call, result, result]))
    assert "used twice" in refusal(post(api, [USER, call, result, call, result]))
    assert post(api, [USER, call, USER, result]).status_code == (400 if api == "chat" else 200)


def with_field(schema, **extra):
    return [{"name": "f", "parameters": {"type": "object", "properties": {"x": schema}}, **extra}]


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({"items": []}, "is empty"),
        ({"items": [{"role": "robot", "content": "Hi"}]}, "malformed"),
        ({"colour": "red"}, "Unknown parameter: 'colour'"),
        ({"functions": [{"name": "a.b"}]}, "does not match"),
        ({"functions": [{"name": "a" * 65}]}, "does not match"),
        ({"functions": [{"name": "f"}] * 2}, "used twice"),
        ({"functions": [{"name": f"f{number}"} for number in range(129)]}, "the most is 128"),
        ({"functions": [{"name": "f", "parameters": {"type": "string"}}]}, "top level"),
        ({"functions": with_field({"type": "array"})}, "no 'items'"),
        ({"functions": with_field({"type": "str"})}, "not a type"),
        ({"functions": with_field({"$ref": "#/$defs/Gone"})}, "not defined"),
        ({"functions": with_field({"type": "string"}, strict=True)}, "strict"),
    ],
)
def test_a_bad_request_is_refused_and_recorded(server, post, api, given, problem):
    assert problem in refusal(post(api, **{"items": [USER], **given}))
    assert problem in server.refusals[-1]


def test_reasoning_must_come_back_sealed_and_with_its_item(post):
    reasoning, message, _ = post("responses", "Hi", include=["reasoning.encrypted_content"]).json()["output"]
    unsealed = post("responses", "Hi").json()["output"][:2]
    assert post("responses", [USER, reasoning, message, USER]).status_code == 200
    assert "lacks the item that followed" in refusal(post("responses", [USER, reasoning, USER]))
    assert "lacks its reasoning" in refusal(post("responses", [USER, message, USER]))
    assert "not replayable" in refusal(post("responses", [USER, *unsealed, USER]))


@pytest.mark.parametrize(("script", "error"), [(lambda request: 1 / 0, ZeroDivisionError), (print, TypeError)])
def test_a_broken_script_fails_the_test(http, script, error):
    with pytest.raises(error, match=r"when asked .*Hi"), ModelServer(script) as server:
        http.post(f"{server.url}/responses", json={"model": "m", "input": "Hi"})
