"""A stand-in for a Foundry project's gateway, which refuses what Foundry's documentation says that it refuses."""

import json
import re
import secrets
import time

from azure.core.credentials import AccessToken
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from agent_core.doors.app import create_app
from tests.remote.hosting import Hosted

ENDPOINT = re.compile(r"/api/projects/p/agents/([\w-]+)/endpoint/protocols/openai(/.*)")


class Credential:
    async def get_token(self, scope, **_):
        return AccessToken(f"token for {scope}", int(time.time()) + 3600)

    async def close(self):
        pass


def refuse(status, code="refused"):
    return JSONResponse({"error": {"code": code, "message": "Traceback: secret"}}, status)


class Gateway(Hosted):
    """`billing` is our server, on `runtime`. `reader` is a prompt agent that asks before it searches."""

    def __init__(self, runtime):
        super().__init__()
        self.runtime = runtime
        self.project = f"{self.origin}/api/projects/p"
        self.url = f"{self.project}/agents/billing/endpoint/protocols/openai/responses?api-version=v1"
        self.may_delegate = True
        self.conversations, self.waiting, self.bodies = {}, {}, []

    def app(self):
        container = create_app(runtime=self.runtime)

        async def gateway(scope, receive, send):
            if scope["type"] != "http":
                return await container(scope, receive, send)
            request = Request(scope, receive)
            body = await request.body()
            answer = self.answer(request, json.loads(body or "{}"))
            if isinstance(answer, Response):
                return await answer(scope, receive, send)
            unread = [{"type": "http.request", "body": body}]

            async def replay():
                return unread.pop() if unread else await receive()

            headers = [(name.encode(), value.encode()) for name, value in answer.items()]
            await container({**scope, "path": "/responses", "headers": headers}, replay, send)

        return gateway

    def answer(self, request, body):
        """Return a response, or the headers with which the container is called."""
        found, user = ENDPOINT.fullmatch(request.url.path), request.headers.get("x-ms-user-identity")
        if request.headers.get("authorization") != "Bearer token for https://ai.azure.com/.default":
            return refuse(401)
        if not found or found[1] not in ("billing", "reader"):
            return refuse(404)
        if user is not None and not self.may_delegate:
            return refuse(403)
        if request.query_params.get("api-version") != "v1" or not re.fullmatch(r"[A-Za-z0-9._:@-]{1,256}", user or "-"):
            return refuse(400)
        owner = (found[1], user)
        if (request.method, found[2]) == ("POST", "/conversations"):
            self.conversations[id := f"conv_{secrets.token_hex(25)}"] = owner
            return JSONResponse({"id": id, "object": "conversation"})
        id = found[2].removeprefix("/conversations/") if request.method == "DELETE" else body.get("conversation")
        if self.conversations.get(id) != owner:
            return refuse(404)
        if request.method == "DELETE":
            return JSONResponse({"deleted": bool(self.conversations.pop(id))})
        self.bodies.append(body)
        if found[1] == "reader":
            return self.read(id, body["input"])
        return {
            "content-type": "application/json",
            "x-agent-user-id": f"key-{user}",
            "x-agent-response-id": f"caresp_{secrets.token_hex(25)}",
        }

    def read(self, conversation, items):
        decided = {item["approval_request_id"]: item["approve"] for item in items if "approve" in item}
        if decided.keys() != self.waiting.get(conversation, set()):
            return refuse(400, "missing_approval")
        self.waiting.pop(conversation, None)
        said = [item["content"][0]["text"] for item in items if item["type"] == "message"]
        text = f"read {said[0]}" if said else f"searched: {all(decided.values())}"
        output = [{"type": "message", "id": "m", "content": [{"type": "output_text", "text": text}]}]
        if said == ["search"]:
            self.waiting[conversation] = {id := f"mcpr_{secrets.token_hex(4)}"}
            output = [{"type": "mcp_approval_request", "id": id, "name": "search", "arguments": '{"q": "x"}'}]
        event = {"type": "response.completed", "response": {"output": output}}
        if said == ["fail"]:
            event = {"type": "response.failed", "response": {"error": {"code": "tool_error", "message": "secret"}}}
        return Response("" if said == ["cut"] else f"data: {json.dumps(event)}\n\n", media_type="text/event-stream")
