"""The two requests that the store makes, a batch and a query, with their retries and their errors."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any, NamedTuple, TypeVar

from azure.core.exceptions import AzureError, ClientAuthenticationError
from azure.core.pipeline.policies import AsyncHTTPPolicy
from azure.cosmos import PartitionKey
from azure.cosmos.aio import ContainerProxy, CosmosClient
from azure.cosmos.documents import ConnectionPolicy
from azure.cosmos.exceptions import CosmosBatchOperationError, CosmosResourceExistsError, CosmosResourceNotFoundError
from cachetools import TTLCache

from ...errors import StoreError
from ...models.credentials import create_credential
from ...settings import Settings
from ..addresses import is_local_url
from ..base import Key
from . import schema

T = TypeVar("T")
Item = dict[str, Any]

_ATTEMPTS = 6
_DEADLINE_SECONDS = 60
_PASSING = (None, 408, 410, 429, 449, 500, 502, 503, 504)
_SESSION = "x-ms-session-token"


class Step(NamedTuple):
    """One operation of a batch."""

    verb: str
    id: str
    fields: Item | None = None
    etag: str | None = None


class Refused(Exception):
    """A step found its item missing, present or changed, and the batch was rolled back."""

    def __init__(self, index: int) -> None:
        self.index = index


class Connection:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._container: ContainerProxy | None = None
        self._connecting = asyncio.Lock()
        self._owned = AsyncExitStack()
        self._sessions = TTLCache[Key, str](10_000, ttl=5)

    async def batch(self, key: Key, steps: Sequence[Step]) -> list[Item]:
        """Run the steps as one transaction, and return their items. It may be sent, and so applied, more than once.

        A batch runs on the partition's primary replica, so even one that only reads sees every finished write.
        """

        async def send(container: ContainerProxy) -> list[Item]:
            # Built for each attempt, since the SDK takes the conditions out of what it is given.
            operations = [_operation(key, step) for step in steps]
            try:
                results = await container.execute_item_batch(operations, list(key))
            except CosmosBatchOperationError as error:
                failure: Any = error
                if failure.status_code not in (404, 409, 412):
                    raise
                self._note_session(key, failure.headers)
                raise Refused(failure.error_index) from None
            self._note_session(key, results.get_response_headers())
            return [result.get("resourceBody") or {} for result in results]

        return await self._request(send)

    async def query(self, text: str, values: Item, within: Sequence[str], *, as_of: Key | None) -> list[list[Item]]:
        """Return the pages of a query under a key or a prefix of one. They hold all that `as_of`'s last batch saw."""
        if as_of and as_of not in self._sessions:
            await self.catch_up(as_of)
        options: Item = {"partition_key": list(within)} if within else {}
        if as_of and (session := self._sessions.get(as_of)):
            options["session_token"] = session
        parameters: list[Item] = [{"name": f"@{name}", "value": value} for name, value in values.items()]

        async def send(container: ContainerProxy) -> list[list[Item]]:
            found = container.query_items(text, parameters=parameters, max_item_count=1000, **options)
            return [[item async for item in page] async for page in found.by_page()]

        return await self._request(send)

    async def catch_up(self, key: Key) -> None:
        """Learn how far the primary replica has come."""
        try:
            await self.batch(key, [Step("read", "~nothing")])
        except Refused:
            return

    async def close(self) -> None:
        self._container = None
        await self._owned.aclose()

    def _note_session(self, key: Key, headers: Any) -> None:
        # The SDK does not do this for batches. Replies may overtake each other, so the furthest token stays.
        if session := headers.get(_SESSION):
            self._sessions[key] = max(session, self._sessions.get(key, session), key=_position)

    async def _request(self, send: Callable[[ContainerProxy], Awaitable[T]]) -> T:
        attempt = 0
        try:
            async with asyncio.timeout(_DEADLINE_SECONDS):
                while True:
                    try:
                        return await send(self._container or await self._connect())
                    except AzureError as error:
                        attempt += 1
                        passing = getattr(error, "status_code", None) in _PASSING
                        if attempt == _ATTEMPTS or not passing or isinstance(error, ClientAuthenticationError):
                            raise StoreError(self._explain(error)) from None
                        headers: Any = getattr(error, "headers", None) or {}
                        asked = float(headers.get("x-ms-retry-after-ms", 0)) / 1000
                        await asyncio.sleep(asked + random.uniform(0.01, 0.02) * 2**attempt)
        except TimeoutError:
            raise StoreError(f"Cosmos DB did not answer within {_DEADLINE_SECONDS} s. Try again.") from None

    async def _connect(self) -> ContainerProxy:
        async with self._connecting, AsyncExitStack() as stack:
            if self._container:
                return self._container
            settings = self._settings
            key = settings.store_key
            client = CosmosClient(
                settings.store,
                key.get_secret_value() if key else await stack.enter_async_context(create_credential(settings)),
                consistency_level=schema.CONSISTENCY,
                enable_compact_utf8_item_writes=True,
                connection_timeout=5,
                read_timeout=10,
                retry_connect=1,
                retry_backoff_factor=0.05,
                connection_policy=None if key else _policy_for(settings.store),
            )
            # Pushed first, since a client that fails to start leaves its session open.
            stack.push_async_callback(client.close)
            await client.__aenter__()
            container = client.get_database_client(settings.store_database).get_container_client(schema.CONTAINER)
            try:
                properties = await container.read()
            except CosmosResourceNotFoundError:
                if not is_local_url(settings.store):
                    raise
                await create_container(client, settings.store_database)
                properties = await container.read()
            if found := schema.differences(properties):
                raise StoreError(f"{self._name} cannot be used, and was left as it is: {'; '.join(found)}.")
            self._container, self._owned = container, stack.pop_all()
            return container

    @property
    def _name(self) -> str:
        return f"The Cosmos DB container {self._settings.store_database}/{schema.CONTAINER}"

    def _explain(self, error: AzureError) -> str:
        """The service's own text may quote an item, and is not shown."""
        status, detail = getattr(error, "status_code", None), getattr(error, "sub_status", None)
        if isinstance(error, ClientAuthenticationError):
            return "Cosmos DB needs an Entra sign-in, which failed. Run `az login`, or set AGENTCORE_STORE_KEY."
        if status == 400 and "consistency" in str(error).lower():
            return f"The Cosmos DB account's default consistency must be {schema.CONSISTENCY} or stronger."
        if status == 403 and detail == 1014:
            return "This conversation has filled its Cosmos DB partition. Start a new one."
        advice = {
            None: "cannot be reached. Check AGENTCORE_STORE and the network",
            401: "refused the credentials. Check AGENTCORE_STORE_KEY, or unset it to use Entra",
            403: "refused this identity (403). It needs the role Cosmos DB Built-in Data Contributor, and to be let "
            "through the account's firewall. A new role can take some minutes to work: after a deployment, wait "
            "and try again",
            404: "was not found, and is never created from here. Provision it, or check AGENTCORE_STORE_DATABASE",
            429: "is out of throughput (429). Try again, or give it more RU/s",
        }
        return f"{self._name} {advice.get(status, f'answered {status}. Try again')}."


