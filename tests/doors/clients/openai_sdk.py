"""Responses, by each of its two ids, and Chat Completions."""

import openai

from tests.doors.clients import DoorClient, Said


class OpenAIClient(DoorClient):
    async def __aenter__(self):
        # With the client's own retries left on, as users have them.
        self.client = openai.AsyncOpenAI(base_url=f"{self.url}/v1", api_key=self.key)
        return self

    async def __aexit__(self, *_):
        await self.client.close()


def failure(error):
    return Said(error=f"{error.code}: {error.message}", raw=str(error.body))


class ByConversation(OpenAIClient):
    name = "responses"

    def thread(self):
        return {"conversation": self.conversation}

    async def say(self, text, *, image=None, stream=False):
        parts = [{"type": "input_text", "text": text}, {"type": "input_image", "image_url": image}]
        return await self._create(self.client, [{"role": "user", "content": parts}] if image else text, stream)

    async def decide(self, approval, approve=True, *, url=None):
        client = self.client.with_options(base_url=f"{url or self.url}/v1")
        decision = {"type": "mcp_approval_response", "approval_request_id": approval, "approve": approve}
        return await self._create(client, [decision], False)

    async def _create(self, client, input, stream):
        try:
            answer = await client.responses.create(model="agent-core", input=input, stream=stream, **self.thread())
            events = [event async for event in answer] if stream else []
        except openai.APIError as error:
            return failure(error)
        response = events[-1].response if stream else answer
        raw = "".join(part.model_dump_json(warnings=False) for part in events or [response])
        if response.status != "completed":
            return Said(error=f"{response.error.code}: {response.error.message}", raw=raw)
        if stream:
            assert "".join(e.delta for e in events if e.type == "response.output_text.delta") == response.output_text
        self.last = response.id
        approvals = [item.id for item in response.output if item.type == "mcp_approval_request"]
        return Said(text=response.output_text, approvals=approvals, raw=raw)


class ByPreviousResponse(ByConversation):
    name = "responses-chained"
    last = None

    def thread(self):
        return {"previous_response_id": self.last}


class Chat(OpenAIClient):
    name = "chat"
    approvals = stored = False
    transcript = ()

    async def say(self, text, *, image=None, stream=False):
        parts = [{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": image}}]
        messages = [*self.transcript, {"role": "user", "content": parts if image else text}]
        try:
            answer = await self.client.chat.completions.create(model="agent-core", messages=messages, stream=stream)
            chunks = [chunk async for chunk in answer] if stream else []
        except openai.APIError as error:
            return failure(error)
        reply = (
            "".join(c.choices[0].delta.content or "" for c in chunks) if stream else answer.choices[0].message.content
        )
        self.transcript = [*messages, {"role": "assistant", "content": reply}]
        return Said(text=reply, raw="".join(part.model_dump_json() for part in chunks or [answer]))


CLIENTS = [ByConversation, ByPreviousResponse, Chat]
