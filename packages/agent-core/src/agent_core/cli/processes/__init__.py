"""Starts, watches and stops the processes of a project that has several."""
