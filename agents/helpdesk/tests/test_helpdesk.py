from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def chat(assistant):
    return assistant("helpdesk")


def test_a_fault_reaches_the_helpdesk_and_its_ticket_waits_for_approval(assistant):
    chat = assistant("data-analyst", "expenses", "helpdesk")
    chat.model.calls("open_ticket", problem="Cracked screen").says("It is logged.")
    reply = chat.say("my laptop screen is cracked, please raise a ticket")
    reply.expect(agent="helpdesk", tool="open_ticket", approval=True)
    reply.approve().expect(result="Opened ticket 1")


@pytest.mark.parametrize(
    ("query", "file", "section"),
    [
        ("I forgot my password", "passwords.md", "Reset a forgotten password"),
        ("my VPN is down", "vpn.md", "The VPN is down or will not connect"),
        ("what's the wifi for visitors", "wifi.md", "Wi-Fi for guests and visitors"),
        ("someone stole my laptop", "security.md", "A lost or stolen laptop or phone"),
    ],
)
def test_a_search_finds_the_section_to_cite(chat, query, file, section):
    chat.call("file_search", query=query).expect(result=file).expect(result=section)


def test_an_approved_ticket_is_seen_by_its_caller_alone(chat):
    opened = chat.call("open_ticket", problem="Cracked screen", priority="urgent").approve()
    assert opened.result == "Opened ticket 1 with urgent priority: Cracked screen"
    chat.call("list_tickets").expect(result="Cracked screen")
    chat.call("show_ticket", number=1).expect(result="Cracked screen")
    bob = chat.new("bob")
    assert bob.call("list_tickets").result == "You have no tickets."
    bob.call("show_ticket", number=1).expect(result="no ticket 1")


def test_a_rejected_or_empty_ticket_is_not_opened(chat):
    chat.call("open_ticket", problem="Cracked screen").reject()
    chat.call("open_ticket", problem=" ").approve().expect(result="Describe the problem")
    assert chat.call("list_tickets").result == "You have no tickets."


def test_tickets_opened_at_once_get_their_own_numbers_and_the_newest_are_listed(chat):
    with ThreadPoolExecutor(21) as threads:
        list(threads.map(lambda n: chat.call("open_ticket", problem=f"Fault {n}").approve(), range(21)))
    *lines, note = chat.call("list_tickets").result.splitlines()
    assert [int(line.split()[1]) for line in lines] == list(range(21, 1, -1))
    assert note == "These are the newest 20 of 21 tickets."
