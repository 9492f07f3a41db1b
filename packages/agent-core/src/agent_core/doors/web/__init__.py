"""The web chat, and the JSON API that it runs on."""

from ..door import Door

door = Door(
    open_routes=f"{__name__}.endpoints:open_routes",
    paths=(
        "/api/turns",
        "/api/assistant",
        "/api/conversations",
        "/api/conversations/{id:path}",
        "/api/approvals",
        "/api/approvals/{id}",
    ),
    public=("/", "/web-chat/{name}"),
)
