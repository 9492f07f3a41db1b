"""A model that routes by keyword, calls the tool that the message asks for, and repeats its result."""

import re

from agent_core.testing.script import Answer, Call

KEYWORDS = {"billing": "invoice|refund|charge", "helpdesk": "vpn|ticket"}


def speaker(request):
    found = re.match(r"You are (\S+)\.", request.instructions)
    return found[1] if found else "triage"


def said(request):
    return next(item.text for item in reversed(request.messages) if item.role == "user" and item.text)


def everything(request):
    return str(request.body)


def play(request, reasoning=False):
    me, text, last = speaker(request), said(request).lower(), request.messages[-1]
    wanted = [name for name, words in KEYWORDS.items() if re.search(words, text)]

    def call(*calls):
        return Answer(calls=calls, reasoning=reasoning)

    if me == "triage":
        offered = [Call(f"handoff_to_{name}") for name in wanted if f"handoff_to_{name}" in request.tools]
        return call(*offered) if offered else "Hello! Ask me about invoices or IT."
    if last.role == "tool":
        return Answer(f"{me} says: {last.text.partition(',')[0]}", reasoning=reasoning)
    if wanted and me not in wanted and "handoff_to_triage" in request.tools:
        return call(Call("handoff_to_triage", {"note": ""}))
    if me == "billing" and (found := re.findall(r"(refund|invoice) (\d+)", text)):
        tools = {"refund": "refund", "invoice": "lookup"}
        return call(*(Call(tools[verb], {"invoice": int(number)}) for verb, number in found))
    return Answer(f"{me} here", reasoning=reasoning)
