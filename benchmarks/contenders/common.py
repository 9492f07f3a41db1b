"""What every contender shares. Standard library only, since they run in two environments."""

TRIAGE = "Pass each message to the specialist who can handle it."
HAND_BACK = " If the user asks for something outside your job, hand off to triage."


def make_tool(name):
    def look_up(query: str) -> str:
        """Look a matter up in the records."""
        return f"Record 4821 for {name}: status confirmed, last changed on 3 May, owner Operations, no open questions."

    look_up.__name__ = look_up.__qualname__ = f"look_up_{name}"
    return look_up
