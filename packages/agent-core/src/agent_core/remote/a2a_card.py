"""Fetches an agent's card, and holds it to a fixed policy before anything is sent to the agent."""

import json
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, cast

import httpx2
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard
from google.protobuf.json_format import MessageToDict, ParseError

from ..errors import did_you_mean
from ..models.endpoints import is_loopback
from ..services import RemoteAgent
from ..settings import Settings
from .access import explain_status, is_private
from .link import Unavailable

CARD_PATH = "/.well-known/agent-card.json"
LARGEST_CARD = 2**20


async def fetch_card(http: httpx2.AsyncClient, agent: RemoteAgent, headers: Mapping[str, str]) -> AgentCard:
    url = httpx2.URL(agent.url)
    if not is_private(url):
        raise Unavailable("its URL must be HTTPS, unless it is on this machine.")
    is_card = url.path.endswith(".json") or "/agentcard" in url.path.lower()
    for path in [url.path] if is_card else dict.fromkeys([url.path.rstrip("/") + CARD_PATH, CARD_PATH]):
        async with http.stream("GET", url.copy_with(path=path), headers=headers) as response:
            if response.status_code == 200:
                return await _read(response)
            if response.status_code in (401, 403) and not agent.private_card:
                raise Unavailable("its card is not public. To send credentials for it, set private_card.")
            if response.status_code not in (404, 405):
                raise Unavailable(explain_status(response.status_code))
    raise Unavailable(f"it has no card at {CARD_PATH}. Check its URL.")


def check_card(card: AgentCard, agent: RemoteAgent, settings: Settings) -> None:
    home = httpx2.URL(agent.url).host
    for text in [interface.url for interface in card.supported_interfaces] + [*_urls(MessageToDict(card))]:
        try:
            url = httpx2.URL(text)
        except httpx2.InvalidURL:
            raise Unavailable("its card holds a URL that is not valid.") from None
        host = url.host
        if not is_private(url) or url.userinfo:
            raise Unavailable(f"its card holds a URL that is not plain HTTPS, on {host[:100]!r}.")
        is_home = host == home or (is_loopback(host) and is_loopback(home))
        if not (is_home or any(fnmatchcase(host, pattern.lower()) for pattern in agent.allowed_hosts)):
            raise Unavailable(f"its card names the host {host[:100]!r}. If you trust it, add it to allowed_hosts.")
        if not settings.allows_host(str(url)):
            raise Unavailable(f"its card names {host[:100]!r}, which is not among the project's allowed_remote_hosts.")
    skills = [skill.id for skill in card.skills]
    if agent.skill and agent.skill not in skills:
        raise Unavailable(f"its card does not list the skill {agent.skill!r}.{did_you_mean(agent.skill, skills)}")


async def _read(response: httpx2.Response) -> AgentCard:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_CARD:
            raise Unavailable(f"its card has over {LARGEST_CARD:,} bytes.")
    try:
        return parse_agent_card(json.loads(body))
    except (ValueError, ParseError, RecursionError):
        raise Unavailable("what it serves as its card is not an A2A card.") from None


def _urls(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in cast(dict[str, Any], value).items():
            yield from [item] if isinstance(item, str) and key.lower().endswith("url") else _urls(item)
    elif isinstance(value, list):
        for item in cast(list[Any], value):
            yield from _urls(item)
