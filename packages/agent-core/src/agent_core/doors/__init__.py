"""The ways in. Each door turns a request into a `Turn`, and renders the events. `door.py` says how to add one."""
