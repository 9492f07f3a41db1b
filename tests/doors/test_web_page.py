"""The web chat, in headless Chromium."""

import base64
import json
import re

import pytest
import pytest_asyncio
from playwright.async_api import expect
from pydantic import BaseModel

from agent_core import AgentConfig, tool
from agent_core.testing.script import Answer, Call, Fail
from tests.cast import billing
from tests.cast.model import play, said, speaker
from tests.doors.browser import chromium, say
from tests.doors.servers import KEYS, until

pytestmark = pytest.mark.asyncio(loop_scope="module")
slow = pytest.mark.slow
expect.set_options(timeout=20_000)

MARKDOWN = """## Totals

| Invoice | EUR |
|---|--:|
| 7 | **120** |

1. First

2. Second, with `code`

```sql
SELECT 1 < 2;
```

See [the policy](https://example.com/policy)."""


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def visit(browser):
    """Open the page. A test fails if the page throws, breaks its own policy, or asks another server for anything."""
    faults, contexts = [], []

    async def visit(server, user=None, **options):
        contexts.append(context := await browser.new_context(**options))
        page = await context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: re.search("Policy|Trusted", line.text) and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((server.url, "data:")) or faults.append(sent.url))
        await page.goto(server.url)
        if user:
            await sign_in(page, KEYS[user])
        return page

    yield visit
    for context in contexts:
        await context.close()
    assert not faults


async def sign_in(page, key):
    await page.get_by_label("API key").fill(key)
    await page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def answered(page, count=1):
    await expect(page.locator(".turn > .copy")).to_have_count(count)
    await expect(button(page, "Send")).to_be_enabled()


def calling(name, arguments):
    return lambda request: "Done." if request.messages[-1].role == "tool" else Answer(calls=[Call(name, arguments)])


async def test_a_conversation_streams_asks_for_approval_and_reloads_whole(serve, visit):
    page = await visit(serve(api_keys=None))
    await say(page, "invoice 7?")
    await answered(page)
    await expect(page.locator(".speaker")).to_contain_text("Billing")
    await expect(page.locator(".why")).not_to_be_empty()
    await expect(page.get_by_role("log")).to_contain_text("Billing says: billing says: invoice 7: 120 EUR")
    await expect(page.get_by_text("dated 3 May")).to_be_hidden()
    await page.locator("summary", has_text="lookup").click()
    await expect(page.get_by_text("dated 3 May")).to_be_visible()
    await say(page, "refund 7")
    await expect(button(page, "Approve")).to_be_visible()
    await page.reload()
    await expect(page.locator(".user p")).to_have_text(["invoice 7?", "refund 7"])
    assert billing.refunds() == []
    await button(page, "Approve").dblclick()
    await expect(page.locator(".prose").last).to_have_text("billing says: refunded 7")
    await expect(page.locator(".state")).to_have_text("Approved by you")
    assert billing.refunds() == ["local:7"]


async def test_hostile_text_from_model_tool_and_user_stays_text(serve, model, visit):
    hostile = "<img src=x onerror=alert(1)> ![a](http://127.0.0.1/a.png) [b](javascript:alert(1)) <script>1</script>"

    def echo(text: str) -> str:
        """Repeat the text."""
        return text

    ask = Answer(calls=[Call("echo", {"text": hostile})])
    model.respond = lambda request: hostile if request.messages[-1].role == "tool" else ask
    page = await visit(serve(AgentConfig(name="a", description=hostile, tools=[echo]), api_keys=None, agents="a"))
    await expect(page.locator(".specialists p")).to_have_text(hostile)
    await say(page, hostile)
    await answered(page)
    for _ in ("live", "from the log"):
        await expect(page.locator(".prose")).to_contain_text("<script>1</script>")
        await expect(page.locator(".tool pre")).to_have_text(hostile)
        await expect(page.locator("#app :is(img, script, a[href^=javascript])")).to_have_count(0)
        await page.reload()


