import asyncio
import json
import socket

import httpx2 as httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core.doors.limits import MOST_CONTAINERS, check_nesting
from agent_core.doors.refusals import Refusal
from agent_core.testing.script import Answer
from tests.cast.model import play
from tests.doors.servers import KEYS, headers, until

BODIES = {
    "/v1/responses": {"input": "hi", "model": "billing", "conversation": "c"},
    "/v1/chat/completions": {"messages": [{"role": "user", "content": "hi"}], "model": "billing"},
}
both_protocols = pytest.mark.parametrize("path", BODIES)


def post(server, path, user="ann", **body):
    return httpx.post(server.url + path, headers=headers(user), **(body or {"json": BODIES[path]}))


def begin(server, path, body, user="ann", length=None):
    """Send a request, and return its socket unread."""
    content = json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nhost: x\r\napi-key: {KEYS[user]}\r\ncontent-length: {length or len(content)}"
    connection = socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=30)
    connection.sendall(f"{head}\r\n\r\n{content}".encode())
    return connection


def fault(answer):
    return answer.status_code, answer.json()["error"]["type"], answer.json()["error"]["message"].partition("(")[2]


@both_protocols
def test_a_large_or_deep_body_is_refused_in_the_protocols_form(serve, model, path):
    server = serve(max_body_bytes=1000)
    large = (413, "invalid_request_error", "max_body_bytes).")
    assert fault(post(server, path, content=b" " * 1001)) == large
    assert fault(post(server, path, content=iter([b" " * 600] * 2))) == large
    assert fault(post(server, path, content=b"[" * 65)) == (400, "invalid_request_error", "max_body_depth).")
    with begin(server, path, {}, length=10**9) as promised:
        assert promised.recv(12) == b"HTTP/1.1 413"
    assert not model.requests
    assert post(server, path).status_code == 200


TRICKY = st.text('[]{}"\\a', max_size=6)
VALUES = st.recursive(TRICKY, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY, inner, max_size=3))


def depth(value):
    if isinstance(value, str):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(VALUES)
def test_nesting_is_measured_exactly_whatever_the_strings_hold(value):
    body = json.dumps([value]).encode()
    check_nesting(body, depth([value]))
    with pytest.raises(Refusal):
        check_nesting(body, depth(value))


def test_a_flood_of_empty_arrays_is_refused():
    with pytest.raises(Refusal, match="arrays and objects"):
        check_nesting(json.dumps([[]] * MOST_CONTAINERS).encode(), 64)


@both_protocols
def test_one_callers_rate_does_not_limit_another(serve, path):
    server = serve(requests_per_minute=2)
    *allowed, refused = (post(server, path) for _ in range(3))
    assert [answer.status_code for answer in allowed] == [200, 200]
    assert fault(refused)[:2] == (429, "rate_limit_error")
    assert 0 < int(refused.headers["retry-after"]) <= 30
    assert post(server, path, "bob").status_code == 200
    renamed = httpx.post(server.url + path, headers=headers() | {"x-agentcore-user": "new"}, json=BODIES[path])
    assert renamed.status_code == 429


@both_protocols
def test_turns_in_flight_are_limited_for_each_caller_and_for_all(serve, model, path):
    server = serve(max_caller_turns=2, max_server_turns=3)
    model.respond = lambda request: Answer("never", delay=60)
    bodies = [{**BODIES[path], "conversation": name} for name in "abc"]
    with begin(server, path, bodies[0]), begin(server, path, bodies[1]):
        until(lambda: len(model.requests) == 2)
        refused = post(server, path, json={**bodies[2], "stream": True})
        assert (refused.status_code, "max_caller_turns" in refused.text) == (429, True)
        with begin(server, path, bodies[0], "bob"):
            until(lambda: len(model.requests) == 3)
            assert "max_server_turns" in post(server, path, "bob").text
    model.respond = play
    until(lambda: post(server, path).status_code == 200)


@both_protocols
@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_keeps_no_task_and_no_lease(serve, model, path, stream):
    async def tasks():
        return len(asyncio.all_tasks())

    server = serve(queue_seconds=0.05)
    post(server, path)
    idle = server.call(tasks())
    model.respond = lambda request: Answer("never", delay=60)
    with begin(server, path, {**BODIES[path], "stream": stream}):
        until(lambda: len(model.requests) == 2)
        assert server.call(tasks()) > idle
    until(lambda: server.call(tasks()) <= idle)
    model.respond = play
    assert post(serve(queue_seconds=0.05), path).status_code == 200