class _PlainHttp(AsyncHTTPPolicy[Any, Any]):
    """Allows a bearer token on loopback. It stands in for the retry policy, the only one that runs before sign-in."""

    async def send(self, request: Any) -> Any:
        request.context["enforce_https"] = not is_local_url(request.http_request.url)
        for option in ("timeout", "request_params", "global_endpoint_manager", "retry_connect", "retry_backoff_factor"):
            request.context.options.pop(option, None)
        return await self.next.send(request)


def _policy_for(url: str) -> ConnectionPolicy:
    policy: Any = ConnectionPolicy()
    if url.lower().startswith("http:"):
        policy.ConnectionRetryConfiguration = _PlainHttp()
    return policy


async def create_container(client: CosmosClient, database: str) -> None:
    # The SDK's "if not exists" looks and then creates, which fails when two processes start together.
    with suppress(CosmosResourceExistsError):
        await client.create_database(database)
    with suppress(CosmosResourceExistsError):
        await client.get_database_client(database).create_container(
            schema.CONTAINER,
            PartitionKey(schema.KEY_PATHS, kind=schema.PARTITION_KEY["kind"]),
            indexing_policy=schema.INDEXING_POLICY,
            default_ttl=schema.DEFAULT_TTL,
        )


def _operation(key: Key, step: Step) -> tuple[str, tuple[Any, ...], Item]:
    item = {**(step.fields or {}), "id": step.id, **key._asdict()}
    arguments = {"create": (item,), "upsert": (item,), "replace": (step.id, item)}.get(step.verb, (step.id,))
    return step.verb, arguments, {"if_match_etag": step.etag}


def _position(session: str) -> int:
    """A session token reads `range:version#position`, with more fields after it where there are several regions."""
    return int(session.split(",")[0].partition(":")[2].split("#")[:2][-1])
