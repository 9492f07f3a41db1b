"""The web chat's JSON API, which has no client but HTTP."""

import json

import httpx2

from tests.doors.clients import DoorClient, Said


def events_of(response):
    return [json.loads(line[5:]) for line in response.text.split("\n") if line.startswith("data:")]


class Web(DoorClient):
    name = "web"

    async def __aenter__(self):
        self.http = httpx2.AsyncClient(headers={"authorization": f"Bearer {self.key}"}, timeout=120)
        return self

    async def __aexit__(self, *_):
        await self.http.aclose()

    async def say(self, text, *, image=None, stream=False):
        attachments = [{"uri": image, "media_type": "image/png"}] if image else []
        return await self._run(self.url, text=text, attachments=attachments, stream=stream)

    async def decide(self, approval, approve=True, *, url=None):
        return await self._run(url or self.url, decisions={approval: approve}, stream=False)

    async def _run(self, url, **asked):
        response = await self.http.post(f"{url}/api/turns", json={"conversation": self.conversation, **asked})
        if response.is_error:
            events = [response.json()["error"]]
        else:
            events = events_of(response) if asked["stream"] else [response.json()]
        last = events[-1]
        if "code" in last:
            return Said(error=f"{last['code']}: {last['message']}", raw=response.text)
        if asked["stream"]:
            assert "".join(event["delta"] for event in events if event["type"] == "text") == last["text"]
        return Said(text=last["text"], approvals=last["pending"], raw=response.text)


CLIENTS = [Web]
