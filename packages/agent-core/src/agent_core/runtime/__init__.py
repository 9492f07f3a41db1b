"""The turn: lease, history, approvals and commit."""
