import time

import httpx2 as httpx

from tests.doors.servers import headers


def call(client, method, **params):
    return client.post("/a2a", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).json()


def test_responses_and_tasks_expire_with_their_conversation(serve, monkeypatch):
    with httpx.Client(base_url=serve(retention_days=1).url, headers={**headers("ann"), "A2A-Version": "1.0"}) as client:
        response = "/v1/responses/" + client.post("/v1/responses", json={"input": "my vpn"}).json()["id"]
        message = {"role": "ROLE_USER", "messageId": "m", "parts": [{"text": "my vpn"}]}
        task = call(client, "SendMessage", message=message)["result"]["task"]["id"]

        def found():
            listed = call(client, "ListTasks")["result"].get("tasks")
            return [client.get(response).is_success, "result" in call(client, "GetTask", id=task), bool(listed)]

        assert found() == [True] * 3
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 2 * 86_400)
        assert found() == [False] * 3
