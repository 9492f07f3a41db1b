"""Builds the Dockerfile without Docker, and starts its command as Foundry would, with Azure played on loopback."""

import json
import re
import shlex
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import httpx2

from agent_core.deployment.context import BuildContext
from agent_core.deployment.plan import FROM_AZURE, ROUTER, Plan
from agent_core.testing.script import Answer, Call
from tests.programs import free_port, missing, program
from tests.scaffolding.support import run

CLIENT_ID = "11111111-2222-3333-4444-555555555555"
# In mounts of its own: every one read-only, but for the home folder.
READ_ONLY = """
mount --bind "$HOME" "$HOME"
for point in $(cut -d' ' -f5 /proc/self/mountinfo); do
    case "$point" in
        "$HOME" | /proc* | /sys* | /dev | /dev/null) ;;
        *) mount -o remount,bind,ro "$point" 2>/dev/null ;;
    esac
done
for folder in "$PWD" /tmp; do
    if [ -w "$folder" ]; then echo "$folder is writable" >&2; exit 1; fi
done
exec "$@"
"""


def instructions(dockerfile):
    text = re.sub(r"\\\n", " ", re.sub(r"(?m)^\s*#.*\n", "", dockerfile.read_text()))
    return [tuple(line.split(None, 1)) for line in text.splitlines() if line.strip()]


@dataclass
class Image:
    """The image's folders lie under `root`, and a new virtual environment plays the base image's Python."""

    root: Path
    project: Path
    variables: dict = field(default_factory=dict)
    command: list = field(default_factory=list)
    folder: Path | None = None

    def build(self):
        run(sys.executable, "-m", "venv", self.root / "usr/local", cwd=self.project)
        for verb, rest in instructions(self.project / "Dockerfile"):
            self.step(verb, re.sub(r"(?<![\w.])(?=/(app|usr/local|home)\b)", str(self.root), rest))
        return self

    def step(self, verb, rest):
        if verb == "FROM":
            self.variables = {"PATH": f"{self.root}/usr/local/bin:/usr/bin:/bin"}
        elif verb == "ENV":
            pairs = (pair.replace("$PATH", self.variables["PATH"]).split("=", 1) for pair in shlex.split(rest))
            self.variables |= dict(pairs)
        elif verb == "WORKDIR":
            self.folder = Path(rest)
            self.folder.mkdir(exist_ok=True)
        elif (verb, rest) == ("COPY", ". ."):
            BuildContext(self.project).copy_to(self.folder)
        elif verb == "COPY":
            assert rest == f"--from=build {self.folder} {self.folder}", (
                "Only the working folder leaves the first stage."
            )
        elif verb == "RUN" and not rest.startswith("useradd "):
            run("sh", "-c", rest, cwd=self.folder or self.root, **self.variables)
        elif verb == "CMD":
            self.command = json.loads(rest)
        else:
            assert verb in ("RUN", "USER", "EXPOSE"), f"The rehearsal cannot play {verb}."

    @property
    def site(self):
        return next(self.folder.glob(".venv/lib/*/site-packages"))

    @property
    def megabytes(self):
        return sum(path.lstat().st_size for path in self.folder.rglob("*") if not path.is_dir()) / 1e6

    def start(self, home, variables, **options):
        """Run the image's command with nothing of this process's environment."""
        unshare = [program("unshare"), "--user", "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            missing("This system allows no user namespaces.")
        home.mkdir()
        moved = {name: value.replace(self.variables["HOME"], str(home)) for name, value in self.variables.items()}
        command = [*unshare, "sh", "-c", READ_ONLY, "sh", *self.command]
        return subprocess.Popen(command, cwd=self.folder, env=moved | variables, text=True, **options)


class Azure(ThreadingHTTPServer):
    """The managed identity endpoint, whose token names its audience, and Application Insights."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), AzureHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.telemetry = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class AzureHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        self.server.asked.append(query)
        token = f"for-{urlsplit(query['resource']).hostname}"
        self.reply({"access_token": token, "expires_on": int(time.time()) + 7200, "resource": query["resource"]})

    def do_POST(self):
        self.server.telemetry.append(self.rfile.read(int(self.headers["content-length"])))
        self.reply({"itemsReceived": 1, "itemsAccepted": 1, "errors": []})

    def reply(self, body):
        data = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def identity_variables(azure):
    """With these, no credential and no exporter looks for the metadata address."""
    return {
        "IDENTITY_ENDPOINT": f"{azure.url}/token",
        "IDENTITY_HEADER": "header",
        "APPLICATIONINSIGHTS_STATSBEAT_DISABLED_ALL": "true",
        "APPLICATIONINSIGHTS_CONTROLPLANE_DISABLED": "true",
        "APPLICATIONINSIGHTS_SDKSTATS_DISABLED": "true",
    }


def foundry_variables(project, azure, model, cosmos):
    """What azure.yaml gives the router, and what Foundry adds."""
    plan = Plan(project)
    declared = plan.environment(next(service for service in plan.services if service.name == ROUTER))
    assert declared["AGENTCORE_STORE"] == FROM_AZURE
    return {
        **declared,
        **identity_variables(azure),
        "AGENTCORE_STORE": cosmos.url,
        "FOUNDRY_HOSTING_ENVIRONMENT": "hosted",
        "FOUNDRY_PROJECT_ENDPOINT": f"{model.url}/api/projects/assistant",
        "FOUNDRY_AGENT_NAME": ROUTER,
        "FOUNDRY_AGENT_VERSION": "1",
        "FOUNDRY_AGENT_INSTANCE_CLIENT_ID": CLIENT_ID,
        "APPLICATIONINSIGHTS_CONNECTION_STRING": f"InstrumentationKey={CLIENT_ID};IngestionEndpoint={azure.url}",
    }


@dataclass
class Sandbox:
    process: subprocess.Popen
    http: httpx2.Client

    def respond(self, given, user="ann", status=200, **more):
        headers = {"x-agent-user-id": user, "x-agent-foundry-call-id": "call"}
        reply = self.http.post("/responses", json={"input": given, **more}, headers=headers)
        assert reply.status_code == status, reply.text
        return reply.json()


@contextmanager
def sandbox(image, home, variables):
    """One Foundry session, from when it is ready. It listens on loopback, where the image would listen everywhere."""
    port = free_port()
    own = {"PORT": str(port), "AGENTCORE_HOST": "127.0.0.1", "FOUNDRY_AGENT_SESSION_ID": home.name}
    with (
        image.start(home, variables | own, stdout=subprocess.DEVNULL) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
    ):
        try:
            while True:
                assert process.poll() is None, f"The command ended with {process.returncode}."
                with suppress(httpx2.ConnectError):
                    if http.get("/readiness").status_code == 200:
                        break
                time.sleep(0.02)
            yield Sandbox(process, http)
        finally:
            process.kill()


def helpdesk(request):
    """A model that plays this repository's helpdesk."""
    last = request.messages[-1]
    if last.role == "tool" and "open_ticket" in request.tools:
        return last.text
    if "handoff_to_helpdesk" in request.tools:
        return Answer(calls=[Call("handoff_to_helpdesk")])
    for word, call in {
        "VPN": Call("file_search", {"query": last.text}),
        "Raise": Call("open_ticket", {"problem": "The printer is jammed"}),
        "my tickets": Call("list_tickets"),
    }.items():
        if word in last.text and call.name in request.tools:
            return Answer(calls=[call])
    return "Glad to help."


def text_of(response):
    return "".join(part["text"] for item in response["output"] for part in item.get("content", ()))
