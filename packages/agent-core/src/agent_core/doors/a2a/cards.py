"""Agent cards. Anyone may read them, so they hold names and descriptions, and no examples, tools or models."""

from functools import lru_cache

import msgspec
from a2a.compat.v0_3.conversions import to_compat_agent_card
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    APIKeySecurityScheme,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from google.protobuf.json_format import MessageToDict
from starlette.requests import Request
from starlette.responses import Response

from ...models.endpoints import is_loopback
from ...settings import Settings
from ...stores.base import digest
from ..callers import is_open
from ..refusals import Refusal
from ..service import Service
from .messages import Address


class Cards:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._encoded = lru_cache(maxsize=512)(self._encode)

    async def serve(self, request: Request) -> Response:
        body, etag = self._encoded(Address.of(request), self._base_url(request))
        headers = {"etag": etag, "cache-control": "max-age=300"}
        if request.headers.get("if-none-match") == etag:
            return Response(status_code=304, headers=headers)
        return Response(body, headers=headers, media_type="application/json")

    def _base_url(self, request: Request) -> str:
        """Clients send their keys to the URL in the card, so a Host header counts only if it names this machine."""
        host, (listening, _) = request.url.hostname or "", request.scope.get("server") or (None, None)
        if not (self._service.settings.public_url or is_loopback(host) or host == listening):
            message = "The server does not know its own address, which its card needs. Set AGENTCORE_PUBLIC_URL."
            raise Refusal("bad_config", message)
        return self._service.url(request)

    def _encode(self, address: Address, base_url: str) -> tuple[bytes, str]:
        settings, registry = self._service.settings, self._service.runtime.registry
        configs = [specialist.config for specialist in ([registry[address.agent]] if address.agent else registry)]
        url = f"{base_url}/a2a/{address.endpoint}".rstrip("/")
        schemes = _schemes(settings)
        card = AgentCard(
            name=address.agent or settings.assistant_name,
            description=configs[0].description if address.agent else settings.assistant_description,
            version="1",
            supported_interfaces=[
                AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version=version)
                for version in ("1.0", "0.3")
            ],
            capabilities=AgentCapabilities(streaming=True, push_notifications=False),
            security_schemes=schemes,
            security_requirements=[SecurityRequirement(schemes={name: StringList()}) for name in schemes],
            default_input_modes=["text/plain", "application/json", "application/pdf", "image/*"],
            default_output_modes=["text/plain", "application/json"],
            skills=[AgentSkill(id=c.name, name=c.name, description=c.description, tags=[c.name]) for c in configs],
        )
        # One document serves both versions, each of which ignores the other's fields.
        old, new = to_compat_agent_card(card).model_dump(mode="json", exclude_none=True), MessageToDict(card)
        for name in schemes:
            new["securitySchemes"][name] |= old["securitySchemes"][name]
        body = msgspec.json.encode(old | new, order="sorted")
        return body, f'"{digest(body.decode())}"'


def _schemes(settings: Settings) -> dict[str, SecurityScheme]:
    """Any one of these lets a caller in."""
    if is_open(settings):
        return {}
    keys = bool(settings.api_keys) and not settings.foundry_hosting_environment
    tokens = bool(settings.entra_tenant or settings.foundry_hosting_environment)
    what = " or ".join(["an API key"] * keys + ["a Microsoft Entra access token"] * tokens)
    bearer = HTTPAuthSecurityScheme(scheme="Bearer", description=f"Send {what}.")
    schemes = {"bearer": SecurityScheme(http_auth_security_scheme=bearer)}
    if keys:
        header = APIKeySecurityScheme(location="header", name=settings.api_key_header)
        schemes["apiKey"] = SecurityScheme(api_key_security_scheme=header)
    return schemes
