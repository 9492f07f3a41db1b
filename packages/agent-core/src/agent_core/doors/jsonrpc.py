"""A refusal in JSON-RPC's form, which A2A and MCP share."""

from starlette.responses import Response

from .bodies import json_response
from .refusals import Refusal

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


def refuse(refusal: Refusal) -> Response:
    code = _INVALID_REQUEST if refusal.status < 500 else _INTERNAL_ERROR
    error = {"code": code, "message": refusal.message, "data": {"code": refusal.code}}
    return json_response({"jsonrpc": "2.0", "id": None, "error": error}, refusal.status)
