"""Holds a conversation, typed or piped, with any source of events."""
