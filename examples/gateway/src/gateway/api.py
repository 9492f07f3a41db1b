"""`POST /api/query`. A step that fails raises `Refusal`, so no part of an answer leaves without the rest."""

import json

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_core import Refusal, Service, Turn

from .editor import Sentence


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: Sentence
    conversation_id: Sentence | None = None


async def query(request: Request) -> JSONResponse:
    try:
        asked = Query.model_validate_json(await request.body())
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal("bad_request", f"{next(iter(problem['loc']), 'The body')}: {problem['msg']}.") from None

    service, caller = Service.of(request), request.user
    card = await service.card("consultant")
    answer = await service.answer(
        Turn(caller=caller, agent="consultant", text=asked.question, conversation=asked.conversation_id)
    )
    material = json.dumps({"question": asked.question, "answer": answer.text}, ensure_ascii=False)
    report = await service.answer(Turn(caller=caller, agent="editor", text=material, persist=False))
    return JSONResponse(
        {
            **report.value,
            "conversation_id": answer.conversation,
            "raw_answer": answer.text,
            "specialist": {field: card.get(field) for field in ("name", "description", "version")},
        }
    )


routes = [Route("/api/query", query, methods=["POST"])]
