"""Measures routing and tool choice on cases, and compares the result with a baseline."""
