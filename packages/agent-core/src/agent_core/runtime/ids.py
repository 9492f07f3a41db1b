"""The rule for the ids that callers choose: of users, conversations and requests."""

LONGEST_ID = 256


def is_valid_id(id: str) -> bool:
    return 0 < len(id) <= LONGEST_ID and id.isprintable()
