"""Both roles as processes. Where the specialist must misbehave, a small server on loopback stands in for it."""

import json
import subprocess
import sys
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import copy

import httpx2
import pytest

from agent_core.testing.processes import environment, up
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer

PROJECT = Path(__file__).parents[1]
ROLE = tomllib.loads((PROJECT / "processes.toml").read_text())["gateway"]["env"]
AGENT_CORE = [sys.executable, "-m", "agent_core"]
REPORT = {"summary": "Retry thrice.", "findings": ["Retries multiply."], "actions": ["Add keys."], "confidence": "high"}
RETRIES = "How should we retry a failed call?"


def respond(request):
    last, first = request.messages[-1], request.messages[0].text
    if "response_format" in request.body:
        return json.dumps(REPORT | {"confidence": "certain"} if "garble" in first else REPORT)
    if last.role == "tool":
        return last.text
    return "" if "say nothing" in last.text else Answer(calls=[Call("file_search", {"query": last.text})])


@pytest.fixture(scope="module")
def model():
    with ModelServer(respond) as model:
        yield model


@pytest.fixture(scope="module")
def urls(model, tmp_path_factory):
    with up(PROJECT, tmp_path_factory.mktemp("roles"), model, AGENTCORE_API_KEYS="ann:a,bob:b") as urls:
        yield urls


def ask(url, question, key="a", **fields):
    body = {"question": question, **fields}
    return httpx2.post(f"{url}/api/query", json=body, headers={"api-key": key}, timeout=60)


def refusal(response):
    assert list(response.json()) == ["error"]
    return response.status_code, response.json()["error"]["code"]


def test_an_answer_has_the_report_the_raw_answer_and_who_gave_it(urls):
    answer = ask(urls["gateway"], RETRIES, conversation_id="c1").json()
    assert answer.items() >= {**REPORT, "conversation_id": "c1"}.items()
    assert "[integration.md > Integration > Retries]" in answer["raw_answer"]
    assert answer["specialist"]["name"] == "architect"


def test_a_conversation_goes_on_for_its_own_caller_alone(urls, model):
    ask(urls["gateway"], "Where does project Heron keep secrets?", conversation_id="c2")
    for key, remembers in [("a", True), ("b", False)]:
        before = len(model.requests)
        assert ask(urls["gateway"], "And caching?", key, conversation_id="c2").status_code == 200
        assert ("Heron" in str(model.requests[before].messages)) == remembers


def test_both_roles_need_their_own_key(urls):
    assert refusal(ask(urls["gateway"], RETRIES, "wrong")) == (401, "unauthorized")
    assert httpx2.post(f"{urls['specialist']}/a2a", json={}, headers={"api-key": "a"}).status_code == 401


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (" ", (400, "bad_request")),
        (7, (400, "bad_request")),
        pytest.param("x" * 8_001, (400, "input_too_long"), id="long"),
        ("say nothing", (502, "remote_error")),
        ("garble the report on retries", (502, "invalid_output")),
    ],
)
def test_a_step_that_fails_gives_only_an_error(urls, question, expected):
    assert refusal(ask(urls["gateway"], question)) == expected


class Impostor(BaseHTTPRequestHandler):
    """Serves `server.card`, and answers every message with a blank."""

    def do_GET(self):
        self.reply(self.server.card)

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        message = {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": " "}]}
        self.reply({"jsonrpc": "2.0", "id": asked["id"], "result": {"message": message}})

    def reply(self, value):
        self.server.seen.append((self.command, self.headers["authorization"]))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@contextmanager
def gateway(folder, model, **variables):
    copy(PROJECT / "agent-core.toml", folder)
    command, variables = [*AGENT_CORE, "serve", "--port", "0"], environment(model, **ROLE | variables)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=variables, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_bad_card_gets_no_question_or_key_and_a_blank_answer_no_report(model, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Impostor) as impostor:
        threading.Thread(target=impostor.serve_forever, daemon=True).start()
        there, impostor.seen = f"http://127.0.0.1:{impostor.server_port}", []
        interface = {"url": there, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        card = {"name": "architect", "supportedInterfaces": [interface], "skills": [{"id": "architect"}]}
        with gateway(tmp_path, model, SPECIALIST_URL=there) as process:
            url = next(line for line in process.stdout if line.startswith("Serving on")).split()[-1]

            def problem_with(card):
                impostor.card = card
                # After a failure the gateway pauses before it reads the card again.
                while True:
                    seen, response = len(impostor.seen), ask(url, RETRIES)
                    if len(impostor.seen) > seen:
                        return response

            for bad, reason in [
                (card | {"skills": [{"id": "chef"}]}, "does not list the skill"),
                (card | {"documentationUrl": "https://elsewhere.invalid"}, "names the host"),
            ]:
                response = problem_with(bad)
                assert refusal(response) == (503, "unavailable") and reason in response.text
            assert set(impostor.seen) == {("GET", None)}
            assert refusal(problem_with(card)) == (502, "empty_response")
        impostor.shutdown()


@pytest.mark.parametrize(
    ("variables", "reason"),
    [
        ({"SPECIALIST_URL": "http://127.0.0.1:1", "SPECIALIST_KEY": ""}, "needs SPECIALIST_KEY"),
        ({"SPECIALIST_URL": "http://specialist.invalid"}, "must be HTTPS"),
    ],
)
def test_bad_settings_stop_start_up(model, tmp_path, variables, reason):
    with gateway(tmp_path, model, **variables) as process:
        assert process.wait(60) == 1 and reason in process.stdout.read()


def test_the_evaluation_cases_are_routed_with_no_model(model, tmp_path):
    copy(PROJECT / "agent-core.toml", tmp_path)
    command = ["eval", str(PROJECT / "evals/cases.yaml"), "--matcher-only", "--min-accuracy", "1"]
    subprocess.run([*AGENT_CORE, *command], cwd=tmp_path, env=environment(model), check=True)
