"""The IT helpdesk: answers from its articles, and opens tickets."""

from agent_core import AgentConfig

from .tools import list_tickets, open_ticket, show_ticket

config = AgentConfig(
    name="helpdesk",
    description="Solves IT problems (passwords, VPN, Wi-Fi, email, laptops, printers, software) and handles tickets.",
    instructions=(
        "You are the IT helpdesk. For a question or a problem, search the articles first, give their steps briefly, "
        "and cite the file and section. If they do not cover it, say so and offer a ticket. "
        "Open a ticket only when the user wants one. Never ask for a password or a sign-in code."
    ),
    examples=[
        "I forgot my password",
        "my account is locked after too many attempts",
        "got a new phone, how do I move the authenticator app?",
        "the VPN keeps dropping every few minutes",
        "How do I reach the intranet from home?",
        "what's the wifi for visitors",
        "no internet at my desk",
        "Outlook stopped syncing and says my mailbox is full",
        "can't print, the job just sits in the queue",
        "how do I scan a document?",
        "My laptop won't turn on",
        "second monitor isn't detected through the dock",
        "I need admin rights to install Python",
        "nobody can hear me on video calls",
        "I clicked a link in a suspicious email, what now?",
        "I left my work phone on the train",
        "deleted a folder on the shared drive by mistake, can I get it back?",
        "Please open a ticket: my keyboard is broken",
        "that didn't fix it, raise it with IT support, it's urgent",
        "what tickets do I have?",
        "show me ticket 2",
    ],
    tools=[open_ticket, list_tickets, show_ticket],
    file_search_enabled=True,
)
