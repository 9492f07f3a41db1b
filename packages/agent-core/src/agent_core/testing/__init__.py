"""Test specialists with no cloud account."""
