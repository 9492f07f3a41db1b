"""Gives `@vercel/cosmosdb-server` what it lacks: batches, hierarchical keys, limits, sessions and faults.

The front plays the primary replica and runs every batch. The server plays a secondary: it keeps the databases and
containers, answers every query, and is sent writes only when a query needs them.
"""

import asyncio
import io
import json
import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

import aiohttp
from aiohttp import web

LIMIT = 2 * 1024 * 1024
KEY = "x-ms-documentdb-partitionkey"
SESSION = "x-ms-session-token"


@dataclass
class Container:
    definition: dict = field(default_factory=dict)
    items: dict = field(default_factory=dict)
    position: int = 0
    unsent: deque = field(default_factory=deque)
    sending: asyncio.Lock = field(default_factory=asyncio.Lock)

    def run(self, key, operations):
        """Apply a batch whole or not at all, and return each operation's result."""
        changes, results = {}, []
        for index, operation in enumerate(operations):
            verb, item = operation["operationType"], operation.get("resourceBody")
            where = (*key, operation.get("id") or item["id"])
            old = changes[where] if where in changes else self.items.get(where)
            if old and old["_ts"] + old.get("ttl", float("inf")) < time.time():
                old = None
            if status := self.refusal(verb, key, item, old, operation.get("ifMatch")):
                return [{"statusCode": status if n == index else 424} for n in range(len(operations))]
            if verb != "Read":
                old = changes[where] = item and {**item, "_etag": f'"{self.position}-{index}"', "_ts": int(time.time())}
            results.append({"statusCode": 200, **({"resourceBody": old, "eTag": old["_etag"]} if old else {})})
        self.position += bool(changes)
        for where, item in changes.items():
            if item or where in self.items:
                self.unsent.append((self.position, where, item))
            self.items[where] = item
            if not item:
                del self.items[where]
        return results

    def refusal(self, verb, key, item, old, etag):
        paths = self.definition["partitionKey"]["paths"]
        if item and ([item.get(path[1:]) for path in paths] != key or set(item["id"]) & set("/\\?#")):
            return 400
        if verb == "Create":
            return 409 if old else None
        if not old:
            return None if verb == "Upsert" else 404
        return 412 if etag and etag != old["_etag"] else None


