import httpx2 as httpx
from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_core import Turn
from agent_core.doors.service import Service
from tests.doors.servers import headers


async def query(request):
    done = await Service.of(request).answer(Turn(caller=request.user, text=(await request.json())["text"]))
    return JSONResponse({"user": request.user.user_id, "agent": done.agent, "text": done.text})


QUERY = Route("/api/query", query, methods=["POST"])


def test_the_command_serves_and_comes_back_on_its_port(server):
    server.restart()
    assert httpx.get(f"{server.url}/readiness").json() == {"status": "ready"}


def test_a_route_of_the_project_gets_the_same_authentication(serve):
    url = f"{serve(routes=[QUERY]).url}/api/query"
    assert httpx.post(url, json={"text": "invoice 7?"}).status_code == 401
    answer = httpx.post(url, json={"text": "invoice 7?"}, headers=headers("bob")).json()
    assert answer == {"user": "bob", "agent": "billing", "text": "billing says: invoice 7: 120 EUR"}
