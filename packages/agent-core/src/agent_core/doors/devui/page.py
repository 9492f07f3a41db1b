"""Signs the browser in to DevUI, and keeps its page from reaching outside."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SIGN_IN = "/open"

_SIGN_IN_PAGE = """<!doctype html>
<title>DevUI</title>
<link rel="icon" href="data:,">
<script>
if (location.hash) localStorage.setItem("devui_auth_token", location.hash.slice(1));
localStorage.removeItem("devui_backend_url");
location.replace("/");
</script>
"""
_POLICY = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'"
_NO_PROXY = {"error": {"message": "OpenAI proxy mode would bypass the assistant. Switch it off in Settings."}}


class Page:
    def __init__(self, devui: ASGIApp) -> None:
        self._devui = devui

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = _POLICY
            await send(message)

        app = self._devui
        if scope["path"] == SIGN_IN:
            app = HTMLResponse(_SIGN_IN_PAGE)
        elif "x-proxy-backend" in Headers(scope=scope):
            app = JSONResponse(_NO_PROXY, 403)
        await app(scope, receive, with_policy)
