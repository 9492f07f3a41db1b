"""Takes the web chat's pictures in docs/images, with the shipped specialists and a scripted model.

python -m tests.doors.screenshots
"""

import asyncio
import re
import tempfile
from contextlib import chdir
from pathlib import Path

from agent_core import AgentRegistry, Settings
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer
from tests.cast.model import said
from tests.doors.browser import chromium, say
from tests.doors.servers import ServerThread

IMAGES = Path(__file__).parents[2] / "docs/images"
TICKET = {"problem": "The VPN drops every few minutes, even after a restart.", "priority": "normal"}
EARLIER = ["I forgot my password", "Which product sells best?"]
SCRIPT = {
    "What is left for travel and meals?": ("expenses", Call("check_budget", {"category": "all"})),
    "The VPN keeps dropping. Please open a ticket.": ("helpdesk", Call("open_ticket", TICKET)),
}


def play(request):
    if said(request) in EARLIER:
        return "Noted."
    agent, call = SCRIPT[said(request)]
    if call.name not in request.tools:
        way = f"handoff_to_{agent}" if f"handoff_to_{agent}" in request.tools else "handoff_to_triage"
        return Answer(calls=[Call(way, {"note": ""} if way.endswith("triage") else {})])
    last = request.messages[-1]
    if last.role != "tool":
        return Answer(calls=[call])
    rows = re.findall(r"(\w+) budget for \d+: (\S+) left of (\S+)", last.text)
    return "| Category | Left | Budget |\n|---|--:|--:|\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows[:2])


async def take(url):
    async with chromium() as browser:
        page = await browser.new_page(viewport={"width": 1100, "height": 830}, color_scheme="dark")
        for text in EARLIER:
            await page.goto(f"{url}/#")
            await say(page, text)
            await page.get_by_role("link", name=text).wait_for()
        await page.goto(f"{url}/#")
        await page.locator(".specialists").wait_for()
        await page.screenshot(path=IMAGES / "web-chat-dark.png")
        await page.emulate_media(color_scheme="light")
        for text, sign in zip(SCRIPT, [".turn > .copy", ".approval"], strict=True):
            await page.locator("#send:enabled").wait_for()
            await say(page, text)
            await page.locator(sign).wait_for()
        await page.locator(".dot").wait_for()
        await page.screenshot(path=IMAGES / "web-chat.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ModelServer(play) as model:
        settings = Settings(project=Path(folder), port=0, model="scripted", openai_base_url=f"{model.url}/v1")
        with ServerThread(settings, list(AgentRegistry.discover())) as server:
            asyncio.run(take(server.url))
