"""Serves an app on a loopback port that it keeps across stops and starts."""

import asyncio

import uvicorn

from tests.programs import free_port


class Hosted:
    """Subclasses make a new app for each start, as a restarted process would. `requests` holds (path, headers)."""

    def __init__(self):
        self.port = free_port()
        self.origin = f"http://127.0.0.1:{self.port}"
        self.requests = []
        self.intercept = None
        """Takes a path and headers, and may return a response to send in the app's place."""
        self._server = None

    async def start(self):
        app = self.app()

        async def noting(scope, receive, send):
            if scope["type"] == "http":
                self.requests.append((scope["path"], {k.decode(): v.decode() for k, v in scope["headers"]}))
                if self.intercept and (response := self.intercept(*self.requests[-1])):
                    return await response(scope, receive, send)
            await app(scope, receive, send)

        config = uvicorn.Config(noting, port=self.port, log_config=None, ws="none", interface="asgi3")
        config.load()
        self._server = uvicorn.Server(config)
        self._server.lifespan = config.lifespan_class(config)
        await self._server.startup()
        return self

    def cut_connections(self):
        for connection in list(self._server.server_state.connections):
            connection.transport.abort()

    async def stop(self):
        if server := self._server:
            server.servers[0].close()
            self.cut_connections()
            self._server = None
            await asyncio.sleep(0.01)
            for task in server.server_state.tasks:
                task.cancel()
            await asyncio.gather(*server.server_state.tasks, return_exceptions=True)
            await server.lifespan.shutdown()

    async def __aenter__(self):
        return await self.start()

    async def __aexit__(self, *_):
        await self.stop()