async def test_an_approval_shows_every_character_and_digit_of_its_arguments(serve, model, visit):
    @tool(approval_mode="always_require")
    def pay(to: str, account: int, note: str) -> str:
        """Pay someone."""
        return "Paid."

    model.respond = calling("pay", {"to": "ann\u202egro\u200b\U000e0041", "account": 2**63 + 1, "note": "x" * 9000})
    server = serve(AgentConfig(name="bank", description="Pays.", tools=[pay]), api_keys=None, agents="bank")
    page = await visit(server, viewport={"width": 360, "height": 640})
    await say(page, "pay")
    await expect(page.locator(".approval dd")).to_have_text(["annU+202EgroU+200BU+E0041", str(2**63 + 1), "x" * 9000])
    assert await page.locator(".approval dd").last.evaluate("e => e.scrollWidth <= e.clientWidth")


async def test_a_failed_message_is_kept_and_can_be_sent_again(serve, model, visit):
    page = await visit(serve(api_keys=None, model_retries=0))
    model.respond = lambda request: Fail(500)
    await say(page, "invoice 7?")
    await expect(button(page, "Try again")).to_be_visible()
    await expect(page.locator("#message")).to_have_value("invoice 7?")
    model.respond = play
    await button(page, "Try again").click()
    await answered(page)
    await expect(page.locator(".user p")).to_have_text(["invoice 7?"])
    await expect(page.locator("#message")).to_have_value("")


@slow
async def test_markdown_streams_to_what_a_reload_shows_and_its_code_can_be_copied(serve, model, visit):
    model.respond = lambda request: MARKDOWN
    page = await visit(serve(api_keys=None), permissions=["clipboard-read", "clipboard-write"])
    await say(page, "hi")
    await answered(page)
    await expect(page.locator("td.right strong")).to_have_text("120")
    await button(page, "Copy code").click()
    await expect(button(page, "Copy code")).to_have_text("Copied")
    assert await page.evaluate("navigator.clipboard.readText()") == "SELECT 1 < 2;"
    await expect(button(page, "Copy code")).to_have_text("Copy")
    live = await page.locator(".prose").inner_html()
    await page.reload()
    assert await page.locator(".prose").inner_html() == live


@slow
async def test_stop_cancels_the_turn_and_the_conversation_goes_on(serve, model, visit):
    model.respond, model.pace = lambda request: "word " * 5000, 0.02
    page = await visit(serve(api_keys=None))
    await say(page, "hi")
    await expect(page.locator(".prose")).to_contain_text("word word")
    await button(page, "Stop").click()
    await expect(page.locator(".aside p")).to_have_text("Stopped.")
    model.respond, model.pace = play, 0
    await say(page, "invoice 7?")
    await answered(page)
    assert [item.text for item in model.requests[-1].messages if item.role == "user"] == ["invoice 7?"]


@slow
async def test_a_wrong_key_is_refused_and_signing_out_forgets_the_right_one(serve, visit):
    page = await visit(serve())
    await sign_in(page, "wrong")
    await expect(page.get_by_text("That key is not valid.")).to_be_visible()
    await sign_in(page, KEYS["ann"])
    await say(page, "invoice 7?")
    await answered(page)
    assert KEYS["ann"] not in json.dumps(await page.context.storage_state()) + page.url
    await button(page, "Sign out").click()
    await sign_in(page, KEYS["bob"])
    await expect(page.locator("#user")).to_have_text("bob")
    await expect(page.get_by_text("Your conversations will appear here.")).to_be_visible()


