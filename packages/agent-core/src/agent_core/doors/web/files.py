"""Serves the page's files, under a policy that lets it run only those and reach only this server."""

import hashlib
from html import escape
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...settings import Settings

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types server-html"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "cache-control": "no-cache",
}
# Not from `mimetypes`, which on Windows can call a script plain text.
_TYPES = {"js": "text/javascript", "css": "text/css"}


def page_routes(settings: Settings) -> list[Route]:
    folder = files("agent_core.doors.web") / "page"
    index = (folder / "index.html").read_text("utf-8").replace("{name}", escape(settings.assistant_name))
    routes = [_route("/", index.encode(), "text/html")]
    for file in folder.iterdir():
        if media_type := _TYPES.get(file.name.rpartition(".")[2]):
            routes.append(_route(f"/web-chat/{file.name}", file.read_bytes(), media_type))
    return routes


def _route(path: str, body: bytes, media_type: str) -> Route:
    headers = {**_HEADERS, "etag": f'"{hashlib.sha256(body).hexdigest()[:16]}"'}

    async def send(request: Request) -> Response:
        if request.headers.get("if-none-match") == headers["etag"]:
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type=media_type)

    return Route(path, send)
