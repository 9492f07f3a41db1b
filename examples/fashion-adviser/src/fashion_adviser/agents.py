"""The three agents, which both forms of the workflow share."""

import tomllib
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

from agent_core import AgentConfig, Caller

PROFILES: dict[str, str] = tomllib.loads((files("fashion_adviser") / "profiles.toml").read_text("utf-8"))


class Verdict(BaseModel):
    topic: Literal["fashion", "other"]


def profile(caller: Caller) -> str:
    if known := PROFILES.get(caller.user_id):
        return f"Your client: {known}"
    return "You know nothing of this client's taste or budget. Ask, when the answer depends on it."


judge = AgentConfig(
    name="judge",
    description="Judges whether a message is about fashion.",
    instructions="""\
Give the topic of the user's latest message. Do not answer it.
"fashion" is clothes, shoes, accessories, trends and what to wear. Everything else is "other".
A follow-up that names no subject is "fashion" if it can continue an earlier question about fashion, \
even when other questions came between.

Which shoes go with a grey suit? fashion
How long do I boil an egg? other
Were flares popular in the seventies? fashion
Who won the tennis final? other
Which coat should I get? {"topic": "fashion"}
Is that still so now? {"topic": "fashion"}
How do those differ from this year's? {"topic": "fashion"}
What is the tallest mountain? {"topic": "other"}""",
    output=Verdict,
    model="fast",
)

stylist = AgentConfig(
    name="stylist",
    description="Advises on fashion.",
    instructions="You are a personal stylist. Answer in three sentences at most, and suit your advice to your client.",
    context=[profile],
    history="own",
)

generalist = AgentConfig(
    name="generalist",
    description="Answers everything else.",
    instructions="Answer the question in two sentences at most. Say so if you do not know.",
    history="own",
)

AGENTS = [judge, stylist, generalist]
DESCRIPTION = "Gives fashion advice that suits you, and short answers to other questions."
EXAMPLES = [
    "what should I wear to a summer wedding?",
    "which shoes go with wide trousers?",
    "are skinny jeans out of fashion?",
    "help me choose a winter coat",
    "what colours suit an olive jacket?",
    "what did people wear in the nineties?",
]