class Front:
    """Serves on a thread of its own, at `url`. Any key is accepted, and so is any bearer token unless `token` is set.

    `fault(kind, body)` is asked before each batch and query, and may return a status to refuse with, "lose" to apply
    the request and drop the connection, or "lose-500" to apply it and answer 500. With `lagging`, a query sees only
    what its session token demands.
    """

    def __init__(self, upstream):
        self.upstream = upstream
        self.containers = defaultdict(Container)
        self.reset()

    def reset(self):
        self.fault = lambda kind, body: None
        self.lagging = False
        self.token = None
        self.requests = []
        self.authorizations = set()

    def items(self, database):
        return list(self.containers[f"/dbs/{database}/colls/documents"].items.values())

    def __enter__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        asyncio.run_coroutine_threadsafe(self.start(), self.loop).result()
        return self

    def __exit__(self, *_):
        for work in (self.runner.cleanup(), self.session.close()):
            asyncio.run_coroutine_threadsafe(work, self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def start(self):
        self.session = aiohttp.ClientSession(self.upstream)
        app = web.Application(client_max_size=8 * LIMIT)
        app.router.add_route("*", "/{path:.*}", self.handle)
        self.runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self.runner.addresses[0][1]}"

    async def handle(self, request):
        try:
            raw = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        path, body = "/" + request.path.strip("/"), json.loads(raw or "null")
        authorization = unquote(request.headers.get("authorization", ""))
        self.authorizations.add(authorization if "type=aad" in authorization else "key")
        if self.token and not authorization.endswith(f"sig={self.token}"):
            return failure(403, {"x-ms-substatus": "5301"})
        if not path.endswith("/docs"):
            return await self.metadata(request, path, body)
        kind = "batch" if isinstance(body, list) else "query"
        self.requests.append((kind, body))
        fault = self.fault(kind, body)
        if isinstance(fault, int):
            return failure(fault, {"x-ms-retry-after-ms": "5"})
        if len(raw) > LIMIT or (kind == "batch" and not 0 < len(body) <= 100):
            return failure(413 if len(raw) > LIMIT else 400)
        container = self.containers[path.removesuffix("/docs")]
        if kind == "batch":
            results = container.run(json.loads(request.headers[KEY]), body)
            status = 207 if results[-1]["statusCode"] >= 400 else 200
            response = web.json_response(results, status=status, headers={SESSION: f"0:0#{container.position}"})
        else:
            response = await self.query(request, path, container, body)
        if fault == "lose" and request.transport:
            request.transport.abort()
        return failure(500) if fault == "lose-500" else response

    async def query(self, request, path, container, body):
        needed = int(request.headers.get(SESSION, "#0").rpartition("#")[2]) if self.lagging else container.position
        async with container.sending:
            while container.unsent and container.unsent[0][0] <= needed:
                _, where, item = container.unsent.popleft()
                # The server knows one level of key and makes its own etags, so it gets the whole key and ours.
                key = "|".join(where[:-1])
                headers = {KEY: json.dumps([key])}
                if item:
                    headers["x-ms-documentdb-is-upsert"] = "true"
                    status, _, _ = await self.send("POST", path, headers, {**item, "key": key, "etag": item["_etag"]})
                else:
                    status, _, _ = await self.send("DELETE", f"{path}/{quote(where[-1])}", headers, None)
                assert status < 300, (status, where)
            headers = {name: value for name, value in request.headers.items() if name.lower().startswith("x-ms-")}
            headers = {name: value for name, value in headers.items() if "partitionkey" not in name.lower()}
            headers |= {"content-type": "application/query+json", "x-ms-documentdb-query-enablecrosspartition": "true"}
            text = body["query"].replace("c._etag", "c.etag")
            status, found, more = await self.send("POST", path, headers, {**body, "query": text})
        for item in found.get("Documents", []):
            if "etag" in item:
                item["_etag"] = item.pop("etag")
            item.pop("key", None)
        return web.json_response(found, status=status, headers=more)

    async def metadata(self, request, path, body):
        if request.method == "POST" and path.endswith("/colls"):
            definition, body = body, {"id": body["id"], "partitionKey": {"paths": ["/key"], "kind": "Hash"}}
            path_of_container = f"{path}/{body['id']}"
            self.containers[path_of_container].definition = self.containers[path_of_container].definition or definition
        else:
            path_of_container = path
        if path.endswith("/pkranges") and "if-none-match" in request.headers:
            return web.Response(status=304, headers={"etag": "1"})
        status, found, more = await self.send(request.method, path, {}, body)
        if path == "/":
            for location in (*found["writableLocations"], *found["readableLocations"]):
                location["databaseAccountEndpoint"] = self.url
        if status < 300 and path_of_container in self.containers:
            found |= self.containers[path_of_container].definition
        for keys in found.get("PartitionKeyRanges", []):
            keys["id"], more["etag"] = str(keys["id"]), "1"
        if status in (204, 304):
            return web.Response(status=status, headers=more)
        return web.json_response(found, status=status, headers=more)

    async def send(self, method, path, headers, body):
        data = None if body is None else json.dumps(body)
        async with self.session.request(
            method, path, headers=headers, data=data and io.BytesIO(data.encode())
        ) as reply:
            more = {name: reply.headers[name] for name in ("x-ms-continuation", "etag") if name in reply.headers}
            return reply.status, json.loads(await reply.read() or "{}") or {}, more


def failure(status, headers=None):
    return web.json_response({"code": str(status), "message": "refused by the front"}, status=status, headers=headers)
