"""Headless Chromium, for the web chat's tests and screenshots."""

import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright

from tests.programs import missing

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@asynccontextmanager
async def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing("Chromium is not installed: run `source .ci/install/chromium.sh`.")
    async with async_playwright() as playwright:
        arguments = [*QUIET, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        async with await playwright.chromium.launch(executable_path=program, args=arguments) as browser:
            yield browser


async def say(page, text):
    await page.get_by_role("textbox", name="Message").fill(text)
    await page.keyboard.press("Enter")
