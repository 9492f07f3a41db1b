"""Records a real model's HTTP traffic, and replays it with no key or settings."""

import difflib
import json
import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest
from azure.core.credentials import AccessToken
from pydantic import SecretStr

from ..models.endpoints import endpoint_of, provider_of
from ..settings import Settings
from ..settings.models import ModelSettings

__tracebackhide__ = True

MATCHER = "agent_core_body"
HOST = "model.invalid"
PROJECT = "/api/projects/project"
AGAIN = "run pytest with --record-mode=rewrite and a model configured"

_API = re.compile(r"/(chat/completions|responses)$")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 8
_CALL_ID = re.compile(r'"(id|call_id|tool_call_id)": "[^"]*"')
_MOMENT = re.compile(r"(\b[A-Z][a-z]+day,? )?\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:\d\d)?)?")


def same_body(first: Any, second: Any) -> bool:
    return _comparable(first.body) == _comparable(second.body)


def _comparable(body: str | bytes) -> str:
    """Leave out what differs between two runs of one test: the deployment, ids and the date."""
    text = json.dumps({**json.loads(body), "model": ""}, indent=1, sort_keys=True, ensure_ascii=False)
    return _MOMENT.sub("DATE", _CALL_ID.sub(r'"\1": ""', text))


class Recording:
    """One test's cassette. Only a model's requests are kept: a sign-in or a tool's own traffic passes by."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._cassette: Any = None
        self._live: Settings | None = None
        self._hidden: dict[str, str] = {}
        self._unanswered: Any = None

    @cached_property
    def options(self) -> dict[str, Any]:
        """For the `vcr` mark."""
        return {
            "match_on": [MATCHER],
            "decode_compressed_response": True,
            "before_record_request": self._clean_request,
            "before_record_response": self._clean_response,
        }

    def start(self, cassette: Any) -> None:
        """Read the developer's settings if the model is to be called. Call this before they are hidden."""
        self._cassette, self._unanswered = cassette, None
        if cassette is not None and cassette.write_protected:
            return
        self._live = live = Settings.load(self._project)
        if provider_of(live) == "embedded":
            pytest.fail("Recording needs a model at a URL. Set its endpoint and AGENTCORE_MODEL, as for `chat`.")
        secrets = [value.get_secret_value() for _, value in live if isinstance(value, SecretStr)]
        secrets += [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
        self._hidden = {secret: "REMOVED" for secret in secrets if len(secret) >= _SHORTEST_SECRET}
        self._hidden[urlsplit(endpoint_of(live).url).netloc] = HOST

    def model_settings(self) -> tuple[dict[str, Any], Any]:
        """Return the settings that reach the model, and a credential if they need one."""
        if self._live:
            return {name: getattr(self._live, name) for name in ModelSettings.model_fields if name != "encoder"}, None
        if not self._cassette.requests:
            pytest.fail(f"This test has no recording yet. To make one, {AGAIN}.")
        first = self._cassette.requests[0]
        settings = {"model": json.loads(first.body)["model"], "model_retries": 0}
        if first.path.endswith("completions"):
            return {**settings, "openai_base_url": f"https://{HOST}/v1"}, None
        endpoint = "foundry_project_endpoint" if PROJECT in first.path else "azure_openai_endpoint"
        return {**settings, endpoint: first.uri}, _NoCredential()

    def take_faults(self) -> list[str]:
        request, self._unanswered, cassette = self._unanswered, None, self._cassette
        if self._live or request is None:
            return []
        waiting = [recorded for place, recorded in enumerate(cassette.requests) if not cassette.play_counts[place]]
        fault = f"the model was sent a request that the recording lacks. If the change is meant, {AGAIN}."
        if not waiting:
            return [f"{fault} Every recorded request has been used."]
        old, new = (_comparable(each.body).splitlines() for each in (waiting[0], request))
        changes = [line[:400] for line in difflib.unified_diff(old, new, "recorded", "sent", n=1, lineterm="")]
        return ["\n".join([fault, *changes[:40]])]

    def _clean_request(self, request: Any) -> Any:
        api = _API.search(request.path)
        if not api or request.method != "POST":
            return None
        root = "/v1" if api[1] != "responses" else PROJECT * ("/api/projects/" in request.path) + "/openai/v1"
        clean = type(request)("POST", f"https://{HOST}{root}{api[0]}", self._hide(request.body), {})
        if cassette := self._cassette:
            unplayed = (r for place, r in enumerate(cassette.requests) if not cassette.play_counts[place])
            self._unanswered = None if any(same_body(clean, recorded) for recorded in unplayed) else clean
        return clean

    def _clean_response(self, response: dict[str, Any]) -> dict[str, Any] | None:
        # A refused key or a rate limit is no answer to replay.
        if response["status"]["code"] >= 400:
            return None
        headers = {name: value for name, value in response["headers"].items() if name.lower() == "content-type"}
        return {**response, "headers": headers, "body": {"string": self._hide(response["body"]["string"])}}

    def _hide(self, body: str | bytes) -> bytes:
        text = body if isinstance(body, str) else body.decode()
        for secret, stand_in in self._hidden.items():
            text = text.replace(secret, stand_in)
        return text.encode()


class _NoCredential:
    async def get_token(self, *_: object, **__: object) -> AccessToken:
        return AccessToken("replayed", int(time.time()) + 3600)
