"""A2A, in versions 1.0 and 0.3."""

import base64
import secrets

import httpx2
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import Message, Part, Role, SendMessageRequest, Task, TaskState
from a2a.utils.errors import A2AError
from google.protobuf.json_format import MessageToDict, ParseDict

from tests.doors.clients import DoorClient, Said


def data_part(value):
    return ParseDict({"data": value}, Part())


def fold(events):
    """Make the task that a client holds after these events."""
    task = Task()
    for event in events:
        if event.HasField("task"):
            task.CopyFrom(event.task)
        elif event.HasField("status_update"):
            task.status.CopyFrom(event.status_update.status)
        else:
            update = event.artifact_update
            known = [artifact for artifact in task.artifacts if artifact.artifact_id == update.artifact.artifact_id]
            if update.append:
                known[0].parts.extend(update.artifact.parts)
            else:
                (known[0] if known else task.artifacts.add()).CopyFrom(update.artifact)
    return task


def text_of(task):
    return "".join(part.text for artifact in task.artifacts[-1:] for part in artifact.parts)


def status_data(task):
    return next((MessageToDict(part.data) for part in task.status.message.parts if part.HasField("data")), {})


class A2a(DoorClient):
    name = "a2a"
    version = "1.0"
    path = ""

    async def __aenter__(self):
        self.http = httpx2.AsyncClient(headers={"authorization": f"Bearer {self.key}"}, timeout=60)
        self._clients = {}
        return self

    async def __aexit__(self, *_):
        await self.http.aclose()

    async def client(self, stream=False, url=None):
        """The SDK's client, made from the card."""
        if (stream, url) not in self._clients:
            card = await A2ACardResolver(self.http, (url or self.url) + self.path).get_agent_card()
            [wanted] = [i for i in card.supported_interfaces if i.protocol_version == self.version]
            card.ClearField("supported_interfaces")
            card.supported_interfaces.append(wanted)
            factory = ClientFactory(ClientConfig(httpx_client=self.http, streaming=stream))
            self._clients[stream, url] = factory.create(card)
        return self._clients[stream, url]

    def request(self, *parts, id=None, task="", **configuration):
        parts = [Part(text=part) if isinstance(part, str) else part for part in parts]
        ids = {"message_id": id or secrets.token_hex(8), "context_id": self.conversation, "task_id": task}
        return SendMessageRequest(message=Message(role=Role.ROLE_USER, parts=parts, **ids), configuration=configuration)

    async def events(self, *parts, stream=False, url=None, **more):
        return [event async for event in (await self.client(stream, url)).send_message(self.request(*parts, **more))]

    async def send(self, *parts, **more):
        return fold(await self.events(*parts, **more))

    async def say(self, text, *, image=None, stream=False):
        files = [Part(raw=base64.b64decode(image.partition(",")[2]), media_type="image/png")] if image else []
        return await self._said(text, *files, stream=stream)

    async def decide(self, approval, approve=True, *, url=None):
        task, id = approval.split()
        return await self._said(data_part({"decisions": {id: approve}}), task=task, url=url)

    async def _said(self, *parts, **more):
        try:
            events = await self.events(*parts, **more)
        except A2AError as error:
            return Said(error=str(error), raw=f"{error} {error.data}")
        task, raw = fold(events), "".join(map(str, events))
        if error := status_data(task).get("error"):
            assert task.status.state == TaskState.TASK_STATE_FAILED
            return Said(error=f"{error['code']}: {error['message']}", raw=raw)
        approvals = [f"{task.id} {approval['id']}" for approval in status_data(task).get("approvals", [])]
        assert TaskState.Name(task.status.state).endswith("INPUT_REQUIRED" if approvals else "COMPLETED")
        return Said(text=text_of(task), approvals=approvals, raw=raw)


class OldA2a(A2a):
    name = "a2a-0.3"
    version = "0.3"


CLIENTS = [A2a, OldA2a]
