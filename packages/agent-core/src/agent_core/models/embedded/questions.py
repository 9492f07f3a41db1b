"""The two questions that are put to the user in fixed words, so that the next turn can tell what is being answered."""

import re
from collections.abc import Mapping, Sequence

_WHO = "Who should take this? Answer with a name or a number, or say more."
_WELCOME = "Tell me what you need, and I will pass it to one of these specialists."
_AROUND_A_NAME = {"", "the", "one", "please", "ask", "try", "number", "thanks", "ok", "i", "think"}


def ask_who(descriptions: Mapping[str, str], *, greeted: bool) -> str:
    choices = (f"{number}. **{name}**: {text}" for number, (name, text) in enumerate(descriptions.items(), 1))
    return "\n".join([_WELCOME if greeted else _WHO, "", *choices])


def who_was_picked(question: str, answer: str) -> str | None:
    """Name the specialist that `answer` picks, if `question` came from `ask_who`."""
    if question.startswith(_WHO):
        words = set(re.split(r"[\W_]+", answer[:200].lower())) - _AROUND_A_NAME
        choices = re.findall(r"(?m)^(\d+)\. \*\*(.+?)\*\*", question)
        picked = [name for number, name in choices if words == {number} or words <= set(re.split("[-_]", name))]
        if words and len(picked) == 1:
            return picked[0]
    return None


def ask_for(tool: str, missing: Sequence[str]) -> str:
    listed = " and ".join(filter(None, [", ".join(missing[:-1]), missing[-1]]))
    return f"Please tell me {listed}, so that I can run `{tool}`."


def tool_asked_for(question: str) -> str | None:
    found = re.fullmatch(r"(?s)Please tell me .+, so that I can run `(.+)`\.", question)
    return found[1] if found else None
