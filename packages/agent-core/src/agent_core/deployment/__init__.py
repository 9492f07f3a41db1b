"""Checks, builds and wires up what azd and Docker deploy."""
