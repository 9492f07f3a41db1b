"""Real servers on loopback: `agent-core serve` in a process, and the same app on a thread."""

import asyncio
import subprocess
import sys
import threading
import time

from agent_core import AgentRegistry, Runtime
from agent_core.doors.app import create_app
from agent_core.doors.server import Server, listen, url_of
from agent_core.settings import FOREIGN_VARIABLES, PREFIX
from tests.cast.packages import cast_environment

KEYS = {"ann": "key-of-ann", "bob": "key-of-bob"}
API_KEYS = ",".join(f"{user}:{key}" for user, key in KEYS.items())


def headers(user="ann"):
    return {"authorization": f"Bearer {KEYS[user]}"}


def until(holds):
    """Wait for something that another thread or process does."""
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.01)


class ServerProcess:
    """`agent-core serve` on the cast, in `folder`. Another in the same folder is a replica."""

    def __init__(self, folder, model, **variables):
        self.folder, self.model = folder, model
        cast = cast_environment(folder, model)
        foreign = {name for names in FOREIGN_VARIABLES.values() for name in names}
        ours = {"OPENAI_BASE_URL", *(f"{PREFIX}{name}" for name in ("AGENTS", "MODEL", "LEASE_SECONDS"))}
        self._variables = {
            **{k: v for k, v in cast.items() if k in ours or not (k in foreign or k.startswith(PREFIX))},
            "AGENTCORE_API_KEYS": API_KEYS,
            "AGENTCORE_MODEL_RETRIES": "1",
            **variables,
        }
        self.url = ":0"

    def __enter__(self):
        command = [sys.executable, "-m", "agent_core", "serve", "--port", self.url.rpartition(":")[2]]
        with (self.folder / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=self._variables, stdout=subprocess.PIPE, stderr=log, text=True
            )
        line = self.process.stdout.readline()
        if not line.startswith("Serving on "):
            self.__exit__()
            raise AssertionError(f"The server did not start: {line}{self.log}")
        self.url = line.split()[-1]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def restart(self):
        """Kill the process, and start another on the same port and store."""
        self.__exit__()
        self.__enter__()

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def refunds(self):
        ledger = self.folder / "refunds.txt"
        return ledger.read_text().splitlines() if ledger.exists() else []


class ServerThread:
    """The app and its runtime, on a loop of their own. `call(coroutine)` runs something there."""

    def __init__(self, settings, configs, routes=()):
        self.settings, self._configs, self._routes = settings, configs, routes

    def __enter__(self):
        self._listener = listen(self.settings)
        self.url = url_of(self._listener)
        self._ready, self._error = threading.Event(), None
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], daemon=True)
        self._thread.start()
        self._ready.wait()
        if self._error:
            raise self._error
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self.loop.call_soon_threadsafe(self._stop.set)
            self._thread.join()

    def call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    async def _serve(self):
        self.loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        try:
            async with Runtime(self.settings, registry=AgentRegistry(self._configs)) as self.runtime:
                server = Server(create_app(runtime=self.runtime, routes=self._routes))
                server.config.load()
                server.lifespan = server.config.lifespan_class(server.config)
                await server.startup([self._listener])
                self._ready.set()
                await self._stop.wait()
                await server.shutdown([self._listener])
        except BaseException as error:
            self._error = error
        finally:
            self._listener.close()
            self._ready.set()
