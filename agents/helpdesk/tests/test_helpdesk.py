import asyncio

import pytest


@pytest.mark.parametrize(
    ("query", "file", "section"),
    [
        ("I forgot my password", "passwords.md", "Reset a forgotten password"),
        ("my VPN is down", "vpn.md", "The VPN is down or will not connect"),
        ("what's the wifi for visitors", "wifi.md", "Wi-Fi for guests and visitors"),
        ("someone stole my laptop", "security.md", "A lost or stolen laptop or phone"),
    ],
)
async def test_a_search_finds_the_section_to_cite(call, query, file, section):
    found = await call("file_search", query=query)
    assert file in found
    assert section in found


async def test_an_approved_ticket_is_seen_by_its_caller_alone(call):
    opened = await call("open_ticket", problem="Cracked screen", priority="urgent", approve=True)
    assert opened == "Opened ticket 1 with urgent priority: Cracked screen"
    assert "Cracked screen" in await call("list_tickets")
    assert "Cracked screen" in await call("show_ticket", number=1)
    assert await call("list_tickets", user="bob") == "You have no tickets."
    assert "no ticket 1" in await call("show_ticket", number=1, user="bob")


async def test_a_rejected_or_empty_ticket_is_not_opened(call):
    await call("open_ticket", problem="Cracked screen", approve=False)
    assert "Describe the problem" in await call("open_ticket", problem=" ", approve=True)
    assert await call("list_tickets") == "You have no tickets."


async def test_tickets_opened_at_once_get_their_own_numbers_and_the_newest_are_listed(call):
    await asyncio.gather(*(call("open_ticket", problem=f"Fault {n}", approve=True) for n in range(21)))
    *lines, note = (await call("list_tickets")).splitlines()
    assert [int(line.split()[1]) for line in lines] == list(range(21, 1, -1))
    assert note == "These are the newest 20 of 21 tickets."