@slow
async def test_an_approver_sees_only_the_request_and_the_requester_can_withdraw(serve, visit):
    server = serve(approvers="billing.refund=bob")
    ann = await visit(server, "ann")
    await say(ann, "refund 6")
    await expect(ann.locator(".approval .state")).to_have_text("Waiting for bob")
    await expect(button(ann, "Approve")).to_have_count(0)
    await button(ann, "Withdraw").click()
    await expect(ann.locator(".state")).to_have_text("Withdrawn")
    await expect(button(ann, "Send")).to_be_enabled()
    await say(ann, "refund 7, my code is zq4711")
    await expect(button(ann, "Withdraw")).to_be_visible()
    bob = await visit(server, "bob")
    await bob.get_by_role("link", name="Approvals 1").click()
    await expect(bob.locator(".approval")).to_contain_text("for ann")
    await button(bob, "Approve").click()
    await expect(bob.locator(".state")).to_have_text("Approved by you")
    assert not re.search("zq4711|refunded", await bob.content())
    assert billing.refunds() == ["ann:7"]
    await ann.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    await expect(ann.locator(".prose").last).to_contain_text("refunded 7")
    await expect(ann.locator(".state")).to_have_text(["Withdrawn", "Approved by bob"])


@slow
async def test_images_are_chosen_pasted_or_dropped_and_a_bad_file_is_told_the_limits(serve, model, visit):
    page = await visit(serve(api_keys=None))
    await expect(page.locator("#message")).to_be_visible()
    png = await page.screenshot(clip={"x": 0, "y": 0, "width": 8, "height": 8})
    files = [("a.png", "image/png", png), ("b.txt", "text/plain", b"b"), ("c.png", "image/png", b"c")]
    await page.set_input_files("#files", [{"name": n, "mimeType": kind, "buffer": data} for n, kind, data in files])
    await expect(page.locator("#notice")).to_contain_text(re.compile("b.txt is not.*c.png cannot.*20 images and 22 MB"))
    await page.locator("#message").evaluate(
        """(box, bytes) => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "d.png", { type: "image/png" }));
            box.dispatchEvent(new ClipboardEvent("paste", { clipboardData: data }));
            box.dispatchEvent(new DragEvent("drop", { dataTransfer: data, bubbles: true }));
        }""",
        list(png),
    )
    await expect(page.locator("#attached img")).to_have_count(3)
    await button(page, "Remove a.png").click()
    await say(page, "What is this charge?")
    await answered(page)
    sent = [image for item in model.requests[-1].messages for image in item.images]
    assert sent == [f"data:image/png;base64,{base64.b64encode(png).decode()}"] * 2
    await page.reload()
    await expect(page.locator(".user img")).to_have_count(2)


@slow
async def test_one_of_300_specialists_is_chosen_by_keyboard(serve, model, visit):
    many = [AgentConfig(name=f"desk-{n}", description=f"Topic {n}.", instructions=f"You are d{n}.") for n in range(300)]
    page = await visit(serve(*many, api_keys=None))
    await expect(button(page, "Browse all 300 specialists")).to_be_visible()
    for key in ("Tab", "Tab", "Enter", *"desk 27", "ArrowDown", "ArrowUp", "Enter", *"hi", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator(".prose")).to_contain_text("27 here")
    await expect(page.locator(".why")).to_have_text("chosen by you")


@slow
async def test_a_past_conversation_is_opened_and_its_request_rejected_by_keyboard(serve, visit):
    page = await visit(serve(api_keys=None))
    await say(page, "refund 7")
    await expect(page.locator(".dot")).to_be_visible()
    await page.get_by_role("link", name="New conversation").press("Enter")
    await expect(page.locator(".specialists")).to_be_visible()
    await page.get_by_role("link", name="New conversation").focus()
    for key in ("Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    await button(page, "Approve").press("Tab")
    await page.keyboard.press("Space")
    await expect(page.locator(".state")).to_have_text("Rejected by you")
    await expect(page.locator("#message")).to_be_focused()


@slow
async def test_a_deeply_nested_argument_is_in_sight_on_a_phone(serve, model, visit):
    @tool(approval_mode="always_require")
    def apply(change: list) -> str:
        """Apply a change."""
        return "Applied."

    model.respond = calling("apply", '{"change": ' + "[" * 30 + '"wipe all"' + "]" * 30 + "}")
    server = serve(AgentConfig(name="a", description="Changes.", tools=[apply]), api_keys=None, agents="a")
    page = await visit(server, viewport={"width": 360, "height": 640})
    await say(page, "go")
    await expect(page.get_by_text("wipe all")).to_be_in_viewport(ratio=1)


@slow
async def test_a_long_reply_is_followed_until_the_reader_scrolls_up(serve, model, visit):
    model.respond, model.pace = lambda request: "".join(f"Line {n}\n\n" for n in range(150)), 0.01
    page = await visit(serve(api_keys=None))
    await say(page, "hi")
    await expect(page.get_by_text("Line 50", exact=True)).to_be_attached()
    await page.mouse.move(700, 300)
    await page.mouse.wheel(0, -9000)
    await answered(page)
    await expect(page.get_by_text("Line 0", exact=True)).to_be_in_viewport()
    await button(page, "Go to the latest message").click()
    await expect(page.get_by_text("Line 149", exact=True)).to_be_in_viewport()
    model.pace = 0
    await say(page, "again")
    await answered(page, 2)
    await expect(page.get_by_text("Line 149", exact=True).last).to_be_in_viewport()


@slow
async def test_in_delegate_mode_the_specialists_that_were_asked_are_named(serve, model, visit):
    def respond(request):
        if speaker(request) != "triage":
            return play(request)
        if request.messages[-1].role == "tool":
            return "Both are in hand."
        return Answer(calls=[Call("ask_specialist", {"name": n, "request": "hi"}) for n in ("billing", "helpdesk")])

    model.respond = respond
    page = await visit(serve(api_keys=None))
    await page.get_by_role("button", name="Who answers").click()
    await page.get_by_role("option", name="Team").click()
    await say(page, "my invoice and my VPN")
    await expect(page.locator(".prose")).to_have_text("Both are in hand.")
    await expect(page.locator(".speaker")).to_have_text("Assistant", use_inner_text=True)
    for name in ("Billing", "Helpdesk"):
        await expect(page.get_by_text(f"Asked {name}")).to_be_visible()


@slow
async def test_enter_that_ends_a_composition_or_has_shift_sends_nothing(serve, model, visit):
    page = await visit(serve(api_keys=None))
    await page.locator("#message").fill("請求")
    await page.locator("#message").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await page.keyboard.press("Shift+Enter")
    await page.keyboard.type("x")
    await page.keyboard.press("Enter")
    until(lambda: model.requests)
    assert said(model.requests[0]) == "請求\nx"


@slow
async def test_structured_output_is_shown_as_fields_and_a_table(serve, model, visit):
    class Line(BaseModel):
        item: str
        cost: int

    class Bill(BaseModel):
        payee: str
        lines: list[Line]

    model.respond = lambda request: json.dumps({"payee": "Acme", "lines": [{"item": "Pens", "cost": 4}]})
    page = await visit(serve(AgentConfig(name="a", description="Bills.", output=Bill), api_keys=None, agents="a"))
    await say(page, "read this")
    await expect(page.locator(".output td")).to_have_text(["Pens", "4"])
    await expect(page.locator(".prose")).to_have_count(0)


@slow
async def test_a_chosen_theme_holds_before_any_module_has_run(serve, visit):
    page = await visit(serve(api_keys=None), color_scheme="light")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    await page.get_by_title("Dark").click()
    await page.route("**/main.js", lambda route: route.abort())
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(23, 24, 29)")


@slow
async def test_on_a_phone_nothing_overflows_and_the_drawer_opens_and_deletes_conversations(serve, model, visit):
    model.respond = lambda request: f"{MARKDOWN}\n\n{'long' * 99}\n\n{'| wide cell' * 12} |\n{'|-' * 12}|"
    page = await visit(serve(api_keys=None), viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    await page.locator("#message").fill("hello " + "w" * 99)
    await button(page, "Send").tap()
    await answered(page)
    assert await page.evaluate("[document.documentElement.scrollWidth, scroller.scrollWidth]") == [360, 360]
    await button(page, "Conversations").tap()
    await page.get_by_role("button", name="Delete hello").tap()
    await button(page, "Delete").tap()
    await expect(page.get_by_text("What can I help you with?")).to_be_visible()
    await expect(page.locator("#past a")).to_have_count(0)
